// What the browser remembers. A tab has its own copy, and a new tab starts from the latest.
// Storage may be full or forbidden. The page then holds the values for as long as it is open, and says so.

import { $ } from "./view.js";

export const EVERY_TAB = ["localStorage"];
export const THIS_TAB = ["sessionStorage"];
const BOTH = [...THIS_TAB, ...EVERY_TAB];
const refused = { localStorage: new Map(), sessionStorage: new Map() };

export const isStored = (key) => !refused.localStorage.has(key);

export function recall(key, fallback, stores = BOTH) {
  for (const store of stores) {
    try {
      const value = refused[store].get(key) ?? JSON.parse(window[store].getItem(`persuasion.${key}`));
      if (value !== null) return value;
    } catch {}
  }
  return fallback;
}

export function remember(key, value, stores = BOTH) {
  for (const store of stores) {
    try {
      window[store].setItem(`persuasion.${key}`, JSON.stringify(value));
      refused[store].delete(key);
    } catch {
      refused[store].set(key, value);
    }
  }
  $("#not-stored").hidden = !refused.localStorage.size;
}

export function onOtherTabs(key, listener) {
  addEventListener("storage", (event) => event.key === `persuasion.${key}` && listener());
}

// So that the warning comes before the first word is typed.
remember("opened", true, EVERY_TAB);
