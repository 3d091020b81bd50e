// The texts that one box has held in any tab, newest first. Only an edit of a text, or deleting it, takes it away.
//
// A text is {text, setting, source}. Its source is "example" or "copy" until the user changes it, and only a text
// without one is the user's own.

import { EVERY_TAB, recall, remember } from "./memory.js";

export const isOwn = ({ text, source }) => !source && text.trim() !== "";

export class Kept {
  constructor(key) {
    this.key = key;
  }

  get all() {
    // Earlier releases stored one string.
    return [recall(this.key, [], EVERY_TAB)].flat().map((own) => (typeof own === "string" ? { text: own } : own));
  }

  get latest() {
    return this.all.find(({ source }) => source !== "example") ?? { text: "" };
  }

  besides(...texts) {
    return this.all.filter((own) => isOwn(own) && !texts.includes(own.text));
  }

  // `edited` is the text that this one was made from, if any.
  put(entry, edited = null) {
    const others = this.besides(edited, entry.source ? null : entry.text);
    remember(this.key, [entry, ...others], EVERY_TAB);
  }

  // For a text that another tab has edited while this one still shows it.
  hold(entry) {
    if (!isOwn(entry) || this.all.some(({ text }) => text === entry.text)) return;
    remember(this.key, [...this.all, entry], EVERY_TAB);
  }

  delete(entry) {
    remember(this.key, this.all.filter(({ text }) => text !== entry.text), EVERY_TAB);
  }
}
