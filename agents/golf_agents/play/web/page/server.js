// Requests. Each gives the server's answer, or throws a `Problem` in words for the player.

import { byId } from "../board/dom.js";

export const GONE = 404;
export const BEHIND = 409;
const TOO_LARGE = 413;

export class Problem extends Error {
  // A move that the game refuses has no status, and a server that has stopped has no message.
  constructor(message, status) {
    super(message);
    this.status = status;
  }

  get isRefusal() {
    return Boolean(this.message) && !this.status;
  }
}

async function request(path, options) {
  let response, text;
  try {
    response = await fetch(path, options);
    text = await response.text();
  } catch {
    byId("stopped").hidden = false;
    throw new Problem("");
  }
  byId("stopped").hidden = true;
  if (response.status === TOO_LARGE) throw new Problem("That is too long for a board.", TOO_LARGE);
  if (!response.ok) throw new Problem(text, response.status);
  const answer = JSON.parse(text);
  if (answer.refused) throw new Problem(answer.refused);
  return answer;
}

export const get = (path, query = {}) => request(`${path}?${new URLSearchParams(query)}`);

export const post = (path, body) =>
  request(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });
