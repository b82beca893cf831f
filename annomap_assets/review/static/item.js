// What is known of an item, beside the controls that answer it.

import { element, own } from "./dom.js";

function tally(given, role) {
  const people = new Map();
  for (const [each, who, label] of given) if (each === role) people.set(label, [...(people.get(label) ?? []), who]);
  return [...people].sort((a, b) => b[1].length - a[1].length);
}

const names = (people) => people.filter(Boolean).map((who, at) => [at ? ", " : "", own(who)]);

function quoted(words, start) {
  const node = element("blockquote", { dir: "auto" }, words);
  node.dataset.start = start;
  return node;
}

/** A text of several parts has each under its column's name. A pair's two answers stand side by side. */
export function texts({ text, starts }, { textColumns, questions }) {
  const points = [...text];
  const blocks = starts.map((start, at) =>
    element(
      "div",
      {},
      starts.length > 1 && starts.length === textColumns.length && element("h2", {}, own(textColumns[at])),
      quoted(points.slice(start, starts[at + 1]).join("").trimEnd(), start),
    ),
  );
  const isPair = questions.some(({ kind }) => kind === "pair");
  return element("div", { className: "texts" }, isPair ? [blocks.slice(0, -2), element("div", { className: "several" }, blocks.slice(-2))] : blocks);
}

export function evidence(part, { kind }) {
  if (part.isHidden) return element("p", { className: "muted" }, "The votes are hidden until you have answered.");
  const inWords = (label) => (kind === "tags" && label.startsWith("[") ? JSON.parse(label).join("; ") || "no tag" : label);
  const row = (label, what, who) => element("tr", {}, element("th", {}, own(inWords(label ?? "no answer"))), element("td", {}, what), element("td", {}, who));
  const chance = `The chance that its label is wrong was put at ${Math.round(100 * part.probability_error)}%.`;
  return [
    element(
      "table",
      { className: "votes" },
      kind !== "spans" && tally(part.given, "vote").map(([label, people]) => row(label, `${people.length} vote${people.length > 1 ? "s" : ""}`, names(people))),
      kind !== "spans" && tally(part.given, "machine").map(([label, machines]) => row(label, "machine", names(machines))),
      part.reviews.map((each) => row(each.shown, "review", [own(each.reviewer), [each.cause, each.note].filter(Boolean).map((words) => [": ", own(words)])])),
    ),
    part.isTied && element("p", {}, element("b", {}, "The reviewers differ, so this needs one more answer.")),
    element("p", { className: "muted" }, element("b", {}, `Why it is here: ${part.verdict}. `), `${part.reason} ${chance}`),
  ];
}

export function similar(item, questions, link) {
  const said = (answers) => answers.flatMap((answer, at) => (answer ? [`${questions[at].title && `${questions[at].title}: `}${answer}`] : [])).join(" · ");
  const rows = item.similar.map((each) => element("li", {}, element("b", {}, own(said(each.answers))), link(each)));
  return rows.length > 0 && element("aside", {}, element("h2", {}, "Similar items that are settled"), element("ul", {}, rows));
}
