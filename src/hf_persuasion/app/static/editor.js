// A text box with a way back from everything, which outlasts a reload.
// The browser's own undo would forget the text whenever the page sets it.

import { Kept, isOwn } from "./kept.js";
import { THIS_TAB, isStored, onOtherTabs, recall, remember } from "./memory.js";
import { choose, setting } from "./settings.js";
import { $, announce, showSelection } from "./view.js";

const PAUSE_MS = 1000;
const MOST_STEPS = 200;
const REMEMBERED_CHARACTERS = 300_000;
const BLANK = new RegExp($("main").dataset.blank, "g");

export const blanks = (text) => [...text.matchAll(BLANK)];

export class Editor {
  constructor(id) {
    const area = (this.area = document.getElementById(id));
    [this.box, this.kept] = [area.closest(".editor"), new Kept(id)];
    // Only until the tab closes, so that emptying the box does erase a draft from a shared computer.
    this.past = recall(`${id}.steps`, [this.kept.latest], THIS_TAB);
    // What was typed before this script came is the newest text.
    const early = area.value;
    [this.future, this.typed] = [[], null];
    this.#show(this.past.pop());
    if (early) this.replace({ text: early });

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
    onOtherTabs(id, () => this.#showOthers());
    addEventListener("beforeunload", (event) => !isStored(id) && this.kept.besides().length && event.preventDefault());
  }

  get text() {
    return this.now.text;
  }

  get holdsOwnWords() {
    return isOwn(this.now);
  }

  edit(text) {
    this.#beginStep(this.now);
    this.#change({ text }, true);
  }

  // Another text takes the box, with its setting if it has one. The user's own words wait below it.
  replace(entry) {
    if (entry.text !== this.text) this.#beginStep(this.#setAside());
    this.#change(entry, false);
  }

  undo() {
    this.#step(this.past, this.future);
  }

  redo() {
    this.#step(this.future, this.past);
  }

  select(start, length) {
    this.area.setSelectionRange(start, start + length);
    this.area.focus({ preventScroll: true });
    showSelection(this.area);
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
    if (!goesOn || !/Text$|^deleteContent/.test(inputType)) this.#beginStep(this.now);
    this.#change({ text: this.area.value }, true);
    this.typed = { inputType, timeStamp };
  }

  #beginStep(entry) {
    this.past = [...this.past, entry].slice(-MOST_STEPS);
    this.future = [];
  }

  #setAside() {
    const entry = { ...this.now, setting: setting().setting };
    if (isOwn(entry)) this.kept.put(entry);
    return entry;
  }

  #step(from, to) {
    if (!from.length) return;
    const [before, entry] = [this.text, from.pop()];
    const wasReplaced = "setting" in entry;
    to.push(wasReplaced ? this.#setAside() : this.now);
    this.#change(entry, !wasReplaced);
    const after = this.text;
    let same = 0;
    while (same < Math.min(before.length, after.length) && before.at(-1 - same) === after.at(-1 - same)) same++;
    this.area.setSelectionRange(after.length - same, after.length - same);
  }

  #change(entry, isEdit) {
    this.kept.put(entry, isEdit && this.holdsOwnWords ? this.text : null);
    this.#show(entry);
    if (entry.setting) choose(entry.setting, entry.source ? THIS_TAB : undefined);
    this.box.dispatchEvent(new CustomEvent("edited", { bubbles: true, detail: { isEdit } }));
  }

  #show({ text, source }) {
    if (this.area.value !== text) this.area.value = text;
    [this.now, this.typed] = [{ text: this.area.value, source }, null];
    // Not `disabled`, which would drop the keyboard's focus.
    $(".undo", this.box).ariaDisabled = !this.past.length;
    $(".redo", this.box).ariaDisabled = !this.future.length;
    $(".warning", this.box).hidden = true;
    let room = REMEMBERED_CHARACTERS;
    const past = this.past.toReversed().filter((earlier) => (room -= earlier.text.length) >= 0);
    remember(`${this.area.id}.steps`, [...past.reverse(), this.now], THIS_TAB);
    this.#showOthers();
  }

  #showOthers() {
    this.kept.hold(this.now);
    const items = this.kept.besides(this.text).map((entry) => {
      const item = $("template", this.box).content.cloneNode(true);
      const words = ($("q", item).textContent = entry.text.trim().slice(0, 120));
      $(".open", item).onclick = () => {
        this.replace(entry);
        this.area.focus();
      };
      $(".delete", item).onclick = () => {
        if (!confirm(`Delete this text for good?\n\n${words}`)) return;
        this.kept.delete(entry);
        this.#showOthers();
        this.area.focus();
      };
      return item;
    });
    $(".others ul", this.box).replaceChildren(...items);
    $(".others", this.box).hidden = !items.length;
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
    const [unfilled, warning] = [blanks(this.text), $(".warning", this.box)];
    if (!unfilled.length) return;
    warning.hidden = false;
    announce((warning.textContent = `Copied, but not ready to send: fill in ${unfilled.join(", ")} first.`));
  }
}
