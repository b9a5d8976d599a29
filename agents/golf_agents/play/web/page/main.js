// One board, and two things to do on it: play a hand, or review one. The address says which.

import { Board, DRAW } from "../board/board.js";
import { byId } from "../board/dom.js";
import { clicks, onKeys } from "../board/keys.js";
import { setUpDialogs } from "./dialogs.js";
import { currentPlace, notePlace } from "./place.js";
import { Playing } from "./playing.js";
import { keepTheme } from "./preferences.js";
import { dropStrayClicks } from "./presses.js";
import { say, sayCovered } from "./remarks.js";
import { Reviewing } from "./reviewing.js";
import { Round, report } from "./round.js";
import { GONE } from "./server.js";

const main = document.querySelector("main");
const board = new Board((action, { isCovered }) => (isCovered ? sayCovered() : mode.act(action)));
const round = new Round((view, before) => {
  main.hidden = false;
  byId("unkept").textContent = view.unkept;
  if (mode === playing) playing.show(view, before);
});
const playing = new Playing(board, round);
const reviewing = new Reviewing(board);
let mode = playing;
let visits = 0;

function switchTo(next) {
  if (next === mode) return;
  mode.leave();
  mode = next;
  main.className = next === playing ? "playing" : "analysis";
  if (next === playing) playing.show(round.view);
  showBoard();
}

// What had the focus may be gone, so the board takes it.
function showBoard() {
  byId("felt").focus({ preventScroll: true });
  scrollTo(0, 0);
}

async function joinOrOpen(id) {
  if (!id) return round.open({});
  try {
    await round.join(id);
  } catch (problem) {
    if (problem.status !== GONE) throw problem;
    await round.open({});
    switchTo(playing);
    say(`${problem.message} Here is a new one.`, "refused");
  }
}

async function followAddress() {
  const [place, visit] = [currentPlace(), ++visits];
  await joinOrOpen(place.round);
  if (visit !== visits) return;
  const stay = () => {
    notePlace({ round: round.view.id });
    switchTo(playing);
  };
  if (place.round !== round.view.id || !("hole" in place)) return stay();
  try {
    const { revision } = round.view;
    const isWanted = () => visit === visits && place.round === round.view.id && revision === round.view.revision;
    const hand = await reviewing.fetch(place, isWanted);
    if (!hand) return visit === visits && stay();
    switchTo(reviewing);
    reviewing.show(hand, place);
  } catch (problem) {
    stay();
    throw problem;
  }
}

const follow = () => followAddress().catch(report);
const actionKeys = { d: DRAW, " ": DRAW, ...Array.from({ length: DRAW + 1 }, (_, action) => action) };
const moves = Object.entries(actionKeys).map(([key, action]) => [key, () => mode.act(action)]);
const everywhere = { ...Object.fromEntries(moves), ...clicks({ g: "new", "?": "help" }) };

keepTheme();
dropStrayClicks();
setUpDialogs(round, () => {
  notePlace({ round: round.view.id }, { isNew: true });
  switchTo(playing);
  showBoard();
});
onKeys(() => (round.view ? { ...everywhere, ...mode.keys } : {}));
byId("reconnect").onclick = follow;
addEventListener("hashchange", follow);
follow();
