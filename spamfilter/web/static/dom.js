// Building the page. Strings only ever become text nodes.

export const byId = (id) => document.getElementById(id);

/** `el("p.faint", "text", child)` makes an element. False and null children are left out. */
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat().filter((child) => child !== false && child != null));
  return element;
}

export const set = Object.assign;

export const table = (headings, rows) =>
  el("table", el("thead", el("tr", headings.map((name) => el("th", name)))), el("tbody", rows));

export const count = (number, noun) =>
  `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export const when = (seconds) =>
  new Date(seconds * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
