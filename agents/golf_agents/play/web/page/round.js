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

  // For another round like this one.
  get setup() {
    const { setup, absent } = this.view;
    return { ...setup, opponent: absent.includes(setup.opponent) ? "" : setup.opponent };
  }

  // A key may follow a choice in a menu before the server has answered that.
  async settledSetup() {
    await this.#queue;
    return this.view.setup;
  }

  open(setup) {
    return this.#inTurn(async () => this.#adopt(await post("/rounds", setup)));
  }

  // To the next hole or round, if the hand is over by its turn. It says whether the round is new.
  next() {
    return this.#inTurn(async () => {
      const { result } = this.view;
      if (result?.isLast) this.#adopt(await post("/rounds", this.setup));
      else if (result) await this.#play("advance");
      return result?.isLast;
    });
  }

  join(id) {
    return this.#inTurn(async () => this.#take(await get(`/rounds/${encodeURIComponent(id)}`)));
  }

  refresh() {
    return this.#inTurn(async () => this.#adopt(await get(this.path))).catch(report);
  }

  // Quick keys wait their turn. Those that were meant for a position that is no more are dropped.
  command(name, body = {}) {
    const setbacks = this.#setbacks;
    return this.#inTurn(() => setbacks === this.#setbacks && this.#play(name, body));
  }

  change(name, body = {}) {
    return this.#inTurn(() => this.#send(name, body));
  }

  // For a command that waits on a policy. The player can go on meanwhile, so it says whether the
  // position is still the one that was asked about.
  async consult(name) {
    await this.#queue;
    const { id, revision, result } = this.view;
    if (result) return false;
    try {
      await this.#send(name, { revision });
    } catch (problem) {
      if (problem.status !== BEHIND) throw problem;
      await this.refresh();
    }
    await this.#queue;
    return id === this.view.id && revision === this.view.revision;
  }

  #inTurn(work) {
    const done = this.#queue.then(work);
    this.#queue = done.catch(() => {});
    return done;
  }

  async #play(name, body) {
    try {
      await this.#send(name, { ...body, revision: this.view.revision });
    } catch (problem) {
      if (problem.status === BEHIND) {
        this.#setbacks += 1;
        this.#take(await get(this.path));
      }
      throw problem;
    }
  }

  async #send(name, body) {
    const { id } = this.view;
    const view = await post(`${this.path}/${name}`, body);
    if (id === this.view.id) this.#adopt(view);
    this.#otherTabs.postMessage(id);
  }

  // A slow answer may arrive after a later one.
  #adopt(view) {
    if (view.id !== this.view?.id || view.revision >= this.view.revision) this.#take(view);
  }

  #take(view) {
    const before = this.view;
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
