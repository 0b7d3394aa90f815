// The practice page: passes its task to the recorder, and keeps it in the address so that a link can set it.

import "./fluentia-recorder.js";

// The service knows more, and a link may name any of them.
const LANGUAGES = "ar de en es fr hi id it ja ko nl pl pt ru sv th tr uk vi zh".split(" ");

const recorder = document.querySelector("fluentia-recorder");
const form = document.getElementById("task");
const { mode, prompt, language } = form.elements;

// The part after # is never sent to a server, and can hold a longer text than a query.
function readAddress() {
  const task = new URLSearchParams(location.hash.slice(1));
  const code = task.get("language") ?? "";
  if (![...language.options].some((option) => option.value === code)) language.add(new Option(code, code));
  language.value = code;
  prompt.value = task.get("prompt") ?? "";
  mode.value = prompt.value ? "read" : "speak";
  applyTask();
}

function applyTask() {
  const isReading = mode.value === "read";
  prompt.hidden = !isReading;
  prompt.lang = language.value;
  document.getElementById("invitation").hidden = isReading;
  recorder.setAttribute("prompt", isReading ? prompt.value : "");
  recorder.setAttribute("language", language.value);
}

function writeAddress() {
  const entries = ["prompt", "language"].map((name) => [name, recorder.getAttribute(name)]);
  const address = new URL(location.href);
  address.hash = new URLSearchParams(entries.filter(([, value]) => value));
  history.replaceState(null, "", address);
}

const names = new Intl.DisplayNames("en", { type: "language" });
const options = LANGUAGES.map((code) => new Option(names.of(code), code));
language.append(...options.sort((one, other) => one.text.localeCompare(other.text)));

form.addEventListener("input", applyTask);
form.addEventListener("change", writeAddress);
form.addEventListener("submit", (event) => event.preventDefault());
addEventListener("hashchange", readAddress);
readAddress();
