// The list of kept rounds, to go back to or to delete.

import { byId, element, spokenAs } from "../board/dom.js";
import { linkTo } from "./place.js";
import { get, post } from "./server.js";

const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

// It asks once more, and a double click is no answer.
function deleteButton(name, remove) {
  const button = spokenAs(element("button", "", "Delete"), `Delete ${name}`);
  button.type = "button";
  button.onclick = (event) => {
    if (button.className && event.detail < 2) return remove();
    spokenAs(button, `Really delete ${name}?`).textContent = "Really?";
    button.className = "sure";
  };
  return button;
}

// `onDeleted(id)` is awaited once a round is gone, and `onProblem(problem)` hears if it is not.
export async function listRounds(current, onDeleted, onProblem) {
  const row = ({ id, name, movedAt }) => {
    const when = element("small", "", id === current ? "on the table" : WHEN.format(movedAt * 1000));
    const link = Object.assign(element("a", "", name, " ", when), { href: linkTo({ round: id }) });
    const remove = async () => {
      await post(`/rounds/${id}/delete`, {});
      await onDeleted(id);
      await listRounds(current, onDeleted, onProblem);
    };
    return element("li", "", link, deleteButton(name, () => remove().catch(onProblem)));
  };
  const rounds = await get("/rounds");
  byId("earlier").querySelector("ul").replaceChildren(...rounds.map(row));
  byId("earlier").hidden = !rounds.length;
}
