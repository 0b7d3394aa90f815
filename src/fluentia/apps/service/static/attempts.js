// This attempt beside earlier ones.

import { comparison, taskKey } from "./comparison.js";
import { card, fill, html } from "./dom.js";
import { attemptFlags, flagLabel } from "./flags.js";
import { gauge, gradesOf, wordsPerMinute } from "./score.js";
import { undoView } from "./unscored.js";
import { outOf, points, range } from "./wording.js";

const MOST_ATTEMPTS = 20;
const TASK_LETTERS = 60;

export class Attempts {
  element = html("div", { hidden: true });
  #rows = []; // newest first
  #cleared = []; // kept for Undo, until the next attempt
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
    this.#cleared = [];
    this.#draw();
  }

  /**
   * `take` has `result`, and the `text` that was read. It gains a `comparison` with an earlier attempt, and
   * its row's `time`. A take that is scored again, for another voice, replaces its row.
   */
  add(take) {
    this.#shown = null;
    if (take.result.status === "scored") {
      const earlier = this.#current();
      const at = earlier.findIndex((row) => row.time === take.time);
      const { time, number } = earlier[at] ?? { time: Date.now(), number: (earlier[0]?.number ?? 0) + 1 };
      const [newer, older] = [earlier.slice(0, Math.max(at, 0)), earlier.slice(at + 1)];
      this.#shown = { ...rowOf(take), time, number };
      take.time = time;
      take.comparison = comparison(this.#shown, older);
      this.#takes.set(this.#shown, take);
      this.#cleared = [];
      this.#replace([...newer, this.#shown, ...older]);
    }
    this.#draw();
  }

  showNone() {
    this.#shown = null;
    this.#draw();
  }

  /** Another tab may have added rows since. */
  #current() {
    const known = new Map(this.#rows.map((row) => [row.time, row]));
    return this.#stored()?.map((row) => known.get(row.time) ?? row) ?? this.#rows;
  }

  #stored() {
    try {
      return this.#storageKey ? JSON.parse(localStorage.getItem(this.#storageKey)) : null;
    } catch {
      return null; // a browser may block storage
    }
  }

  #replace(rows) {
    this.#rows = rows.slice(0, MOST_ATTEMPTS);
    try {
      if (this.#storageKey) localStorage.setItem(this.#storageKey, JSON.stringify(this.#rows));
    } catch {
      this.#storageKey = null; // blocked or full: the rows last until the page closes
    }
  }

  #draw() {
    const change = (rows, cleared) => {
      this.#cleared = cleared;
      this.#replace(rows);
      this.#draw();
      [...this.element.querySelectorAll("button")].at(-1).focus();
    };
    const clear = () => change([], this.#current());
    const undo = () => change([...this.#current(), ...this.#cleared], []);
    const rows = this.#rows.map((row) => this.#rowView(row));
    this.element.hidden = !rows.length && !this.#cleared.length;
    fill(
      this.element,
      this.#cleared.length
        ? undoView("Your attempts were cleared.", undo)
        : card(
            "attempts",
            "Your attempts",
            html("ol", {}, rows),
            html(
              "p",
              {},
              html("button", { type: "button", class: "chip", onclick: clear }, "Clear attempts"),
            ),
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
    const [grade] = gradesOf(row);
    const [name, extent] =
      grade.kind === "level" ? ["Level ", `of ${grade.scale[1]}`] : ["", outOf(grade.scale)];
    const flag = flagLabel(row);
    const doubt =
      flag || (row.few_words && "Too few words for a band") || (row.hasWarning && "Had a warning");
    const label = `Show attempt ${row.number}`;
    return html(
      "li",
      { "aria-current": row === this.#shown && "true", class: doubt && "doubtful" },
      html("div", {}, html("strong", {}, `Attempt ${row.number}`), html("p", { class: "note" }, when)),
      html(
        "div",
        {},
        doubt && html("p", { class: flag ? "flag flagged" : "flag" }, doubt),
        html("strong", {}, name, points(grade.score, grade.scale)),
        html("span", { class: "note" }, ` ${extent}, likely ${range(grade.interval, grade.scale)}`),
        !flag && gauge(grade),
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

/** What is stored of a take. Rows from release 0.2.0 lack the level, the flags and the task's key. */
function rowOf(take) {
  const { score, interval, scale, model, version, fast, calibrated, few_words, level } = take.result;
  return {
    ...{ score, interval, scale, model, version, fast, calibrated, few_words },
    level: level && { value: level.value, interval: level.interval },
    flags: attemptFlags(take.result),
    task: (take.taskName ?? take.text ?? "").slice(0, TASK_LETTERS),
    taskKey: taskKey(take),
    rate: wordsPerMinute(take.result.features.words_per_s),
    pauseCount: take.result.pauses.length,
    hasWarning: take.result.warnings.length > 0,
  };
}
