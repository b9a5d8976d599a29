// The board. It draws the frame that it is given and reports taps, and it knows no rules.
//
// A frame has `heights`, `waste`, `stock`, `unseen` and `streak`. It may mark actions: `playable`,
// `hinted`, `played` with its `mark`, and `options`, each of which is [action, value, loss].

import { RANKS, cardInWords, paintCard, rankInWords } from "./cards.js";
import { byId, element, spokenAs } from "./dom.js";
import { glide, shake } from "./motion.js";

export const DRAW = 7;

const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);

// A column or the stock. Its top card stays the same element, and so keeps the focus.
class Pile {
  constructor(action, root, onTap) {
    this.action = action;
    this.root = root;
    this.covered = element("div", "covered");
    this.top = element(onTap ? "button" : "div");
    this.note = element("div", "note-space");
    this.note.ariaHidden = true; // the card's own label says the same
    root.append(this.covered, this.top, this.note);
    if (!onTap) return;
    this.top.onclick = () => onTap(action, { isCovered: false });
    this.covered.onclick = () => onTap(action, { isCovered: true });
  }

  showColumn(faces, frame) {
    const card = (face) => spokenAs(paintCard(element("div"), face), `${cardInWords(face)}, covered`);
    this.covered.replaceChildren(...faces.slice(0, -1).map(card));
    if (faces.length) paintCard(this.top, faces.at(-1));
    else this.#blank("empty");
    this.#mark(`Column ${this.action}: ${faces.length ? cardInWords(faces.at(-1)) : "empty"}`, frame);
  }

  showStock(frame) {
    if (frame.stock) this.#blank(frame.stock > 1 ? "back stacked" : "back", element("b", "", frame.stock));
    else this.#blank("empty");
    this.#mark(`Stock: ${frame.stock || "none"} left to draw`, frame);
  }

  #blank(kind, ...children) {
    this.top.className = `card ${kind}`;
    this.top.replaceChildren(...children);
  }

  #mark(words, frame) {
    const [, value, loss] = frame.options?.find(([action]) => action === this.action) ?? [];
    const marks = Object.entries({
      playable: frame.playable?.includes(this.action),
      hinted: frame.hinted === this.action,
      best: value && !loss,
      played: frame.played === this.action,
    }).flatMap(([name, applies]) => (applies ? [name] : []));
    const severity = marks.includes("played") && frame.mark ? [frame.mark] : [];
    const label = marks.includes("played") ? "played" : marks.includes("hinted") ? "hint" : "";
    const chip = element("div", "value", value ?? "", element("small", "", label || loss || "best"));
    for (const each of [this.top, chip]) each.classList.add(...marks, ...severity);
    this.note.replaceChildren(value || label ? chip : "");
    const worth = [value && `value ${value}`, loss && `loses ${loss.slice(1)}`].filter(Boolean);
    spokenAs(this.top, [words, ...worth, ...marks].join(", "));
  }
}

export class Board {
  #piles;
  #dealt = "";
  #frame;

  // With `onTap(action, {isCovered})`, the cards are buttons.
  constructor(onTap) {
    const columns = Array.from({ length: DRAW }, (_, index) => {
      const number = element("div", "index", index);
      number.ariaHidden = true;
      return element("div", "column", number);
    });
    byId("columns").append(...columns);
    this.#piles = [...columns, byId("stock")].map((root, action) => new Pile(action, root, onTap));
  }

  // `columns` are the faces at the hand's start, each column's exposed card last.
  show(columns, frame) {
    const isSameHand = this.#dealt === JSON.stringify(columns);
    const before = this.#frame;
    const places = this.#piles.map((pile) => pile.top.getBoundingClientRect());
    this.#dealt = JSON.stringify(columns);
    this.#frame = frame;

    const used = columns.findLastIndex((faces) => faces.length) + 1;
    byId("felt").style.setProperty("--depth", Math.max(2, ...columns.map((faces) => faces.length)));
    columns.forEach((faces, index) => {
      this.#piles[index].root.hidden = index >= used;
      this.#piles[index].showColumn(faces.slice(0, frame.heights[index]), frame);
    });
    this.#piles[DRAW].showStock(frame);
    this.#showCounts(frame);
    if (!isSameHand || frame.waste !== before.waste) this.#showWaste(frame.waste);
    if (isSameHand) this.#showMove(before, frame, places);
  }

  // Flies every card out from the stock, row by row.
  deal() {
    const stock = this.#piles[DRAW].top.getBoundingClientRect();
    this.#piles.slice(0, DRAW).forEach((pile, column) => {
      const cards = [...pile.covered.children, pile.top].filter((card) => !card.matches(".empty"));
      cards.forEach((card, row) => glide(card, stock, { delay: 12 * (row * DRAW + column) }));
    });
  }

  refuse(action) {
    shake(this.#piles[action].top);
  }

  // The last card stays beneath, to be seen while the new one is on its way.
  #showWaste(face) {
    const card = paintCard(element("div"), face);
    byId("waste").replaceChildren(byId("waste").lastChild ?? "", card);
    spokenAs(byId("waste"), `Waste: ${cardInWords(face)}`);
  }

  #showCounts(frame) {
    byId("left").textContent = sum(frame.heights);
    byId("streak").textContent = frame.streak;
    const counts = [...frame.unseen].map(Number);
    byId("unseen").replaceChildren(
      ...counts.map((count, rank) => element("span", count ? "" : "none", RANKS[rank], element("b", "", count))),
    );
    const held = counts.flatMap((count, rank) => Array(count).fill(rankInWords(RANKS[rank])));
    spokenAs(byId("unseen"), `Unseen cards: ${held.join(", ") || "none"}`);
  }

  // If one card has left or rejoined a pile, it is seen to go.
  #showMove(before, after, places) {
    const sizes = (frame) => [...frame.heights, frame.stock];
    const changes = sizes(after).map((size, action) => size - sizes(before)[action]);
    if (sum(changes.map(Math.abs)) !== 1) return;
    const action = changes.findIndex(Boolean);
    if (changes[action] < 0) glide(byId("waste").lastChild, places[action], { turning: action === DRAW });
    else if (action !== DRAW) glide(this.#piles[action].top, byId("waste").getBoundingClientRect());
  }
}
