// What the browser remembers. A tab has its own copy, and a new tab starts from the latest.
// Storage may be full or forbidden, and the page then works without it.

export const EVERY_TAB = ["localStorage"];
export const THIS_TAB = ["sessionStorage"];
const BOTH = [...THIS_TAB, ...EVERY_TAB];

export function recall(key, fallback, stores = BOTH) {
  for (const store of stores) {
    try {
      const value = JSON.parse(window[store].getItem(`persuasion.${key}`));
      if (value !== null) return value;
    } catch {}
  }
  return fallback;
}

export function remember(key, value, stores = BOTH) {
  for (const store of stores) {
    try {
      window[store].setItem(`persuasion.${key}`, JSON.stringify(value));
    } catch {}
  }
}
