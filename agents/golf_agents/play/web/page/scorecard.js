// Par and both players' strokes, hole by hole. As in golf, a score under par is circled.

import { byId, element, spokenAs } from "../board/dom.js";
import { goTo } from "./place.js";

const MOST_WIDE_COLUMNS = 4;
const HOLES_IN_A_ROW = 9;

let drawn = "";

const heading = (scope, text) => Object.assign(element("th", "", text), { scope });

// A total is of the holes that you have finished, and waits until each of those has its figure.
function total(scorecard, key) {
  const figures = scorecard.filter((hole) => "you" in hole).map((hole) => hole[key]);
  return figures.length && !figures.includes(null) ? figures.reduce((sum, each) => sum + each) : null;
}

function score(view, by, number) {
  const hole = view.scorecard[number];
  if (!hole || !("you" in hole)) return "";
  if (hole[by] === null) return view.busy ? "…" : "–";
  const help = by === "you" && hole.help;
  const isUnderPar = hole.par !== null && hole[by] < hole.par - 0.005;
  const button = element("button", isUnderPar ? "under-par" : "", hole[by], help ? "*" : "");
  button.title = [`${hole[by]} on ${hole.name}`, isUnderPar && "under par", help].filter(Boolean).join(", ");
  button.onclick = () => goTo({ round: view.id, hole: number, by });
  return spokenAs(button, `${button.title}: review it`);
}

// Up to nine holes. The round's last nine also has the totals.
function part(view, first) {
  const { scorecard, setup } = view;
  const numbers = Array.from({ length: Math.min(setup.holes, HOLES_IN_A_ROW) }, (_, index) => first + index);
  const isCourse = setup.holes > 1;
  const isLast = first + HOLES_IN_A_ROW >= setup.holes;
  const row = (className, name, cell, sum) =>
    element("tr", className, heading("row", name), ...numbers.map((number) => element("td", "", cell(number))),
      isCourse ? element("td", "total", isLast ? sum ?? "" : "") : "");
  const hole = (number) =>
    Object.assign(heading("col", number < setup.holes ? number + 1 : ""), { ariaCurrent: number === view.hole ? "step" : null });
  const par = (value) => value?.toFixed(isCourse ? 1 : 2) ?? "";
  const isLong = setup.holes > MOST_WIDE_COLUMNS;
  const opponent = isLong ? Object.assign(element("abbr", "", "Opp."), { title: setup.opponent }) : setup.opponent;
  return element("table", isLong ? "long" : "",
    element("thead", "", element("tr", "", heading("col", "Hole"), ...numbers.map(hole),
      isCourse ? heading("col", isLast ? "All" : "") : "")),
    element("tbody", "",
      row("par", "Par", (number) => par(scorecard[number]?.par), par(total(scorecard, "par"))),
      row("", "You", (number) => score(view, "you", number), total(scorecard, "you")),
      row("", opponent, (number) => score(view, "opponent", number), total(scorecard, "opponent"))));
}

export function showScorecard(view) {
  const { id, scorecard, setup, busy, absent, rivalFailure } = view;
  const content = JSON.stringify([id, scorecard, setup, busy, rivalFailure]);
  if (content === drawn) return; // or a button would lose the focus
  drawn = content;

  const parts = Math.ceil(setup.holes / HOLES_IN_A_ROW);
  byId("scores").replaceChildren(...Array.from({ length: parts }, (_, index) => part(view, index * HOLES_IN_A_ROW)));
  const hasScores = scorecard.some((hole) => Number.isInteger(hole.opponent));
  byId("its-download").hidden = absent.includes(setup.opponent) ? !hasScores : Boolean(rivalFailure);
  byId("downloads").hidden = total(scorecard, "you") === null;
  byId("helped").hidden = !scorecard.some((hole) => hole.help);
  byId("your-records").href = `/rounds/${id}/records?by=you`;
  byId("its-records").href = `/rounds/${id}/records?by=opponent`;
}

// Who is ahead: on this hole, and at the end of a course on all of them.
export function standing({ scorecard, setup, result }) {
  if (result.rival.strokes === null) return result.rival.failure || `${setup.opponent} is still playing.`;
  const [yours, its] = [total(scorecard, "you"), total(scorecard, "opponent")];
  const onHole = `${setup.opponent} took ${result.rival.strokes}.`;
  if (!result.isLast || its === null) return onHole;
  const verdict = yours === its ? "A tie" : yours < its ? "You win" : "It wins";
  return `${onHole} ${verdict}${setup.holes > 1 ? ` over ${setup.holes} holes, ${yours} to ${its}` : ""}.`;
}
