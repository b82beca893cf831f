// The files of this folder are joined into one module, in the order that html.py gives.
// Users' text reaches the page only as text nodes: nothing here parses markup.

const byId = (id) => document.getElementById(id);
const range = (from, to) => Array.from({ length: to - from }, (_, offset) => from + offset);
const whole = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;

/** The middle is what goes, since pairs of texts often share their first. */
function clipped(text, length) {
  const letters = Array.from(text);
  if (letters.length <= length) return text;
  const half = Math.floor((length - 3) / 2);
  const [start, end] = [letters.slice(0, half).join(""), letters.slice(-half).join("")];
  // Half a word goes too, unless the script has no spaces.
  return `${start.replace(/\s+\S{0,15}$/u, "")} … ${end.replace(/^\S{0,15}\s+/u, "")}`;
}

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children.flat().filter((child) => child != null && child !== false));
  return node;
}

const element = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);

const shape = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const swatch = (colour) => element("i", { class: "swatch", style: `background:${colour}` });

const themed = (name) => getComputedStyle(document.documentElement).getPropertyValue(name);

/** Folds a node on screen, and gives the button that unfolds it. In print it is always whole. */
function foldButton(node, unfold) {
  const click = ({ target }) => {
    target.textContent = node.classList.toggle("folded") ? unfold : "Show less";
    if (node.classList.contains("folded")) target.scrollIntoView({ block: "nearest" });
  };
  node.classList.add("folded");
  return element("button", { type: "button", class: "more", click }, unfold);
}
