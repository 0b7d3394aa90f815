// The level of a free answer: its measures beside the norms, and what those norms are.

import { html } from "./dom.js";
import { capitalised, fixed } from "./wording.js";

export const LEVEL_SCALE = [1, 5];

export function normsView({ measures, basis }) {
  const levels = measures[0].norms.map((_, index) => html("th", { scope: "col" }, `${index + 1}`));
  const head = [
    html(
      "tr",
      {},
      html("td", { rowspan: 2 }),
      html("th", { rowspan: 2, scope: "col", class: "here" }, "This answer"),
      html("th", { colspan: levels.length, scope: "colgroup" }, "Usual at level"),
    ),
    html("tr", {}, levels),
  ];
  return html(
    "div",
    { class: "norms" },
    html("table", {}, html("thead", {}, head), html("tbody", {}, measures.map(normsRow))),
    html("p", { class: "note" }, `The nearest norm is marked. A long pause is a second or more. ${basis}`),
  );
}

function normsRow({ label, value, norms }) {
  const distances = norms.map((norm) => Math.abs(norm - value));
  const nearestAt = distances.indexOf(Math.min(...distances));
  return html(
    "tr",
    {},
    html("th", { scope: "row" }, capitalised(label)),
    html("td", { class: "here" }, fixed(value, 1)),
    norms.map((norm, index) =>
      html("td", {}, html(index === nearestAt ? "mark" : "span", {}, fixed(norm, 1))),
    ),
  );
}
