// Cuts a result into the pieces of its timeline: words, pauses, fillers, wordless speech and others' turns.

import { turnsOf, voiceName } from "./voices.js";
import { clock } from "./wording.js";

export const PIECE_NAMES = {
  mid_clause: "Pause inside a clause",
  boundary: "Pause between clauses",
  pause: "Pause",
  filler: "Filler (uh, um)",
  other_voice: "Another voice, not scored",
};
const SHORTEST_GAP_S = 0.25;
const LONGEST_WORDLESS_S = 1.5; // short enough for a phone's line

/** In order of time. Each has `kind`, `start_s`, `end_s`, a `label` to show and a `name` to speak. */
export function piecesOf(result) {
  const marked = [
    ...result.words.map((word) => ({ ...word, kind: "word", label: word.text, name: word.text })),
    ...result.fillers.map((filler) => ({ ...filler, kind: "filler", label: "uh", name: "uh, a filler" })),
    ...result.pauses.map(pausePiece),
    ...turnsOf(result)
      .filter((turn) => !turn.scored)
      .map(turnPiece),
  ].sort((one, other) => one.start_s - other.start_s);

  // Outside these lie only other voices' turns, and the gaps around them.
  const own = joined(result.stretches);
  const between = (startS, endS) =>
    own.flatMap((span) => wordless(Math.max(startS, span.start_s), Math.min(endS, span.end_s)));

  const pieces = [];
  let reachedS = 0;
  for (const piece of marked) {
    pieces.push(...between(reachedS, piece.start_s), piece);
    reachedS = piece.end_s;
  }
  return pieces.concat(between(reachedS, Infinity));
}

/** Spans that touch become one. */
function joined(spans) {
  const wholes = [];
  for (const { start_s, end_s } of spans) {
    if (wholes.at(-1)?.end_s >= start_s) wholes.at(-1).end_s = end_s;
    else wholes.push({ start_s, end_s });
  }
  return wholes;
}

function turnPiece(turn) {
  const label = `${(turn.end_s - turn.start_s).toFixed(1)} s`;
  return { ...turn, kind: "other_voice", label, name: `${voiceName(turn)}, ${label}` };
}

function pausePiece(pause) {
  const kind = pause.position ?? "pause";
  const label = `${(pause.end_s - pause.start_s).toFixed(1)} s`;
  return { ...pause, kind, label, name: `${PIECE_NAMES[kind]}, ${label}` };
}

function wordless(startS, endS) {
  if (endS - startS < SHORTEST_GAP_S) return [];
  const count = Math.ceil((endS - startS) / LONGEST_WORDLESS_S);
  const stepS = (endS - startS) / count;
  return Array.from({ length: count }, (_, index) => {
    const start_s = startS + index * stepS;
    const label = clock(start_s, 1);
    return { kind: "speech", start_s, end_s: start_s + stepS, label, name: `Speech at ${label}` };
  });
}
