// Why a recording may be no real attempt at its task. A test keeps this in step with scoring/assessment.py.

export const ATTEMPT_FLAGS = {
  wrong_language: "not in the task's language",
  repeated_content: "one phrase over again",
  too_short: "too short",
  off_script: "not the text that was set",
};

/** Those of a result or a stored attempt. Release 0.2.0 had no flags, but did mark an off-script reading. */
export function attemptFlags({ flags = [], reading }) {
  const applies = (flag) => flags.includes(flag) || (flag === "off_script" && reading?.off_script);
  return Object.keys(ATTEMPT_FLAGS).filter(applies);
}

/** Such as "Flagged: too short", or "" for a real attempt. */
export function flagLabel(attempt) {
  const causes = attemptFlags(attempt).map((flag) => ATTEMPT_FLAGS[flag]);
  return causes.length ? `Flagged: ${causes.join("; ")}` : "";
}
