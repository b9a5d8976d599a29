// A double press is one wish, said twice. Its second half must neither scold nor stray.

import { Problem } from "./server.js";

const DOUBLE_MILLISECONDS = 500;
const DOUBLE_PIXELS = 12; // a phone also counts quick taps on neighbouring cards as a double

let last = {};

// Does `work()`. If the same `wish` has only just been made, the game's refusal goes unsaid.
export async function forgivingly(wish, work) {
  const isEcho = wish === last.wish && performance.now() - last.at < DOUBLE_MILLISECONDS;
  last = { wish, at: performance.now() };
  try {
    await work();
  } catch (problem) {
    if (!(isEcho && problem instanceof Problem && problem.isRefusal)) throw problem;
  }
}

// The first click of two may bring another control under the pointer.
export function dropStrayClicks() {
  let first = {};
  addEventListener("click", (event) => {
    const { detail: count, x, y } = event;
    const control = event.target.closest("button, a, label, .covered");
    if (count === 1) first = { control, x, y };
    const isSecond = count > 1 && Math.hypot(x - first.x, y - first.y) < DOUBLE_PIXELS;
    if (!isSecond || control === first.control) return;
    event.preventDefault();
    event.stopPropagation();
  }, { capture: true });
}
