// The line beneath the board, and what a screen reader hears after it.

import { DRAW } from "../board/board.js";
import { cardInWords } from "../board/cards.js";
import { byId } from "../board/dom.js";

// `tone` is "quiet", "refused" or nothing.
export function say(remark, tone = "", spoken = "") {
  byId("remark").className = tone;
  byId("remark").textContent = remark;
  byId("spoken").textContent = spoken;
}

export function sayCovered() {
  say("That card is covered: only the last card of a column can be played.", "refused");
}

export function positionInWords({ columns, frame, result }, listsPlayable) {
  if (result) return `${result.ending} ${result.strokes}.`;
  const playable = frame.playable
    .filter((action) => action !== DRAW)
    .map((column) => `${cardInWords(columns[column][frame.heights[column] - 1])} in column ${column}`);
  const left = frame.heights.reduce((total, height) => total + height);
  return [
    `Waste: ${cardInWords(frame.waste)}.`,
    listsPlayable ? `Playable: ${playable.join(", ") || "none"}.` : "",
    `${left} left, ${frame.stock} in the stock.`,
  ].join(" ");
}
