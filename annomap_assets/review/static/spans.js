// Spans: accept, reject, relabel, move or add one at a time, with everyone's marks aligned beneath each other.

import { keysOf, optionButtons } from "./answers.js";
import { element, key, own } from "./dom.js";

// In a script without spaces, each character counts as a word.
const UNSPACED = "\\u0e00-\\u0eff\\u1000-\\u109f\\u1780-\\u17ff\\u3040-\\u30ff\\u3400-\\u9fff";
const WORD = new RegExp(`(?:(?![${UNSPACED}])[\\p{L}\\p{N}\\p{M}])+|\\S`, "gu");
const AROUND = 60, WHOLE_BELOW = 200;
const isSame = (a, b) => a.start === b.start && a.end === b.end && a.label === b.label;
const parsed = (answer) => (answer?.startsWith("[") ? JSON.parse(answer) : []);

/** Offsets count code points, and JavaScript's strings do not. */
function wordsOf(text) {
  let unit = 0, point = 0;
  return [...text.matchAll(WORD)].map((found) => {
    const start = point + [...text.slice(unit, found.index)].length;
    [unit, point] = [found.index + found[0].length, start + [...found[0]].length];
    return { start, end: point };
  });
}

function marked(points, spans, from, to, tagOf) {
  const inside = spans.flatMap(({ start, end }) => [start, end]).filter((edge) => edge > from && edge < to);
  const edges = [...new Set([from, ...inside, to])].sort((a, b) => a - b);
  const pieces = edges.slice(1).map((end, at) => {
    const over = spans.filter((span) => span.start <= edges[at] && end <= span.end);
    const words = points.slice(edges[at], end).join("");
    if (!over.length) return words;
    const mark = element("mark", { className: over.some((span) => span.isActive) ? "active" : "" }, words);
    mark.dataset.label = over.filter((span) => Math.max(span.start, from) === edges[at]).map((span) => tagOf(span.label)).join(" ");
    return mark;
  });
  return element("td", { dir: "auto" }, from > 0 && "…", pieces, to < points.length && "…");
}

/** What the mouse has selected in the item's text. */
function selected() {
  const selection = getSelection(), range = !selection.isCollapsed && selection.getRangeAt(0);
  const part = range && range.startContainer === range.endContainer && range.startContainer.parentNode.closest(".texts blockquote");
  if (!part) return null;
  const offset = (units) => Number(part.dataset.start) + [...part.textContent.slice(0, units)].length;
  return { start: offset(range.startOffset), end: offset(range.endOffset) };
}

export function spans({ options }, label, _, { text }, part) {
  const points = [...text], words = wordsOf(text);
  const people = [...(part.given ?? []), ...(part.reviews ?? []).map((each) => ["review", each.reviewer, each.answer])];
  const all = parsed(label).map((span) => ({ ...span, isKept: true }));
  for (const span of people.flatMap(([, , answer]) => parsed(answer))) if (!all.some((each) => isSame(each, span))) all.push({ ...span, isKept: false });
  all.sort((a, b) => a.start - b.start || a.end - b.end);
  let active = 0;
  // Long labels would run into each other above the words, so their keys stand for them.
  const tagOf = (name) => (options.some((each) => each.length > 8) && keysOf(options)[options.indexOf(name)]) || name;

  const [list, aligned] = [element("div", { className: "options" }), element("table", { className: "aligned" })];
  const change = (changes) => all[active] && Object.assign(all[active], { isKept: true }, changes);
  const add = (place, name) => (active = all.push({ ...place, label: name, isKept: true }) - 1);
  const labels = optionButtons(options, () => false, (name) => {
    if (selected()) add(selected(), name);
    else change({ label: name });
    getSelection().removeAllRanges();
    draw();
  });
  labels.node.onpointerdown = (event) => event.preventDefault(); // It would drop the selection.

  function move(edge, step) {
    const span = all[active], places = words.map((word) => word[edge]);
    const place = span && (step > 0 ? places.find((each) => each > span[edge]) : places.findLast((each) => each < span[edge]));
    if (place != null && (edge === "start" ? place < span.end : place > span.start)) change({ [edge]: place });
  }

  const finder = element("input", { dir: "auto", placeholder: "Words from the text", ariaLabel: "Words to add as a span" });
  finder.onkeydown = ({ key: pressed }) => {
    if (pressed !== "Enter" || !finder.value.trim()) return;
    const wanted = [...finder.value.trim()];
    const starts = words.map((word) => word.start).filter((start) => wanted.every((point, at) => points[start + at] === point));
    const start = starts.find((each) => !all.some((span) => span.isKept && span.start === each)) ?? starts[0];
    finder.setCustomValidity(start == null ? "Those words are not in the text." : "");
    if (finder.reportValidity()) (add({ start, end: start + wanted.length }, options[0]), (finder.value = ""), draw());
  };

  const actions = [
    [",", "Earlier span", () => (active = Math.max(active - 1, 0))],
    [".", "Later span", () => (active = Math.min(active + 1, Math.max(all.length - 1, 0)))],
    [" ", "Keep or reject", () => change({ isKept: !all[active]?.isKept })],
    ["[", "Start earlier", () => move("start", -1)],
    ["]", "Start later", () => move("start", 1)],
    ["{", "End earlier", () => move("end", -1)],
    ["}", "End later", () => move("end", 1)],
    ["+", "Add", () => finder.focus()],
  ];

  function draw() {
    const kept = all.map((span, at) => ({ ...span, isActive: at === active })).filter((span) => span.isKept);
    const { start = 0, end = 0 } = all[active] ?? {}, isWhole = points.length < WHOLE_BELOW;
    const [from, to] = isWhole ? [0, points.length] : [Math.max(start - AROUND, 0), Math.min(end + AROUND, points.length)];
    const row = (who, theirs) => element("tr", {}, element("th", {}, who), marked(points, theirs, from, to, tagOf));
    aligned.replaceChildren(
      ...people.map(([role, who, answer]) => row([own(who), role !== "vote" && ` (${role})`], parsed(answer))),
      row(element("b", {}, "Your answer"), kept),
    );
    const chips = all.map((span, at) => {
      const onclick = () => (active === at ? change({ isKept: !span.isKept }) : (active = at), draw());
      const properties = { onclick, tabIndex: -1, ariaPressed: String(span.isKept), ariaCurrent: String(at === active) };
      return element("button", properties, tagOf(span.label) !== span.label && key(tagOf(span.label)), own(span.label), ": ", own(points.slice(span.start, span.end).join("").replace(/^(.{30}).{9,}(.{20})$/su, "$1…$2")));
    });
    list.replaceChildren(...chips);
  }

  draw();
  const buttons = actions.map(([pressed, name, work]) => element("button", { className: "plain", onclick: () => (work(), draw()) }, key(pressed.trim() || "Space"), name));
  return {
    node: element("div", { className: "spans" }, aligned, list, element("div", { className: "options" }, buttons, finder), labels.node),
    press(event) {
      const action = actions.find(([pressed]) => pressed === event.key);
      return action ? (action[2](), draw(), true) : labels.press(event);
    },
    value: () => JSON.stringify(all.filter((span) => span.isKept).map(({ start, end, label: name }) => ({ start, end, label: name }))),
    hint: "Save the kept spans",
  };
}
