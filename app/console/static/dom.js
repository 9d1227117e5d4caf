// Every element is made here, and a string only ever becomes a text node.

/** `h("a.button", {href}, "Open")`. Attributes are optional, and empty children are dropped. */
export const h = (selector, ...parts) => build("http://www.w3.org/1999/xhtml", selector, parts);
export const svg = (selector, ...parts) => build("http://www.w3.org/2000/svg", selector, parts);

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isGiven));
  return element;
}

const isGiven = (value) => value != null && value !== false;

function build(namespace, selector, parts) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElementNS(namespace, tag);
  element.classList.add(...classes);
  const attributes = parts[0]?.constructor === Object ? parts.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (!isGiven(value)) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, parts);
}
