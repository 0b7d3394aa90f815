// Cuts a result into the pieces of its timeline: words, pauses, fillers, and speech that has no words.

import { clock } from "./wording.js";

export const PIECE_NAMES = {
  mid_clause: "Pause inside a clause",
  boundary: "Pause between clauses",
  pause: "Pause",
  filler: "Filler (uh, um)",
};
const SHORTEST_GAP_S = 0.25;
const LONGEST_WORDLESS_S = 1.5; // short enough for a phone's line

/** In order of time. Each has `kind`, `start_s`, `end_s`, a `label` to show and a `name` to speak. */
export function piecesOf(result) {
  const marked = [
    ...result.words.map((word) => ({ ...word, kind: "word", label: word.text, name: word.text })),
    ...result.fillers.map((filler) => ({ ...filler, kind: "filler", label: "uh", name: "uh, a filler" })),
    ...result.pauses.map(pausePiece),
  ].sort((one, other) => one.start_s - other.start_s);

  const pieces = [];
  let reachedS = result.stretches[0]?.start_s ?? 0;
  for (const piece of marked) {
    pieces.push(...wordless(reachedS, piece.start_s), piece);
    reachedS = piece.end_s;
  }
  return pieces.concat(wordless(reachedS, result.stretches.at(-1)?.end_s ?? 0));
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
