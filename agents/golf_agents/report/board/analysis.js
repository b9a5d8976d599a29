// Stepping through a priced hand: the board, the score, each move's verdict, the list and the graph.
//
// A hand has `columns`, `split`, `note` and `frames`, which frames.py prepares.

import { byId, clamp, element } from "./dom.js";
import { drawGraph, moveUnder } from "./graph.js";
import { clicks } from "./keys.js";

const SYMBOLS = { inaccuracy: "?!", mistake: "?", blunder: "??" };

const moveText = (frame) => `${frame.move} ${SYMBOLS[frame.mark] ?? ""}`;

export function showSplit(root, split) {
  const term = ([name, figure]) => element("span", "", element("b", "", figure), " ", element("small", "", name));
  const [score, ...terms] = split.map(term);
  root.replaceChildren(score, element("i", "", "="), ...terms);
}

export class Analysis {
  keys = clicks({ home: "first", arrowleft: "back", arrowright: "forward", end: "last", m: "mistake" });
  hand;
  move = 0;
  #board;
  #onMove;

  // `onMove()` is called once another move is on the board.
  constructor(board, onMove) {
    this.#board = board;
    this.#onMove = onMove;
    const steps = {
      first: () => this.go(0),
      back: () => this.go(this.move - 1),
      forward: () => this.go(this.move + 1),
      last: () => this.go(this.hand.frames.length),
      mistake: () => this.#nextMistake(),
    };
    for (const [id, step] of Object.entries(steps)) byId(id).onclick = step;
    byId("graph").onclick = (event) => this.go(moveUnder(event, this.hand.frames));
    addEventListener("resize", () => this.hand && drawGraph(this.hand.frames, this.move));
  }

  get isAtEnd() {
    return this.move === this.hand.frames.length - 1;
  }

  // Moves from `branch` on are marked as another way to play.
  show(hand, move, branch = Infinity) {
    this.hand = hand;
    showSplit(byId("split"), hand.split);
    byId("split-note").textContent = hand.note;
    byId("moves").replaceChildren(...hand.frames.slice(0, -1).map((frame, index) => {
      const parts = [element("small", "", index + 1), " ", moveText(frame), element("b", "", frame.loss)];
      const button = element("button", frame.mark, ...parts);
      button.onclick = () => this.go(index, { scrolls: false }); // a second click finds it in place
      return element("li", index < branch ? "" : "branch", button);
    }));
    this.go(move);
  }

  go(move, { scrolls = true } = {}) {
    const { columns, frames } = this.hand;
    this.move = clamp(move, frames);
    const frame = frames[this.move];
    const title = frame.title ?? `${this.move + 1}. ${moveText(frame)} ${frame.mark}`;
    this.#board.show(columns, frame);
    drawGraph(frames, this.move);
    byId("expected").textContent = frame.expectedText;
    byId("verdict").className = frame.mark ?? "";
    byId("verdict").replaceChildren(element("b", "", title), element("span", "", frame.verdict));
    // These are not disabled outright, which would take the focus from them.
    byId("first").ariaDisabled = byId("back").ariaDisabled = this.move === 0;
    byId("last").ariaDisabled = byId("forward").ariaDisabled = this.isAtEnd;
    byId("mistake").disabled = !frames.some((each) => each.mark);
    this.#markInList(scrolls);
    this.#onMove();
  }

  // The list is one stop for the Tab key: the arrow keys move within it.
  #markInList(scrolls) {
    const list = byId("moves");
    const buttons = [...list.querySelectorAll("button")];
    const nearest = buttons[clamp(this.move, buttons)];
    buttons.forEach((button, move) => {
      button.ariaCurrent = move === this.move;
      button.tabIndex = button === nearest ? 0 : -1;
    });
    if (!nearest || !scrolls) return;
    if (list.contains(document.activeElement)) nearest.focus({ preventScroll: true });
    list.scrollTop = nearest.offsetTop - (list.clientHeight - nearest.offsetHeight) / 2;
  }

  // After the hand's last mistake comes its first again.
  #nextMistake() {
    const mistakes = this.hand.frames.flatMap((frame, move) => (frame.mark ? [move] : []));
    this.go(mistakes.find((move) => move > this.move) ?? mistakes[0] ?? this.move);
  }
}
