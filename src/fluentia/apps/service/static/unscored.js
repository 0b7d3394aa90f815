// A recording that the service did not score. It waits here until it is scored or discarded.

import { html } from "./dom.js";
import { caution } from "./score.js";

/** `take` has `file`, `audioUrl` and `isRecorded`. `onretry` gets the key, if one was asked for. */
export function unscoredView(take, error, { onretry, ondiscard }) {
  const key =
    error.status === 401 &&
    html("input", { type: "password", required: true, pattern: " *[!-~]+ *", autocomplete: "off" });
  const retry = (event) => {
    event.preventDefault();
    onretry(key ? key.value.trim() : null);
  };
  const form = html(
    "form",
    { class: "actions", onsubmit: retry },
    key && html("label", {}, "Key ", key),
    html("button", { class: "chip" }, key ? "Use this key" : "Try again"),
    take.isRecorded &&
      html("a", { class: "chip", href: take.audioUrl, download: take.file.name }, "Save recording"),
    html("button", { type: "button", class: "chip", onclick: ondiscard }, "Discard"),
  );
  const kept = take.isRecorded ? "Your recording is kept while this page is open." : take.file.name;
  return html(
    "div",
    { class: take.isRecorded ? "unscored recorded" : "unscored", role: "alert" },
    caution(
      error.title,
      html("p", {}, error.message),
      html("p", { class: "note" }, html("bdi", {}, kept)),
      form,
    ),
  );
}
