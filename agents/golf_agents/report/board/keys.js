// Keys for the whole page. Whatever has the focus keeps those that it uses itself.

import { byId } from "./dom.js";

let cameByPointer = false; // a click leaves the focus on a control that nobody means to type into

function isTaken(target, key) {
  const focused = (selector) => target.closest?.(selector);
  if (focused("dialog")) return true;
  if (/^(arrow|home|end)/.test(key)) return focused("select, .scroll");
  return !cameByPointer && focused(key === " " ? "select, button, input" : "select");
}

// From each key's element, by its id, to a command that clicks it.
export const clicks = (ids) =>
  Object.fromEntries(Object.entries(ids).map(([key, id]) => [key, () => byId(id).click()]));

// `commands()` gives a function for each key that applies now, by the key's name in lower case.
export function onKeys(commands) {
  addEventListener("pointerdown", () => (cameByPointer = true));
  addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase();
    if (key === "tab") cameByPointer = false;
    const command = commands()[key];
    if (!command || isTaken(event.target, key) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    command();
  });
}
