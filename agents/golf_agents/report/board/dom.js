// Making elements. Text goes in as text nodes, and never as markup.

export const byId = (id) => document.getElementById(id);

export const clamp = (index, list) => Math.max(0, Math.min(Math.trunc(index) || 0, list.length - 1));

export function element(tag, className = "", ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

export function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

// A screen reader says these words in place of what the element holds.
export function spokenAs(made, words) {
  if (made.tagName !== "BUTTON") made.setAttribute("role", "img");
  made.setAttribute("aria-label", words);
  return made;
}
