// Moves one after another at a pace to follow, while a button offers to pause them.

const PACE_MILLISECONDS = 700;

export class Autoplay {
  #button;
  #label;
  #step;
  #run = null; // stands for this stretch of play, so that an earlier one does not wake up again

  // `step()` makes one move, and says whether another can follow.
  constructor(button, step) {
    this.#button = button;
    this.#label = button.textContent;
    this.#step = step;
  }

  get isOn() {
    return Boolean(this.#run);
  }

  async toggle() {
    if (this.#run) return this.pause();
    const run = (this.#run = {});
    this.#button.textContent = "Pause";
    while (run === this.#run && (await this.#step())) {
      await new Promise((resolve) => setTimeout(resolve, PACE_MILLISECONDS));
    }
    if (run === this.#run) this.pause();
  }

  pause() {
    this.#run = null;
    this.#button.textContent = this.#label;
  }
}
