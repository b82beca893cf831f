// Users' words only ever become text nodes.

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return node;
}

export const key = (name) => element("kbd", {}, name);

/** Kept apart from the words around it, whichever way its script runs. */
export const own = (words) => element("bdi", {}, words);

export const counted = (count, noun) => `${Math.round(count).toLocaleString("en")} ${noun}${Math.round(count) === 1 ? "" : "s"}`;
