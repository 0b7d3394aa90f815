// How long and how large a recording the service takes, so that a learner knows before it is refused.

import { ScoringError } from "./upload.js";

const PATIENCE_MS = 10_000;
const TOO_LARGE = 413;

/** For a service that does not say: its default length, and whatever size it accepts. */
export const DEFAULT_LIMITS = { longestS: 30 * 60, mostBytes: Infinity };

/** Null if there is no answer. */
export async function limitsOf(server) {
  const health = await fetch(`${server}/healthz`, { signal: AbortSignal.timeout(PATIENCE_MS) })
    .then((response) => response.json())
    .catch(() => null);
  if (!health?.max_duration_s) return null;
  return { longestS: health.max_duration_s, mostBytes: Math.round(1e6 * health.max_mb) };
}

export function checkSize(file, { mostBytes }) {
  if (file.size <= mostBytes) return;
  const reason = `The recording is too large: the limit is ${mostBytes / 1e6} MB.`;
  throw new ScoringError(TOO_LARGE, "The recording is too big", reason);
}
