// The form for a new game, and the help.

import { byId } from "../board/dom.js";
import { listRounds } from "./earlier.js";

const form = byId("new-game").querySelector("form");
const field = (name) => form.elements.namedItem(name);

// A menu has the usual choices, and its last one, which has no value, brings out a field for any other.
const MENUS = { holes: "length", size: "named" };
const chosen = (name) => field(MENUS[name]).value || field(name).value;

function showChoices() {
  for (const [name, menu] of Object.entries(MENUS)) byId(`other-${name}`).hidden = Boolean(field(menu).value);
  byId("rules-words").textContent = field("rules").selectedOptions[0].dataset.words;
}

function fillIn(setup) {
  form.reset();
  field("rules").value = setup.rules;
  for (const [name, menu] of Object.entries(MENUS)) {
    const isUsual = [...field(menu).options].some((option) => option.value === `${setup[name]}`);
    field(menu).value = isUsual ? setup[name] : "";
    field(name).value = isUsual ? "" : setup[name];
  }
  byId("problem").textContent = "";
  showChoices();
}

function showProblem(problem) {
  byId("problem").textContent = problem.message || "The server has stopped.";
}

// `onDealt()` is called once the dialog has opened another round.
export function setUpDialogs(round, onDealt) {
  const replaceIfOnTable = async (id) => {
    if (id !== round.view.id) return;
    await round.open(round.setup);
    onDealt();
  };
  byId("new").onclick = () => {
    fillIn(round.view.setup);
    byId("new-game").showModal();
    listRounds(round.view.id, replaceIfOnTable, showProblem).catch(showProblem);
  };
  byId("help").onclick = () => {
    byId("rule").textContent = round.view.rule;
    byId("how-to").showModal();
  };
  for (const dialog of document.querySelectorAll("dialog")) {
    dialog.addEventListener("click", (event) => event.target.closest("a, [data-closes]") && dialog.close());
  }
  form.onchange = showChoices;
  form.onsubmit = async (event) => {
    event.preventDefault();
    const typed = Object.fromEntries(["deal", "board", "rules"].map((name) => [name, field(name).value]));
    try {
      await round.open({ ...round.setup, ...typed, holes: chosen("holes"), size: chosen("size") });
    } catch (problem) {
      return showProblem(problem);
    }
    byId("new-game").close();
    form.reset(); // a pasted board tells the stock's order
    onDealt();
  };
}
