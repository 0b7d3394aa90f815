// The score, which is never shown without its interval and its warnings.

import { html, icon, placed } from "./dom.js";
import { capitalised, clock, outOf, points, range, sentence } from "./wording.js";

const WARNING_ICON = "M12 4 2.5 20h19zM12 10v4.5M12 17.3v.2";

/** `comparison` is a sentence on the attempt before, if there was one. */
export function scoreCard(result, comparison) {
  const { score, interval, scale, meaning, warnings } = result;
  const headline = html(
    "div",
    { class: "headline" },
    html("h2", {}, "Fluency"),
    html(
      "p",
      {},
      html("strong", { class: "number" }, points(score, scale)),
      " ",
      html("span", {}, outOf(scale)),
    ),
    meaning && html("p", { class: "meaning" }, capitalised(meaning)),
    comparison && html("p", { class: "note change" }, comparison),
  );
  const certainty = html(
    "div",
    { class: "certainty" },
    html(
      "p",
      { class: "likely" },
      "Raters would most likely give ",
      html("strong", {}, range(interval, scale)),
    ),
    gauge(result),
    html(
      "p",
      { class: "ends", "aria-hidden": "true" },
      scale.map((end) => html("span", {}, String(end))),
    ),
    html(
      "p",
      { class: "note" },
      warnings.length
        ? "With the warning above, the true score may lie outside this range."
        : "A 90% interval, for speakers like those that the model learnt from.",
    ),
  );
  return html(
    "section",
    { class: warnings.length ? "card score doubtful" : "card score" },
    warnings.length > 0 && caution("Treat this score with caution", warningList(warnings)),
    headline,
    certainty,
    figures(result),
  );
}

export function noScoreCard({ status, reason, warnings }) {
  const advice =
    "Check that the right microphone is on, then say a full sentence, close to it, in a quiet place.";
  return html(
    "section",
    { class: "card no-score" },
    caution(
      "This recording has no score",
      html("p", {}, sentence(reason)),
      warningList(warnings),
      status === "unscorable" && html("p", {}, advice),
    ),
  );
}

/** The scale as a track, with the interval as a band and the score as a dot. */
export function gauge({ score, interval, scale }) {
  return html(
    "div",
    { class: "gauge", "aria-hidden": "true" },
    html("span", { class: "band", style: placed(...interval, scale) }),
    html("span", { class: "dot", style: { left: placed(score, score, scale).left } }),
  );
}

export function caution(title, ...children) {
  return html(
    "div",
    { class: "caution" },
    icon(WARNING_ICON),
    html("div", {}, html("h2", {}, title), children),
  );
}

/** `entries` are [value, label] pairs. Those with no value are left out. */
export function tiles(entries) {
  const known = entries.filter(([value]) => value !== undefined);
  const tile = ([value, label]) => html("li", {}, html("strong", {}, String(value)), " ", label);
  return html("ul", { class: "tiles" }, known.map(tile));
}

export function wordsPerMinute(wordsPerS) {
  return typeof wordsPerS === "number" ? Math.round(60 * wordsPerS) : undefined;
}

function warningList(warnings) {
  return (
    warnings.length > 0 &&
    html(
      "ul",
      {},
      warnings.map((warning) => html("li", {}, warning)),
    )
  );
}

function figures({ features, pauses, fillers, repairs = [], words, prosody, outputs = { prosody } }) {
  const insideClauses = pauses.filter((pause) => pause.position === "mid_clause").length;
  const where = pauses.some((pause) => pause.position) ? `, ${insideClauses} inside a clause` : "";
  return tiles([
    [wordsPerMinute(features.words_per_s), "words a minute"],
    [pauses.length, `${pauses.length === 1 ? "pause" : "pauses"}${where}`],
    [pauses.length ? `${features.pause_max_s.toFixed(1)} s` : undefined, "longest pause"],
    [words.length ? fillers.length : undefined, fillers.length === 1 ? "filler" : "fillers"],
    [repairs.length || undefined, repairs.length === 1 ? "repair" : "repairs"],
    [
      features.duration_s < 60 ? `${features.duration_s.toFixed(1)} s` : clock(features.duration_s),
      "speaking time",
    ],
    ...Object.entries(outputs)
      .filter(([name]) => name !== "fluency")
      .map(([name, value]) => [value?.toFixed(1), name.replaceAll("_", " ")]),
  ]);
}
