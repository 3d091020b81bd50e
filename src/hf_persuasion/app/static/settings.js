// The model that every screen uses, with its context fields and its legend.

import { EVERY_TAB, THIS_TAB, recall, remember } from "./memory.js";
import { ask } from "./server.js";
import { $, $$, showProblem } from "./view.js";

const [choices, context] = [$("#settings"), $("#context")];
const TYPING_MS = 500;
const listeners = [];
let [known, current, loading, typing] = [[], null, null, null];

export const onSettingChange = (listener) => listeners.push(listener);
const changed = () => listeners.forEach((listener) => listener());

export function setting() {
  const values = [...new FormData(context)].map(([name, value]) => [name, value || null]);
  return { setting: current, context: Object.fromEntries(values) };
}

// A setting that the user did not pick, such as an example's, is not one for a new tab to start with.
export function choose(wanted, stores) {
  remember("setting", wanted, stores);
  if (!known.length) return;
  const chosen = known.find((own) => own.setting === wanted) ?? known[0];
  $$("input", choices).forEach((input) => (input.checked = input.value === chosen.setting));
  if (chosen.setting === current) return;
  current = chosen.setting;
  context.innerHTML = chosen.context.trim();
  const values = recall(`context.${current}`, {});
  for (const field of context.elements) field.value = values[field.name] ?? "";
  $$(".legend").forEach((legend) => (legend.innerHTML = chosen.legend));
  changed();
}

export async function load() {
  known = await ask("settings", recall("trained", [], EVERY_TAB));
  choices.innerHTML = known.map((own) => own.choice).join("");
  showProblem($("#page-problem"), null);
  choose(recall("setting", null), THIS_TAB);
}

// If the first try fails, the next use tries again.
export function ready() {
  loading ??= load().catch((problem) => {
    loading = null;
    throw problem;
  });
  return loading;
}

choices.onchange = (event) => choose(event.target.value);
context.onsubmit = (event) => event.preventDefault();
context.oninput = () => {
  remember(`context.${current}`, setting().context);
  // Half of a value, such as "$1,", is no mistake.
  clearTimeout(typing);
  typing = setTimeout(changed, TYPING_MS);
};
