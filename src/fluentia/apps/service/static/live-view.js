// What a learner sees while speaking. None of it is announced: the microphone would record a screen reader.

import { peakOf } from "./audio-data.js";
import { fill, html } from "./dom.js";
import { tiles, wordsPerMinute } from "./score.js";
import { bars } from "./waveform.js";
import { clock, points } from "./wording.js";

const METER_BARS = 80;
const METER_FULL = 12000; // of 32768
const AUDIBLE = 100;
const SILENCE_PATIENCE_S = 4;
const COUNTDOWN_S = 15;

export class LiveView {
  #clock = html("span", { class: "clock", role: "timer" }, clock(0));
  #limit = html("span", { class: "limit" });
  #meter = html("div", { class: "meter" });
  #figures = html("div");
  #silence = html("p", { class: "silence", hidden: true }, "No sound is coming in. Is the microphone muted?");
  #levels = Array(METER_BARS).fill(0);
  #loudest = 0;
  #minPauseS;
  element = html(
    "div",
    { class: "live" },
    html("div", { class: "level" }, this.#clock, this.#meter, this.#limit),
    this.#silence,
    this.#figures,
  );

  /** Shorter pauses than `minPauseS` are not counted, as in the result. */
  constructor(minPauseS) {
    this.#minPauseS = minPauseS;
    fill(this.#figures, tiles(["pauses", "words a minute", "rough score"].map((label) => ["–", label])));
  }

  /** Call when recording begins. Firefox gives no blocks at all on a machine with no sound output. */
  expectSound() {
    setTimeout(() => (this.#silence.hidden = this.#loudest >= AUDIBLE), 1000 * SILENCE_PATIENCE_S);
  }

  hear(block, elapsedS, longestS) {
    this.#levels = [...this.#levels.slice(1), peakOf(block)];
    this.#loudest = Math.max(this.#loudest, this.#levels.at(-1));
    this.#clock.textContent = clock(elapsedS);
    const leftS = Math.max(Math.ceil(longestS - elapsedS), 0);
    this.#limit.textContent = leftS <= COUNTDOWN_S ? `${leftS} s left` : `up to ${clock(longestS)}`;
    this.#limit.classList.toggle("ending", leftS <= COUNTDOWN_S);
    this.#silence.hidden ||= this.#loudest >= AUDIBLE;
    fill(
      this.#meter,
      bars({ peaks: this.#levels, perSecond: 1, full: METER_FULL }, 0, METER_BARS, METER_BARS),
    );
  }

  showProgress({ pauses: found, words_per_s: rate, score, scale }) {
    const pauses = found.filter((pause) => (pause.end_s - pause.start_s).toFixed(2) >= this.#minPauseS);
    const figures = [
      [pauses.length, pauses.length === 1 ? "pause" : "pauses"],
      [wordsPerMinute(rate) ?? "–", "words a minute"],
      [score === null ? "–" : `≈ ${points(score, scale)}`, `rough score (${scale.join("–")})`],
    ];
    fill(this.#figures, tiles(figures));
  }

  showNoProgress() {
    const note = "Live figures are not available. Keep going: the recording is scored when you stop.";
    fill(this.#figures, html("p", { class: "note" }, note));
  }
}
