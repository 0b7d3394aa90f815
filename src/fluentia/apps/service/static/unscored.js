// Recordings that the service did not score. A take waits here until it is scored or discarded.

import { card, fill, html } from "./dom.js";
import { caution } from "./score.js";

const UNAUTHORISED = 401;
const UNPROCESSABLE = 422;

/** A file is still on the disk, and a take that has a result is among the attempts. */
const isOnlyCopy = ({ take }) => take.isRecorded && !take.result;

export class Unscored {
  element = html("div", { class: "stack" });
  #held = []; // newest first
  #explained; // only the newest failure is, so that they do not pile up
  #discarded = [];
  #onretry;

  /** `onretry` gets the take, its error, and the key if one was asked for. */
  constructor(onretry) {
    this.#onretry = onretry;
  }

  get holdsRecording() {
    return this.#held.some(isOnlyCopy);
  }

  /** `take` has `file` and `isRecorded`. Returns the view that explains the error. */
  hold(take, error) {
    this.#explained = { take, error, audioUrl: URL.createObjectURL(take.file) };
    this.#held.unshift(this.#explained);
    this.#draw();
    return this.element.firstElementChild;
  }

  /** At a new attempt: only what would otherwise be lost stays, on a line of its own. */
  tidy() {
    const gone = [...this.#discarded, ...this.#held.filter((entry) => !isOnlyCopy(entry))];
    for (const { audioUrl } of gone) URL.revokeObjectURL(audioUrl);
    this.#held = this.#held.filter(isOnlyCopy);
    this.#discarded = [];
    this.#explained = null;
    this.#draw();
  }

  #draw() {
    const others = this.#held.filter((entry) => entry !== this.#explained);
    const lines = others.map((entry) => this.#line(entry));
    fill(
      this.element,
      this.#held.includes(this.#explained) && this.#explanation(this.#explained),
      this.#discarded.length > 0 && this.#undoView(),
      others.length > 0 && card("unscored", "Recordings with no score yet", lines),
    );
  }

  #explanation(entry) {
    const { take, error } = entry;
    const key =
      error.status === UNAUTHORISED &&
      html("input", { type: "password", required: true, pattern: " *[!-~]+ *", autocomplete: "off" });
    const kept = take.isRecorded ? "Your recording is kept while this page is open." : take.file.name;
    return html(
      "div",
      { class: "unscored", role: "alert" },
      caution(
        error.title,
        html("p", {}, error.message),
        error.status === UNPROCESSABLE &&
          html("p", { class: "note" }, "If the task is at fault, change it, and then try again."),
        html("p", { class: "note" }, html("bdi", {}, kept)),
        this.#actions(entry, key),
      ),
    );
  }

  #line(entry) {
    const when = new Date(entry.take.file.lastModified).toLocaleTimeString();
    return html("div", { class: "held" }, html("p", {}, `Recorded at ${when}`), this.#actions(entry));
  }

  #actions(entry, key) {
    const { take, error, audioUrl } = entry;
    const leave = () => (this.#held = this.#held.filter((other) => other !== entry));
    const retry = (event) => {
      event.preventDefault();
      leave();
      URL.revokeObjectURL(audioUrl);
      this.#onretry(take, error, key ? key.value.trim() : null);
    };
    const discard = () => {
      leave();
      this.#discarded.push(entry);
      this.#draw();
      this.element.querySelector(".undo button").focus();
    };
    return html(
      "form",
      { class: "actions", onsubmit: retry },
      key && html("label", {}, "Key ", key),
      html("button", { class: "chip" }, key ? "Use this key" : "Try again"),
      take.isRecorded &&
        html("a", { class: "chip", href: audioUrl, download: take.file.name }, "Save recording"),
      html("button", { type: "button", class: "chip", onclick: discard }, "Discard"),
    );
  }

  #undoView() {
    const { length } = this.#discarded;
    return undoView(
      length > 1 ? `${length} recordings were discarded.` : "The recording was discarded.",
      () => {
        this.#held.push(this.#discarded.pop());
        this.#held.sort((one, other) => other.take.file.lastModified - one.take.file.lastModified);
        this.#draw();
        this.element.querySelector("input, button").focus();
      },
    );
  }
}

export function undoView(text, onundo) {
  const undo = html("button", { type: "button", class: "chip", onclick: onundo }, "Undo");
  return html("p", { class: "undo", role: "status" }, html("span", {}, text), undo);
}
