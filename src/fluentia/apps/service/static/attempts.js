// This attempt beside earlier ones.

import { card, fill, html } from "./dom.js";
import { gauge, wordsPerMinute } from "./score.js";
import { outOf, points, range } from "./wording.js";

const MOST_ATTEMPTS = 20;
const TASK_LETTERS = 60;

export class Attempts {
  element = html("div", { hidden: true });
  #rows = []; // newest first
  #takes = new WeakMap(); // a row's recording and full result, which are never stored
  #shown;
  #storageKey;
  #onshow;

  /** `onshow` is called with a take that the learner asks to see again. */
  constructor(onshow) {
    this.#onshow = onshow;
  }

  /** With a name, the rows are kept in localStorage under it. */
  remember(name) {
    this.#storageKey = name === null ? null : `fluentia-attempts:${name}`;
    this.#rows = this.#stored() ?? [];
    this.#draw();
  }

  /**
   * `take` has `result`, and the `text` that was read. It gains a `comparison` with the attempt before, and
   * its row's `time`. A take that is scored again, for another voice, replaces its row.
   */
  add(take) {
    const { status, score, interval, scale, model, features, pauses, warnings } = take.result;
    this.#shown = null;
    if (status === "scored") {
      // Another tab may have added rows since.
      const known = new Map(this.#rows.map((row) => [row.time, row]));
      const earlier = this.#stored()?.map((row) => known.get(row.time) ?? row) ?? this.#rows;
      const at = earlier.findIndex((row) => row.time === take.time);
      const { time, number } = earlier[at] ?? { time: Date.now(), number: (earlier[0]?.number ?? 0) + 1 };
      const [newer, older] = [earlier.slice(0, Math.max(at, 0)), earlier.slice(at + 1)];
      this.#shown = {
        ...{ score, interval, scale, model, time, number },
        task: (take.text ?? "").slice(0, TASK_LETTERS),
        rate: wordsPerMinute(features.words_per_s),
        pauseCount: pauses.length,
        hasWarning: warnings.length > 0,
      };
      take.time = time;
      take.comparison = older[0] && change(this.#shown, older[0]);
      this.#takes.set(this.#shown, take);
      this.#replace([...newer, this.#shown, ...older].slice(0, MOST_ATTEMPTS));
    }
    this.#draw();
  }

  showNone() {
    this.#shown = null;
    this.#draw();
  }

  #stored() {
    try {
      return this.#storageKey ? JSON.parse(localStorage.getItem(this.#storageKey)) : null;
    } catch {
      return null; // a browser may block storage
    }
  }

  #replace(rows) {
    this.#rows = rows;
    try {
      if (this.#storageKey) localStorage.setItem(this.#storageKey, JSON.stringify(rows));
    } catch {
      this.#storageKey = null; // blocked or full: the rows last until the page closes
    }
  }

  #draw() {
    this.element.hidden = !this.#rows.length;
    const clear = () => {
      this.#replace([]);
      this.#draw();
    };
    fill(
      this.element,
      card(
        "attempts",
        "Your attempts",
        html(
          "ol",
          {},
          this.#rows.map((row) => this.#rowView(row)),
        ),
        html("p", {}, html("button", { type: "button", class: "chip", onclick: clear }, "Clear attempts")),
      ),
    );
  }

  #rowView(row) {
    const show = () => {
      this.#shown = row;
      this.#draw();
      this.#onshow(this.#takes.get(row));
    };
    const when = new Date(row.time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    const facts = [
      row.rate && `${row.rate} words a minute`,
      `${row.pauseCount} pause${row.pauseCount === 1 ? "" : "s"}`,
    ];
    const label = `Show attempt ${row.number}`;
    return html(
      "li",
      { "aria-current": row === this.#shown && "true", class: row.hasWarning && "doubtful" },
      html("div", {}, html("strong", {}, `Attempt ${row.number}`), html("p", { class: "note" }, when)),
      html(
        "div",
        {},
        html("strong", {}, points(row.score, row.scale)),
        html("span", { class: "note" }, ` ${outOf(row.scale)}, likely ${range(row.interval, row.scale)}`),
        row.hasWarning && html("span", { class: "flag" }, " had a warning"),
        gauge(row),
      ),
      html(
        "div",
        { class: "note" },
        html("p", {}, facts.filter(Boolean).join(", ")),
        html("p", { class: "task", dir: "auto" }, row.task || "Free speech"),
      ),
      row !== this.#shown &&
        this.#takes.has(row) &&
        html("button", { type: "button", class: "chip", "aria-label": label, onclick: show }, "Show"),
    );
  }
}

/** Claims a change only when each score lies outside the other's interval. */
function change(latest, previous) {
  const before = `attempt ${previous.number}`;
  if (latest.model !== previous.model || String(latest.scale) !== String(previous.scale)) {
    return `Not compared with ${before}, which another model scored.`;
  }
  if (latest.hasWarning || previous.hasWarning) return `Not compared with ${before}, because of a warning.`;
  const holds = ({ interval: [low, high] }, { score }) => low <= score && score <= high;
  if (holds(latest, previous) || holds(previous, latest)) return `About the same as ${before}.`;
  const difference = latest.score - previous.score;
  const direction = difference > 0 ? "higher" : "lower";
  return `${points(Math.abs(difference), latest.scale)} ${direction} than ${before}.`;
}
