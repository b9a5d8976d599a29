// Keys for the whole page. A control that the keyboard is working keeps those that it uses itself.

import { byId } from "./dom.js";

const SPELLING_MILLISECONDS = 1000;

let isDoneWith = false; // a click or a choice leaves the focus on a control that has done its job
let speltAt = -Infinity; // when a letter last went to a menu

function isTaken({ target, timeStamp }, key) {
  const focused = (selector) => target.closest?.(selector);
  if (focused("dialog[open]")) return true;
  if (focused(".scroll")) return /^(arrow|home|end)/.test(key);
  if (!focused("select")) return key === " " && !isDoneWith && focused("button, input");
  // A name that is being typed changes the choice at its first letter.
  const isLetter = /^[a-z-]$/.test(key);
  const isSpelling = isLetter && (!isDoneWith || timeStamp - speltAt < SPELLING_MILLISECONDS);
  speltAt = isSpelling ? timeStamp : -Infinity;
  return isSpelling || !isDoneWith;
}

// From each key's element, by its id, to a command that clicks it.
export const clicks = (ids) =>
  Object.fromEntries(Object.entries(ids).map(([key, id]) => [key, () => byId(id).click()]));

// The same for what must not flip back and forth while its key is held.
export const switches = (ids) =>
  Object.fromEntries(Object.entries(ids).map(([key, id]) => [key, (event) => event.repeat || byId(id).click()]));

// `commands()` gives a function for each key that applies now, by the key's name in lower case.
export function onKeys(commands) {
  addEventListener("pointerdown", () => (isDoneWith = true));
  addEventListener("change", ({ target }) => (isDoneWith ||= target.matches("select")));
  addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase();
    if (key === "tab") isDoneWith = false;
    const command = commands()[key];
    if (isTaken(event, key) || !command || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    if (event.target.matches?.("select")) byId("felt").focus({ preventScroll: true });
    command(event);
  });
}
