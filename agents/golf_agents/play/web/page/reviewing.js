// A finished hand on the analysis board. A tap on a card plays on another way from there.

import { Analysis } from "../board/analysis.js";
import { byId } from "../board/dom.js";
import { switches } from "../board/keys.js";
import { Autoplay } from "./autoplay.js";
import { goTo, notePlace } from "./place.js";
import { forgivingly } from "./presses.js";
import { say } from "./remarks.js";
import { POLL_MILLISECONDS, report } from "./round.js";
import { get } from "./server.js";

export class Reviewing {
  #board;
  #analysis;
  #place = null; // as place.js has it, but for the move
  #taps = Promise.resolve();
  #watching = new Autoplay(byId("replay"), () => this.#forward());

  constructor(board) {
    this.#board = board;
    this.#analysis = new Analysis(board, () => notePlace({ ...this.#place, move: this.#analysis.move }));
    byId("leave").onclick = () => goTo({ round: this.#place.round });
    byId("replay").onclick = () => this.#watching.toggle();
    byId("as-played").onclick = () => this.#asPlayed().catch(report);
    this.keys = { ...this.#analysis.keys, ...switches({ escape: "leave", r: "leave", w: "replay", u: "as-played" }) };
  }

  // The hand at that place, once it is solved. It is `null` if `isWanted()` has turned false.
  async fetch({ round, hole, by = "you", line = "" }, isWanted) {
    for (;;) {
      const hand = await get(`/rounds/${round}/review`, { hole, by, line });
      if (!isWanted()) return null;
      if (!hand.busy) return hand;
      say(`The review opens once ${hand.busy}…`, "quiet");
      await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    }
  }

  show(hand, { round, hole, by = "you", line = "", move = 0, watch = false }) {
    const isAsPlayed = hand.branch === null;
    this.#place = { round, hole, by, line: isAsPlayed ? "" : line };
    this.#analysis.show(hand, Number(move), hand.branch ?? Infinity);
    byId("title").textContent = hand.name;
    byId("as-played").ariaDisabled = isAsPlayed;
    if (isAsPlayed && hand.stopped) say(hand.stopped, "refused");
    else if (isAsPlayed) say("Tap a card or the stock to play on another way.", "quiet");
    else say(`Another way, from move ${hand.branch + 1}.`);
    this.#watching.pause();
    if (watch) this.#watching.toggle();
  }

  leave() {
    this.#watching.pause();
    this.#place = null;
  }

  act(action) {
    this.#watching.pause();
    const earlier = this.#taps;
    this.#taps = forgivingly(action, () => earlier.then(() => this.#play(action))).catch((problem) => {
      report(problem);
      this.#board.refuse(action);
    });
  }

  async #play(action) {
    const { hand, move } = this.#analysis;
    if (hand.frames[move].played === action) return this.#analysis.go(move + 1);
    const line = [...hand.frames.slice(0, move).map((frame) => frame.played), action].join("");
    await this.#change({ line, move: move + 1 });
  }

  async #asPlayed() {
    const { branch } = this.#analysis.hand;
    if (branch !== null) await this.#change({ line: "", move: branch });
  }

  async #change(changes) {
    const before = this.#place;
    const place = { ...before, ...changes };
    const hand = before && (await this.fetch(place, () => this.#place === before));
    if (hand) this.show(hand, place);
  }

  // From the end, it starts again.
  #forward() {
    this.#analysis.go(this.#analysis.isAtEnd ? 0 : this.#analysis.move + 1);
    return !this.#analysis.isAtEnd;
  }
}
