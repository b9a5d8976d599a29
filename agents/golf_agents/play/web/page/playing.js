// The table while a hand is played: moves, the coach, the opponent, and the hand's result.

import { showSplit } from "../board/analysis.js";
import { byId } from "../board/dom.js";
import { clicks, switches } from "../board/keys.js";
import { Autoplay } from "./autoplay.js";
import { goTo, notePlace } from "./place.js";
import { keepCheckbox } from "./preferences.js";
import { forgivingly } from "./presses.js";
import { positionInWords, say } from "./remarks.js";
import { report } from "./round.js";
import { showScorecard, standing } from "./scorecard.js";

const SLOW_MILLISECONDS = 400;

// A kept round has the scores of opponents that can play no more.
function showAbsent(names) {
  const group = byId("absent");
  if (`${names}` === `${[...group.children].map((option) => option.value)}`) return;
  group.replaceChildren(...names.map((name) => new Option(name, name)));
  group.hidden = !names.length;
}

function opponentNote({ setup, absent, rivalFailure, result, trainedOn }) {
  if (absent.includes(setup.opponent)) return "It is no longer on offer: choose another.";
  const use = result ? "Its own hand on this deal opens as a review." : "It plays from here. Tap a card to take over.";
  return rivalFailure || (trainedOn ? `It was trained on ${trainedOn}. ${use}` : use);
}

export class Playing {
  keys = {
    ...clicks({ u: "undo", h: "hint", s: "step", n: "next" }),
    ...switches({ v: "show-values", p: "show-playable", c: "show-unseen", w: "watch", r: "review" }),
  };
  #board;
  #round;
  #watching = new Autoplay(byId("watch"), () => this.#opponentMoves());
  #thinkers = new Set();
  #interruptions = 0;
  #drawn = "";

  constructor(board, round) {
    this.#board = board;
    this.#round = round;
    const change = (name, body) => round.change(name, body).catch(report);
    const review = (by, more) => goTo({ round: round.view.id, hole: round.view.hole, by, ...more });
    const actions = {
      undo: () => this.#takeOver("undo").catch(report),
      hint: async () => this.#consult((await round.settledSetup()).adviser, () => round.consult("hint")),
      "show-values": () => change("settings", { values: !round.view.showsValues }),
      watch: () => {
        if (this.#watching.isOn) this.#interrupt();
        else if (round.view.result) review("opponent", { watch: true });
        else this.#watching.toggle();
      },
      step: () => {
        this.#watching.pause();
        this.#opponentMoves();
      },
      next: () => this.#next().catch(report),
      review: () => round.view.result && review("you"),
      retry: () => change("retry"),
    };
    for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
    for (const id of ["opponent", "adviser"]) byId(id).onchange = () => change("settings", { [id]: byId(id).value });
    for (const id of ["show-playable", "show-unseen"]) keepCheckbox(id, () => this.#showCards(round.view));
  }

  act(action) {
    this.#takeOver("move", { action }).catch((problem) => {
      report(problem);
      this.#board.refuse(action);
    });
  }

  leave() {
    this.#interrupt();
    this.#drawn = "";
    byId("cheer").hidden = true;
  }

  // `before` is the view that was on the table, if one was.
  show(view, before) {
    const isNewHand = view.id !== before?.id || view.hole !== before.hole;
    if (isNewHand) this.#interrupt();
    byId("title").textContent = view.title;
    byId("goal").textContent = view.goal;
    this.#showCards(view);
    if (isNewHand && !view.moves) this.#board.deal();
    if (isNewHand || view.revision !== before.revision || view.remark !== before.remark) this.#comment(view);
    this.#showControls(view);
    this.#showResult(view);
    showScorecard(view);
    const hasJustEnded = view.result && !isNewHand && !before.result;
    if (hasJustEnded) byId("result").scrollIntoView({ block: "nearest" });
    if (hasJustEnded && "opensReviews" in document.body.dataset) byId("review").click();
  }

  // Whatever the opponent is thinking about, it will not play.
  #interrupt() {
    this.#watching.pause();
    this.#interruptions += 1;
  }

  #takeOver(name, body) {
    this.#interrupt();
    return forgivingly(body?.action ?? name, () => this.#round.command(name, body));
  }

  async #next() {
    if (await this.#round.next()) notePlace({ round: this.#round.view.id }, { isNew: true });
  }

  // Whether another move can follow.
  async #opponentMoves() {
    const [round, interruptions] = [this.#round, this.#interruptions];
    const { opponent } = await round.settledSetup();
    const isWanted = () => interruptions === this.#interruptions && opponent === round.view.setup.opponent;
    const move = async () => (await round.consult("think")) && isWanted() && round.command("step");
    return (await this.#consult(opponent, move)) && !round.view.result;
  }

  // Whether `ask()` went well. A policy is asked one thing at a time.
  async #consult(policy, ask) {
    const thinking = `${policy} is thinking…`;
    if (this.#thinkers.has(policy)) return true;
    this.#thinkers.add(policy);
    const slow = setTimeout(() => say(thinking, "quiet"), SLOW_MILLISECONDS);
    try {
      await ask();
      if (byId("remark").textContent === thinking) this.#comment(this.#round.view);
      return true;
    } catch (problem) {
      report(problem);
      return false;
    } finally {
      clearTimeout(slow);
      this.#thinkers.delete(policy);
    }
  }

  // Drawing the same cards again would cut their motion short.
  #showCards({ columns, frame }) {
    const shown = { ...frame, playable: byId("show-playable").checked ? frame.playable : [] };
    const content = JSON.stringify([columns, shown]);
    if (content !== this.#drawn) this.#board.show(columns, shown);
    this.#drawn = content;
    document.body.classList.toggle("hides-unseen", !byId("show-unseen").checked);
  }

  #comment(view) {
    const aside = view.result?.ending ?? "";
    say(view.remark || aside, view.remark ? "" : "quiet", positionInWords(view, byId("show-playable").checked));
  }

  #showControls(view) {
    const { setup, absent, solve, showsValues, moves, result, rivalFailure } = view;
    showAbsent(absent);
    for (const id of ["opponent", "adviser"]) if (byId(id).value !== setup[id]) byId(id).value = setup[id];
    byId("undo").ariaDisabled = !moves;
    byId("hint").ariaDisabled = byId("step").ariaDisabled = Boolean(result);
    byId("opponent-note").textContent = opponentNote(view);
    byId("show-values").ariaPressed = showsValues;
    byId("show-values").textContent = showsValues && solve.busy ? "Solving…" : "Values";
    byId("solve").textContent = solve.failure || (solve.busy ? "Solving this deal" : "Solved: the exact values are ready.");
    byId("progress").hidden = !solve.busy;
    byId("progress").value = solve.done;
    byId("retry").hidden = !solve.failure && (!rivalFailure || absent.includes(setup.opponent));
    if (showsValues && solve.failure) say(solve.failure, "refused");
  }

  #showResult(view) {
    const { result, setup, solve } = view;
    byId("result").hidden = !result;
    byId("cheer").hidden = !result?.holedOut;
    if (!result) return;
    byId("strokes").textContent = result.holedOut ? result.ending : result.strokes;
    byId("outcome").textContent = `Longest streak ${result.longestStreak}. ${standing(view)}`;
    if (result.split) showSplit(byId("result-split"), result.split);
    else byId("result-split").textContent = solve.failure || "Working out par, mistakes and luck…";
    byId("next").textContent = !result.isLast ? "Next hole" : setup.holes > 1 ? "New round" : "New hand";
  }
}
