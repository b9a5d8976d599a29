// What is only a matter of looks stays in the browser.

import { byId } from "../board/dom.js";

function stored(key, value) {
  try {
    if (value !== undefined) localStorage.setItem(`golf-${key}`, value);
    return localStorage.getItem(`golf-${key}`);
  } catch {
    return null; // the browser allows no storage
  }
}

export function keepCheckbox(id, onChange) {
  byId(id).checked = stored(id) !== "false";
  byId(id).onchange = () => {
    stored(id, byId(id).checked);
    onChange();
  };
}

export function keepTheme() {
  const { style } = document.documentElement;
  style.colorScheme = stored("theme") ?? "";
  byId("theme").onclick = () => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const theme = (style.colorScheme || system) === "dark" ? "light" : "dark";
    style.colorScheme = theme === system ? "" : theme;
    stored("theme", style.colorScheme);
  };
}
