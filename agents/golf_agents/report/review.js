// Draws the frames that review_page.py prepares. Text goes in as text nodes, and never as markup.
"use strict";

const DRAW = 7;
const RANKS = "A 2 3 4 5 6 7 8 9 10 J Q K".split(" ");
const SYMBOLS = { inaccuracy: "?!", mistake: "?", blunder: "??" };
const byId = (id) => document.getElementById(id);
const policies = JSON.parse(byId("policies").textContent);
const at = { policy: -1, hand: -1, move: 0 };
const hands = () => policies[at.policy].hands;
const frames = () => hands()[at.hand].frames;
const clamp = (index, list) => Math.max(0, Math.min(Math.trunc(index) || 0, list.length - 1));

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function shape(tag, attributes, text = "") {
  const made = document.createElementNS(byId("graph").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.textContent = text;
  return made;
}

function card(face) {
  const [, rank, suit] = face.match(/(\w+)(.*)/);
  const colour = /[♥♦]/.test(suit) ? "card red" : "card";
  const made = element("div", colour, element("span", "", rank), element("span", "", suit));
  made.dataset.pip = suit || rank;
  return made;
}

// A pile's cards and, if its action is legal, that action's value.
function pile(cards, action, frame) {
  if (!cards.length) return [element("div", "card empty")];
  const option = frame.options?.find(([each]) => each === action);
  if (!option) return cards;
  const [, value, loss] = option;
  const played = action === frame.played;
  const marks = [!loss && "best", played && "played", played && frame.mark].filter(Boolean);
  const label = played ? (loss ? "played" : "played ✓") : loss ? `loses ${loss}` : "best";
  const chip = element("div", "value", value, element("small", "", label));
  for (const each of [cards.at(-1), chip]) each.classList.add(...marks);
  return [...cards, chip];
}

function drawTable(frame) {
  const columns = hands()[at.hand].columns.map((faces, index) => {
    const cards = faces.slice(0, frame.heights[index]).map(card);
    return element("div", "column", element("div", "index", index), ...pile(cards, index, frame));
  });
  byId("columns").replaceChildren(...columns);
  const back = frame.stock ? [element("div", "card back", frame.stock)] : [];
  byId("stock").replaceChildren(...pile(back, DRAW, frame));
  byId("waste").replaceChildren(card(frame.waste), element("div", "caption", "waste"));
  const counts = [...frame.unseen].map((count, rank) =>
    element("span", count === "0" ? "none" : "", RANKS[rank], element("b", "", count)));
  byId("unseen").replaceChildren(...counts, element("div", "caption", "unseen cards, by rank"));
}

const GRAPH = { left: 44, right: 8, top: 10, bottom: 10 };
const moveWidth = () =>
  (byId("graph").clientWidth - GRAPH.left - GRAPH.right) / Math.max(1, frames().length - 1);

function drawGraph() {
  const all = frames();
  const byValue = [...all].sort((one, other) => one.expected - other.expected);
  const [lowest, highest] = [byValue[0], byValue.at(-1)];
  const floor = byId("graph").clientHeight - GRAPH.bottom;
  const scale = (floor - GRAPH.top) / (highest.expected - lowest.expected || 1);
  const x = (move) => GRAPH.left + move * moveWidth();
  const y = (frame) => floor - (frame.expected - lowest.expected) * scale;
  const end = x(all.length - 1);
  const across = (frame, kind) => shape("line", { class: kind, x1: x(0), x2: end, y1: y(frame), y2: y(frame) });
  const label = (frame, text) => shape("text", { x: x(0) - 8, y: y(frame) + 4, "text-anchor": "end" }, text);
  const points = all.map((frame, move) => `${x(move)},${y(frame)}`).join(" ");
  const levels = [lowest, highest].filter((frame) => Math.abs(y(frame) - y(all[0])) > 11);
  byId("graph").replaceChildren(
    ...levels.flatMap((frame) => [across(frame, "level"), label(frame, frame.expectedText)]),
    across(all[0], "par"),
    label(all[0], "par"),
    shape("polygon", { class: "area", points: `${x(0)},${floor} ${points} ${end},${floor}` }),
    shape("polyline", { class: "curve", points }),
    shape("line", { class: "cursor", x1: x(at.move), x2: x(at.move), y1: 0, y2: floor + GRAPH.bottom }),
    ...all.flatMap((frame, move) => !frame.mark ? [] : [
      shape("line", { class: `slip ${frame.mark}`, x1: x(move), y1: y(frame), x2: x(move + 1), y2: y(all[move + 1]) }),
      shape("circle", { class: frame.mark, cx: x(move), cy: y(frame), r: 4.5 }),
    ]),
    shape("circle", { class: all[at.move].mark ?? "", cx: x(at.move), cy: y(all[at.move]), r: 6 }),
  );
}

const moveText = (frame) => `${frame.move} ${SYMBOLS[frame.mark] ?? ""}`;

function drawHand() {
  const terms = hands()[at.hand].split.map(([name, figure]) =>
    element("span", "", element("b", "", figure), element("small", "", name)));
  byId("split").replaceChildren(...terms);
  byId("moves").replaceChildren(...frames().slice(0, -1).map((frame, move) => {
    const button = element(
      "button", frame.mark, element("small", "", move + 1), moveText(frame), element("b", "", frame.loss));
    button.onclick = () => go({ move });
    return element("li", "", button);
  }));
}

function drawMove() {
  const frame = frames()[at.move];
  const title = frame.move ? `${at.move + 1}. ${moveText(frame)} ${frame.mark}` : "The end";
  drawTable(frame);
  drawGraph();
  byId("expected").textContent = frame.expectedText;
  byId("verdict").className = frame.mark ?? "";
  byId("verdict").replaceChildren(element("b", "", title), element("span", "", frame.verdict));
  byId("first").disabled = byId("back").disabled = at.move === 0;
  byId("last").disabled = byId("forward").disabled = !frame.move;
  byId("mistake").disabled = !frames().some((each) => each.mark);
  const list = byId("moves");
  list.querySelectorAll("button").forEach((button, move) => {
    button.setAttribute("aria-current", move === at.move);
    if (move === at.move) list.scrollTop = button.offsetTop - (list.clientHeight - button.offsetHeight) / 2;
  });
}

function go({ policy = at.policy, hand = at.hand, move = 0 }) {
  const before = { ...at };
  at.policy = byId("policy").selectedIndex = clamp(policy, policies);
  if (at.policy !== before.policy) {
    byId("hand").replaceChildren(...hands().map((each) => new Option(each.name)));
  }
  at.hand = byId("hand").selectedIndex = clamp(hand, hands());
  at.move = clamp(move, frames());
  if (at.policy !== before.policy || at.hand !== before.hand) drawHand();
  drawMove();
  history.replaceState(null, "", `#${at.policy}/${at.hand}/${at.move}`);
}

// After the hand's last mistake comes its first again.
function nextMistake() {
  const mistakes = frames().flatMap((frame, move) => (frame.mark ? [move] : []));
  go({ move: mistakes.find((move) => move > at.move) ?? mistakes[0] ?? at.move });
}

function followLink() {
  const [policy, hand = 0, move = 0] = location.hash.slice(1).split("/").map(Number);
  go({ policy, hand, move });
}

const steps = {
  first: () => go({ move: 0 }),
  back: () => go({ move: at.move - 1 }),
  forward: () => go({ move: at.move + 1 }),
  last: () => go({ move: frames().length - 1 }),
  mistake: nextMistake,
};
const keys = {
  home: steps.first,
  arrowleft: steps.back,
  arrowright: steps.forward,
  end: steps.last,
  m: nextMistake,
  n: () => go({ hand: at.hand + 1 }),
  p: () => go({ hand: at.hand - 1 }),
};
for (const [id, step] of Object.entries(steps)) byId(id).onclick = step;
for (const id of ["policy", "hand"]) byId(id).onchange = (event) => go({ [id]: event.target.selectedIndex });
byId("graph").onclick = (event) => {
  const offset = event.clientX - byId("graph").getBoundingClientRect().left - GRAPH.left;
  go({ move: Math.round(offset / moveWidth()) });
};
addEventListener("keydown", (event) => {
  const step = keys[event.key.toLowerCase()];
  if (!step || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  step();
});
addEventListener("hashchange", () => {
  followLink();
  scrollTo(0, 0);
});
addEventListener("resize", drawGraph);

byId("policy").replaceChildren(...policies.map((each) => new Option(each.name)));
followLink();
