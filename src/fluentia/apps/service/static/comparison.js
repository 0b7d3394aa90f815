// Whether an attempt is better than an earlier one. Attempts are the rows that attempts.js stores.

import { attemptFlags } from "./flags.js";
import { gradesOf } from "./score.js";
import { points } from "./wording.js";

/** Equal for two takes of one task. Letter case and spacing make no other text. */
export function taskKey({ text = "", taskName = "", result }) {
  const words = text.normalize().toLowerCase().split(/\s+/);
  // FNV-1a, so that a long text is not stored. `crypto.subtle` is missing on plain http.
  let hash = 0x811c9dc5;
  for (const letter of JSON.stringify([words, taskName, result.language])) {
    hash = Math.imul(hash ^ letter.codePointAt(0), 0x01000193);
  }
  return (hash >>> 0).toString(36);
}

/** A sentence on the newest real attempt at the same task. `earlier` has the newest first. */
export function comparison(latest, earlier) {
  const real = earlier.filter((row) => !attemptFlags(row).length);
  if (!real.length || attemptFlags(latest).length) return null;
  const previous = real.find((row) => row.taskKey === latest.taskKey);
  if (!previous) return "Not compared: no earlier attempt at this task.";
  const before = `attempt ${previous.number}`;
  const obstacle = obstacleBetween(latest, previous);
  if (obstacle) return `Not compared with ${before}, ${obstacle}.`;

  // A change is claimed only when each grade lies outside the other's interval.
  const [[now], [then]] = [latest, previous].map(gradesOf);
  const holds = ({ interval: [low, high] }, { score }) => low <= score && score <= high;
  if (holds(now, then) || holds(then, now)) {
    return now.kind === "level" ? `No sure change from ${before}.` : `About the same as ${before}.`;
  }
  const difference = now.score - then.score;
  return `${points(Math.abs(difference), now.scale)} ${difference > 0 ? "higher" : "lower"} than ${before}.`;
}

function obstacleBetween(one, other) {
  const scorer = ({ model, version, fast, scale }) => String([model, version, fast, scale]);
  if (scorer(one) !== scorer(other)) return "which another model scored";
  if (one.hasWarning || other.hasWarning) return "because of a warning";
  if (one.few_words || other.few_words) return "because of too few words";
  if (Boolean(one.level) !== Boolean(other.level)) return "because only one is long enough for a level";
  return null;
}
