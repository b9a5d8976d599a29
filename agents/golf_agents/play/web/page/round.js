// The round on the server, and the last view of it. The page keeps no game of its own.

import { say } from "./remarks.js";
import { BEHIND, GONE, Problem, get, post } from "./server.js";

export const POLL_MILLISECONDS = 300;

export class Round {
  view;
  #onView;
  #queue = Promise.resolve();
  #setbacks = 0;
  #poll;
  #otherTabs = new BroadcastChannel("golf");

  // `onView(view, before)` is called with each new view.
  constructor(onView) {
    this.#onView = onView;
    this.#otherTabs.onmessage = ({ data: id }) => id === this.view?.id && this.refresh();
    addEventListener("focus", () => this.view && this.refresh());
  }

  get path() {
    return `/rounds/${this.view.id}`;
  }

  open(setup) {
    return this.#inTurn(async () => this.#adopt(await post("/rounds", setup)));
  }

  join(id) {
    return this.#inTurn(async () => this.#adopt(await get(`/rounds/${encodeURIComponent(id)}`)));
  }

  refresh() {
    return this.#inTurn(async () => this.#adopt(await get(this.path))).catch(report);
  }

  // Quick keys wait their turn. Those that were meant for a position that is no more are dropped.
  command(name, body = {}) {
    const setbacks = this.#setbacks;
    return this.#inTurn(() => setbacks === this.#setbacks && this.#send(name, { ...body, revision: this.view.revision }));
  }

  change(name, body = {}) {
    return this.#inTurn(() => this.#send(name, body));
  }

  // For a command that waits on a policy. The player can go on meanwhile.
  async consult(name) {
    await this.#queue;
    await this.#send(name, { revision: this.view.revision });
  }

  #inTurn(work) {
    const done = this.#queue.then(work);
    this.#queue = done.catch(() => {});
    return done;
  }

  async #send(name, body) {
    const { id } = this.view;
    try {
      const view = await post(`${this.path}/${name}`, body);
      if (id === this.view.id) this.#adopt(view);
      this.#otherTabs.postMessage(id);
    } catch (problem) {
      if (problem.status === BEHIND && id === this.view.id) {
        this.#setbacks += 1;
        this.#adopt(await get(this.path));
      }
      throw problem;
    }
  }

  #adopt(view) {
    const before = this.view;
    if (view.id === before?.id && view.revision < before.revision) return;
    this.view = view;
    clearTimeout(this.#poll);
    if (view.busy) this.#poll = setTimeout(() => this.refresh(), POLL_MILLISECONDS);
    this.#onView(view, before);
  }
}

export function report(problem) {
  if (!(problem instanceof Problem)) throw problem;
  say(problem.message + (problem.status === GONE ? " Start a new game." : ""), "refused");
}
