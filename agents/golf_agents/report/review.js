// The offline review: menus that choose a hand for the analysis, and an address that holds the place.

import { Analysis } from "./board/analysis.js";
import { Board } from "./board/board.js";
import { byId, clamp } from "./board/dom.js";
import { onKeys } from "./board/keys.js";

const policies = JSON.parse(byId("policies").textContent);
const at = { policy: 0, hand: 0 };
const analysis = new Analysis(new Board(), () =>
  history.replaceState(null, "", `#${at.policy}/${at.hand}/${analysis.move}`));

function choose({ policy = at.policy, hand = 0, move = 0, remark = "" }) {
  at.policy = byId("policy").selectedIndex = clamp(policy, policies);
  const { hands, shown } = policies[at.policy];
  if (byId("hand").dataset.policy !== `${at.policy}`) {
    byId("hand").dataset.policy = at.policy;
    byId("hand").replaceChildren(...hands.map((each) => new Option(each.name)));
  }
  at.hand = byId("hand").selectedIndex = clamp(hand, hands);
  byId("shown").textContent = `${shown} ${remark}`;
  analysis.show(hands[at.hand], move);
}

// The deal stays, and so does the seed if the other policy has as many.
function changePolicy(policy) {
  const { deal, seed } = analysis.hand;
  const { hands } = policies[policy];
  const alike = hands.filter((hand) => hand.deal === deal);
  const hand = hands.indexOf(alike.find((each) => each.seed === seed) ?? alike[0]);
  choose({ policy, hand, remark: alike.length ? "" : "It did not play the last one, so this is another." });
}

function follow(link) {
  const [policy, hand, move] = link.slice(1).split("/").map(Number);
  choose({ policy, hand, move });
}

function jumpTo(link) {
  follow(link);
  byId("felt").focus({ preventScroll: true });
  scrollTo(0, 0);
}

byId("policy").replaceChildren(...policies.map((each) => new Option(each.name)));
byId("policy").onchange = (event) => changePolicy(event.target.selectedIndex);
byId("hand").onchange = (event) => choose({ hand: event.target.selectedIndex });
// A link to the place that the address holds already would raise no hashchange.
for (const link of document.querySelectorAll(".policies a")) {
  link.addEventListener("click", () => link.hash === location.hash && jumpTo(link.hash));
}
addEventListener("hashchange", () => jumpTo(location.hash));
onKeys(() => ({
  ...analysis.keys,
  n: () => choose({ hand: at.hand + 1 }),
  p: () => choose({ hand: at.hand - 1 }),
}));
follow(location.hash);
