// The level, mark or score, which is never shown without its interval, its flags and its warnings.

import { html, icon, placed } from "./dom.js";
import { attemptFlags, flagLabel } from "./flags.js";
import { LEVEL_SCALE, normsView } from "./level.js";
import { capitalised, clock, fixed, nearest, outOf, points, range, sentence } from "./wording.js";

const WARNING_ICON = "M12 4 2.5 20h19zM12 10v4.5M12 17.3v.2";
const FLAG_ICON = "M6 21V4M6 5h12l-2.5 4 2.5 4H6";
const GRADES = {
  level: {
    title: "Level",
    likely: "Most likely ",
    note: "A 90% interval: speakers at different levels can speak alike.",
  },
  mark: {
    title: "Mark",
    likely: "The teacher would most likely give ",
    note: "A 90% interval, for answers like those that the teacher marked.",
  },
  score: {
    title: "Fluency",
    likely: "Raters would most likely give ",
    note: "A 90% interval, for speakers like those that the model learnt from.",
  },
};

/** The one or two grades of a result or a stored attempt, the leading one first. `kind` is a key of GRADES. */
export function gradesOf({ score, interval, scale, meaning, level, calibrated }) {
  const own = { kind: calibrated ? "mark" : "score", score, interval, scale, meaning };
  if (!level) return [own];
  const normed = { ...level, kind: "level", score: level.value, scale: LEVEL_SCALE };
  return calibrated ? [own, normed] : [normed, own];
}

/** `comparison` is a sentence on an earlier attempt, if there was one. */
export function scoreCard(result, comparison) {
  const [grade, second] = gradesOf(result);
  const doubts = doubtsBox(result);
  const headline = html(
    "div",
    { class: "headline" },
    html("h2", {}, GRADES[grade.kind].title),
    html(
      "p",
      {},
      html("strong", { class: "number" }, points(grade.score, grade.scale)),
      " ",
      html("span", {}, grade.kind === "level" ? `of ${grade.scale[1]}` : outOf(grade.scale)),
    ),
    grade.meaning && html("p", { class: "meaning" }, capitalised(grade.meaning)),
    result.few_words && html("p", { class: "meaning" }, "Too few words for a band. Say a little more."),
    comparison && html("p", { class: "note change" }, comparison),
  );
  const certainty = html(
    "div",
    { class: "certainty" },
    html(
      "p",
      { class: "likely" },
      GRADES[grade.kind].likely,
      html("strong", {}, range(grade.interval, grade.scale)),
    ),
    gauge(grade),
    html(
      "p",
      { class: "ends", "aria-hidden": "true" },
      grade.scale.map((end) => html("span", {}, String(end))),
    ),
    html(
      "p",
      { class: "note" },
      doubts ? "With the warning above, the truth may lie outside this range." : GRADES[grade.kind].note,
    ),
  );
  const details = [second && secondGrade(second, grade), result.level && normsView(result.level)];
  return html(
    "section",
    { class: doubts || result.few_words ? "card score doubtful" : "card score" },
    doubts,
    headline,
    certainty,
    grade.kind === "level" ? details.reverse() : details,
    figures(result),
  );
}

export function noScoreCard(result) {
  const { status, reason, warnings } = result;
  const advice = attemptFlags(result).includes("wrong_language")
    ? "Answer in the task's language, or check that the right language is set."
    : "Check that the right microphone is on, then say a full sentence, close to it, in a quiet place.";
  const label = flagLabel(result);
  const explanation = [
    html("p", {}, sentence(reason)),
    warningList(warnings),
    status === "unscorable" && html("p", {}, advice),
  ];
  return html(
    "section",
    { class: "card no-score" },
    label
      ? flagBox(label, html("p", {}, "This recording has no score."), explanation)
      : caution("This recording has no score", explanation),
  );
}

function doubtsBox(result) {
  const [label, warnings] = [flagLabel(result), warningList(result.warnings)];
  if (!label) return warnings && caution("Treat this score with caution", warnings);
  const advice = "This attempt counts in no mean and no comparison. Listen before you give a mark.";
  return flagBox(label, warnings, html("p", {}, advice));
}

function flagBox(label, ...children) {
  const text = html("div", {}, html("h2", {}, label), children);
  return html("div", { class: "caution flagged" }, icon(FLAG_ICON), text);
}

function secondGrade({ kind, score, interval, scale, meaning }, first) {
  const isSaid = kind === "score" && meaning === first.meaning;
  const extent = kind === "level" ? `of ${scale[1]}` : outOf(scale);
  return html(
    "p",
    { class: "second-grade" },
    html("strong", {}, `${GRADES[kind].title} ${points(score, scale)}`),
    ` ${extent}${meaning && !isSaid ? `: ${meaning}` : ""}. Most likely ${range(interval, scale)}.`,
    isSaid && " This score is on the scale of read sentences.",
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
  return typeof wordsPerS === "number" ? nearest(60 * wordsPerS) : undefined;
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
    [pauses.length ? `${fixed(features.pause_max_s, 1)} s` : undefined, "longest pause"],
    [words.length ? fillers.length : undefined, fillers.length === 1 ? "filler" : "fillers"],
    [repairs.length || undefined, repairs.length === 1 ? "repair" : "repairs"],
    [
      features.duration_s < 60 ? `${fixed(features.duration_s, 1)} s` : clock(features.duration_s),
      "answer length",
    ],
    ...Object.entries(outputs)
      .filter(([name]) => name !== "fluency")
      .map(([name, value]) => [
        typeof value === "number" ? fixed(value, 1) : undefined,
        name.replaceAll("_", " "),
      ]),
  ]);
}
