// Asks the server about the text on a screen. Only the latest question's reply is shown, and never in the editor.

import { post } from "./server.js";
import { onSettingChange, ready, setting } from "./settings.js";
import { Answer, bringIntoView } from "./view.js";

export class Reading extends Answer {
  constructor(screen, path, button, texts) {
    super(screen, () => ({ ...texts(), ...setting() }));
    [this.path, this.button, this.pending] = [path, button, null];
    button.onclick = () => this.ask({ reveal: true });
    screen.addEventListener("edited", () => this.refresh());
    screen.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) button.click();
    });
    onSettingChange(() => {
      this.refresh();
      if (this.answered !== null || this.pending) this.ask();
    });
  }

  async ask({ reveal = false } = {}) {
    const turn = (this.pending = {});
    this.button.setAttribute("aria-busy", "true");
    let outcome;
    try {
      await ready();
      const key = this.key;
      const reply = await post(this.path, this.question());
      outcome = () => this.show(key, reply);
    } catch (problem) {
      outcome = () => this.clear(problem);
    }
    if (turn !== this.pending) return;
    this.pending = null;
    this.button.removeAttribute("aria-busy");
    outcome();
    // Someone who has gone on typing is left where they are.
    if (reveal && !this.isStale) bringIntoView(this.box);
  }
}
