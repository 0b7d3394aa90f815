// One result, laid out. The HTML report inlines this module and those that it imports.

import { feedbackCard, intentCard, measuresCard, overTimeCard, readingCard } from "./details.js";
import { html } from "./dom.js";
import { provenance } from "./provenance.js";
import { noScoreCard, scoreCard } from "./score.js";
import { timelineView } from "./timeline.js";
import { voicesCard } from "./voices.js";

/** `result` is the service's JSON, and the rest is optional. Returns `{element, player}`. */
export function resultView({ result, waveform, audioUrl, comparison, onspeaker }) {
  const isScored = result.status === "scored";
  const timeline = isScored || waveform ? timelineView({ result, waveform, audioUrl }) : {};
  const player = audioUrl ? timeline.player : null;
  const cards = isScored
    ? [
        scoreCard(result, comparison),
        voicesCard(result, onspeaker),
        timeline.element,
        feedbackCard(result, player),
        readingCard(result, player),
        [intentCard, overTimeCard, measuresCard].map((make) => make(result)),
      ]
    : [noScoreCard(result), timeline.element];
  const madeBy = html("p", { class: "note made-by" }, `Made by ${provenance(result)}`);
  return { element: html("div", { class: "result stack" }, cards, madeBy), player: timeline.player };
}
