// How each kind of question is answered. A control has a node, takes a key, and gives what Enter would save.

import { element, key, own } from "./dom.js";

const KEYS = [..."1234567890abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"];

/** Where the labels are single characters, each is its own key, so that 1 never means "0". */
export function keysOf(options) {
  const digits = options.filter((option) => KEYS.includes(option));
  const free = KEYS.filter((each) => !digits.includes(each) && !(digits.length && /\d/.test(each)));
  return options.map((option) => (digits.includes(option) ? option : free.shift()));
}

export function optionButtons(options, isChosen, choose) {
  const keys = keysOf(options);
  const buttons = options.map((option, at) =>
    element("button", { onclick: () => choose(option), ariaPressed: String(isChosen(option)) }, keys[at] && key(keys[at]), own(option)),
  );
  const press = ({ key: pressed }) => {
    if (keys.includes(pressed)) choose(options[keys.indexOf(pressed)]);
    return keys.includes(pressed);
  };
  return { node: element("div", { className: "options" }, buttons), buttons, press };
}

function oneOf({ options }, label, save) {
  const { node, press } = optionButtons(options, (option) => option === label, save);
  return { node, press, value: () => label, hint: label == null ? null : "Keep the marked label" };
}

function tags({ options }, label) {
  const chosen = new Set(JSON.parse(label ?? "[]"));
  const { node, buttons, press } = optionButtons(options, (tag) => chosen.has(tag), (tag) => {
    if (!chosen.delete(tag)) chosen.add(tag);
    buttons[options.indexOf(tag)].ariaPressed = String(chosen.has(tag));
  });
  return { node, press, value: () => JSON.stringify([...chosen]), hint: "Save the marked tags" };
}

function number({ options }, label) {
  const input = element("input", { className: "number", inputMode: "decimal", value: label ?? "", ariaLabel: "Score" });
  return {
    node: element("div", { className: "options" }, input, element("span", {}, `The votes run from about ${options[0]} to ${options.at(-1)}.`)),
    press: () => false,
    focus() {
      input.focus({ preventScroll: true });
      input.select();
    },
    value: () => input.value.trim().replace("−", "-") || null,
    hint: "Save the number",
  };
}

export const CONTROLS = { tags, interval: number, oneOf };
