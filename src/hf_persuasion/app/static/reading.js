// Asks the server about the text on a screen. Only the latest question's reply is shown, and never in the editor.

import { ask } from "./server.js";
import { onSettingChange, ready, setting } from "./settings.js";
import { Answer, bringIntoView, oneTapOnly, showProblem } from "./view.js";

export class Reading extends Answer {
  constructor(screen, path, button, texts) {
    super(screen, () => ({ ...texts(), ...setting() }));
    [this.path, this.button, this.pending] = [path, button, null];
    button.onclick = (event) => oneTapOnly(event, this.ask({ reveal: true }));
    screen.addEventListener("edited", () => {
      showProblem(this.problem, null);
      this.refresh();
    });
    screen.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) button.click();
    });
    onSettingChange(() => this.askAgain());
  }

  // A problem counts as an answer, since the change may have mended it.
  askAgain() {
    this.refresh();
    if (this.answered !== null || this.pending || !this.problem.hidden) this.ask({ reveal: this.pending?.reveal });
  }

  drop() {
    this.#waitFor(null);
    this.clear();
  }

  async ask({ reveal = false } = {}) {
    const turn = { reveal };
    this.#waitFor(turn);
    let outcome;
    try {
      await ready();
      if (turn !== this.pending) return;
      const key = this.key;
      const reply = await ask(this.path, this.question());
      outcome = () => this.show(key, reply);
    } catch (problem) {
      outcome = () => this.clear(problem);
    }
    if (turn !== this.pending) return;
    this.#waitFor(null);
    outcome();
    // Someone who has gone on typing is left where they are.
    if (reveal && !this.isStale) bringIntoView(this.box);
  }

  #waitFor(turn) {
    [this.pending, this.button.ariaBusy] = [turn, turn && true];
  }
}
