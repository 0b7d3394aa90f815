// The prompt, with each word marked by how it was read. Where sounds were scored, a word opens to show them.

import { fill, html, oneTabStop } from "./dom.js";
// This one is no file: reports/sounds.py writes it.
import { CLEAR_PHONE, CLEAR_WORD, SOUNDS, WRONG_PHONE } from "./sounds.js";
import { fixed } from "./wording.js";

const AROUND_WORD_S = 0.05;
const WORD_VERDICTS = {
  clear: "Clear",
  accented: "Correct, with an accent",
  misread: "Did not sound right",
  omitted: "Left out",
};

/** What each kind of slip is called. Without sounds, only the recogniser's spelling shows a misreading. */
export function slipNames({ pronunciation }) {
  const misread = pronunciation ? WORD_VERDICTS.misread : "Heard as another word";
  return { omitted: WORD_VERDICTS.omitted, misread, inserted: "Added", repeated: "Repeated" };
}

/** `player` is null where there is no sound. */
export function passageView(result, player) {
  if (result.pronunciation) return scoredPassage(result, player);
  const names = slipNames(result);
  const word = ({ text, status }) =>
    status === "correct" ? `${text} ` : [html("mark", { class: status, title: names[status] }, text), " "];
  const words = result.reading.alignment.map(word);
  return html("p", { class: "passage", lang: result.language, dir: "auto" }, words);
}

function scoredPassage({ reading, pronunciation, words: transcript, language }, player) {
  const words = reading.alignment.map((read, index) => {
    const scored = pronunciation.words[index];
    // The status alone makes a word an error. The score only tells the correct ones apart.
    const clarity = scored.score < CLEAR_WORD ? "accented" : "clear";
    return { ...read, ...scored, verdict: read.status === "correct" ? clarity : read.status };
  });
  const panel = html("div", { class: "sounds", role: "status" });
  let chosen;

  const choose = (word, view) => {
    chosen?.removeAttribute("aria-current");
    chosen = view;
    view.setAttribute("aria-current", "true");
    fill(panel, wordSounds(word, transcript), closer);
    // In a long text the panel floats at the foot of the screen, where it could hide the word.
    passage.style.setProperty("--panel-height", `${panel.offsetHeight}px`);
    view.scrollIntoView({ block: "nearest" });
    if (word.start_s === null) player?.pause();
    else player?.play(word.start_s - AROUND_WORD_S, word.end_s + AROUND_WORD_S);
  };
  const close = () => {
    chosen?.removeAttribute("aria-current");
    chosen?.focus();
    chosen = undefined;
    fill(panel);
    player?.pause();
  };
  const closer = html("button", { type: "button", "aria-label": "Close", onclick: close }, "×");
  const views = words.map((word) =>
    html(
      "button",
      {
        type: "button",
        tabindex: "-1",
        "aria-label": `${word.text} (${WORD_VERDICTS[word.verdict].toLowerCase()})`,
        onclick: ({ currentTarget }) => choose(word, currentTarget),
      },
      html("mark", { class: word.verdict }, word.text),
    ),
  );
  const passage = html(
    "div",
    { class: "passage", role: "toolbar", "aria-label": "The text's words", lang: language },
    views.map((view) => [view, " "]),
  );
  oneTabStop(passage, views, close);

  const key = Object.entries(WORD_VERDICTS)
    .filter(([verdict]) => words.some((word) => word.verdict === verdict))
    .map(([verdict, name]) => html("p", {}, html("span", { class: verdict }, name)));
  const hint = `Choose a word to ${player ? "hear it and " : ""}see its sounds.`;
  return [
    html("div", {}, passage, panel),
    html("div", { class: "legend" }, key, html("p", { class: "note hint" }, hint)),
  ];
}

function wordSounds(word, transcript) {
  const isSaid = word.status !== "omitted";
  const heading = html(
    "p",
    {},
    html("strong", {}, html("bdi", {}, word.text)),
    ` ${WORD_VERDICTS[word.verdict]}`,
    isSaid && `: ${fixed(word.score, 1)} out of 10`,
  );
  if (!isSaid) return heading;
  const written = word.status === "misread" && writtenInstead(word, transcript);
  const phones = word.phones.map((phone) => phoneView(phone, word.status));
  return [
    heading,
    phones.length
      ? html("ol", {}, phones)
      : html("p", { class: "note" }, "This word's sounds are not known, so they have no scores."),
    written && html("p", { class: "note" }, "The recogniser wrote “", html("bdi", {}, written), "”."),
  ];
}

/** Nothing, if the recogniser wrote no word there, or guessed the prompt's. */
function writtenInstead({ text, heard_index: first, last_heard_index: last }, transcript) {
  if (first === null) return "";
  const tokens = transcript.slice(first, (last ?? first) + 1).map((word) => word.text);
  const written = tokens.join(" ").replace(/^\p{P}+|\p{P}+$/gu, "");
  const letters = (spelling) => spelling.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  return letters(written) === letters(text) ? "" : written;
}

function phoneView({ phone, score, heard }, status) {
  const isWrong = status === "misread" && score < WRONG_PHONE;
  const verdict = score >= CLEAR_PHONE ? "clear" : isWrong ? "wrong" : "accented";
  const remark =
    heard && verdict !== "clear"
      ? [isWrong ? "sounded like " : "closer to ", inIpa(heard), " ", asIn(heard)]
      : { clear: "clear", accented: "accented", wrong: "wrong or missing" }[verdict];
  return html(
    "li",
    { class: `phone-${verdict}` },
    html("strong", {}, inIpa(phone)),
    " ",
    html("span", {}, asIn(phone)),
    " ",
    html("span", { class: "remark" }, remark),
  );
}

function inIpa(phone) {
  return SOUNDS[phone].map(({ ipa }) => `/${ipa}/`).join(" or ");
}

function asIn(phone) {
  return SOUNDS[phone].map(({ before, letters, after }, index) => [
    index ? " or " : "as in ",
    before,
    html("b", {}, letters),
    after,
  ]);
}
