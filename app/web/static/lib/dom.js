/** Building elements. A string always becomes a text node, never markup. */

const present = (children) => children.flat(Infinity).filter((child) => child != null && child !== false);

function dress(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

/** Replace an element's children. Arrays are flattened; `null` and `false` are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...present(children));
  return element;
}

/** `h("p.note", {id}, ...children)`: a tag with its classes, optional attributes and handlers, and children. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  const element = dress(document.createElement(tag), attributes, children);
  element.classList.add(...classes);
  return element;
}

export function svg(tag, attributes, ...children) {
  return dress(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Fill `element` anew, and give the keyboard back to the control of the same name. */
export function refill(element, ...children) {
  const { name } = element.contains(document.activeElement) ? document.activeElement : {};
  fill(element, children);
  if (name) element.querySelector(`[name="${CSS.escape(name)}"]`)?.focus();
}

let ids = 0;
export const uniqueId = () => `id${++ids}`;

/** Offer a blob as a file to save. */
export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
