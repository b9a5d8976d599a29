// A card's face, such as "10♥", as a picture and as words. Suits are drawn, since fonts differ.

import { element, shape } from "./dom.js";

export const RANKS = "A 2 3 4 5 6 7 8 9 10 J Q K".split(" ");

const RANK_WORDS = { A: "Ace", J: "Jack", Q: "Queen", K: "King" };
const SUIT_WORDS = { "♣": "clubs", "♠": "spades", "♥": "hearts", "♦": "diamonds" };
const OUTLINES = {
  "♥": "M50 95C36 74 4 58 4 31 4 16 15 7 27 7c11 0 19 7 23 17C54 14 62 7 73 7c12 0 23 9 23 24 0 27-32 43-46 64z",
  "♦": "M50 2Q68 28 89 50 68 72 50 98 32 72 11 50 32 28 50 2z",
  "♠": "M50 2C62 24 94 38 94 61c0 21-28 28-40 9 1 13 5 21 13 27H33c8-6 12-14 13-27C34 89 6 82 6 61 6 38 38 24 50 2z",
  "♣": "M38 44a22 22 0 1 1 24 0 21 21 0 1 1-8 27c1 12 5 20 13 26H33c8-6 12-14 13-26a21 21 0 1 1-8-27z",
  K: "M45 2h10v9h9v9h-9v12l13 22 27-24-11 48H16L5 30l27 24 13-22V20h-9v-9h9zM16 84h68v11H16z",
  Q: "M20 80 8 42a7 7 0 1 1 6-3l17 22 1-33a7 7 0 1 1 6-1l12 30 12-30a7 7 0 1 1 6 1l1 33 17-22a7 7 0 1 1 6 3L80 80zM20 85h60v10H20z",
  J: "M50 4c11 7 23 10 36 10v34L50 27 14 48V14c13 0 25-3 36-10zM50 39l35 20C82 77 68 89 50 97 32 89 18 77 15 59z",
};

const rankAndSuit = (face) => face.match(/(\w+)(.*)/).slice(1);

const emblem = (name, className) =>
  shape("svg", { class: className, viewBox: "0 0 100 100" }, shape("path", { d: OUTLINES[name] }));

export const rankInWords = (rank) => RANK_WORDS[rank] ?? rank;

export function cardInWords(face) {
  const [rank, suit] = rankAndSuit(face);
  return rankInWords(rank) + (suit && ` of ${SUIT_WORDS[suit]}`);
}

// A board may be written without suits. Its cards show their rank in the middle too.
export function paintCard(card, face) {
  const [rank, suit] = rankAndSuit(face);
  const isCourt = rank in OUTLINES;
  const middle = isCourt || suit ? emblem(isCourt ? rank : suit, "") : rank;
  card.className = /[♥♦]/.test(suit) ? "card red" : "card";
  card.replaceChildren(
    element("span", "rank", rank),
    suit && emblem(suit, "suit"),
    element("span", isCourt ? "middle court" : "middle", middle),
  );
  return card;
}
