// A text box with a way back from everything, which outlasts a reload.
// The browser's own undo would forget the text whenever the page sets it.

import { THIS_TAB, recall, remember } from "./memory.js";
import { $, announce } from "./view.js";

const PAUSE_MS = 1000;
const MOST_STEPS = 200;
const REMEMBERED_CHARACTERS = 300_000;

export class Editor {
  constructor(id) {
    const area = (this.area = document.getElementById(id));
    this.box = area.closest(".editor");
    [this.text, this.past] = [recall(id, ""), recall(`${id}.past`, [])];
    // What was typed before this script came is the newest text.
    const early = area.value;
    [this.future, this.typed] = [[], null];
    this.#show(this.text);
    if (early) this.set(early);

    area.addEventListener("beforeinput", (event) => {
      if (area.selectionStart !== area.selectionEnd) this.typed = null;
      const step = { historyUndo: "undo", historyRedo: "redo" }[event.inputType];
      if (step) event.preventDefault(), this[step]();
    });
    area.addEventListener("input", (event) => this.#onInput(event));
    this.box.addEventListener("keydown", (event) => this.onKey(event));
    $(".undo", this.box).onclick = () => this.undo();
    $(".redo", this.box).onclick = () => this.redo();
    $(".copy", this.box).onclick = (event) => this.#copy(event.target);
  }

  set(text) {
    if (text === this.text) return;
    this.#beginStep();
    this.#show(text);
  }

  undo() {
    this.#step(this.past, this.future);
  }

  redo() {
    this.#step(this.future, this.past);
  }

  onKey(event) {
    // On a keyboard with another alphabet, the key's place counts.
    const key = /^[a-z]$/i.test(event.key) ? event.key.toLowerCase() : event.code?.slice(3).toLowerCase();
    if (event.defaultPrevented || event.altKey || !(event.ctrlKey || event.metaKey) || !["z", "y"].includes(key)) return;
    event.preventDefault();
    key === "z" && !event.shiftKey ? this.undo() : this.redo();
  }

  // A run of typing, or of deleting, is one step.
  #onInput({ inputType, timeStamp }) {
    const goesOn = inputType === this.typed?.inputType && timeStamp - this.typed?.timeStamp < PAUSE_MS;
    if (!goesOn || !/Text$|^deleteContent/.test(inputType)) this.#beginStep();
    this.#show(this.area.value);
    this.typed = { inputType, timeStamp };
  }

  #beginStep() {
    this.past = [...this.past, this.text].slice(-MOST_STEPS);
    this.future = [];
  }

  #step(from, to) {
    if (!from.length) return;
    to.push(this.text);
    const [before, after] = [this.text, from.pop()];
    this.#show(after);
    let same = 0;
    while (same < Math.min(before.length, after.length) && before.at(-1 - same) === after.at(-1 - same)) same++;
    this.area.setSelectionRange(after.length - same, after.length - same);
  }

  #show(text) {
    if (this.area.value !== text) this.area.value = text;
    [this.text, this.typed] = [this.area.value, null];
    // Not `disabled`, which would drop the keyboard's focus.
    $(".undo", this.box).ariaDisabled = !this.past.length;
    $(".redo", this.box).ariaDisabled = !this.future.length;
    let room = REMEMBERED_CHARACTERS;
    const past = this.past.toReversed().filter((earlier) => (room -= earlier.length) >= 0);
    remember(this.area.id, text);
    // Only until the tab closes, so that emptying the box does erase a draft from a shared computer.
    remember(`${this.area.id}.past`, past.reverse(), THIS_TAB);
    this.box.dispatchEvent(new Event("edited", { bubbles: true }));
  }

  async #copy(button) {
    try {
      await navigator.clipboard.writeText(this.text);
    } catch {
      // A page without HTTPS has no clipboard.
      this.area.select();
      if (!document.execCommand("copy")) return announce("The text is selected, for you to copy.");
    }
    announce((button.textContent = "Copied"));
    setTimeout(() => (button.textContent = "Copy"), 1500);
  }
}
