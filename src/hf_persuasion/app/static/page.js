// Puts the screens together under their tabs.

import "./runs.js";
import "./versions.js";
import { THIS_TAB, recall, remember } from "./memory.js";
import { ready } from "./settings.js";
import { $, $$, showProblem } from "./view.js";

const tabs = $$("[role=tab]");
const complain = (problem) => showProblem($("#page-problem"), problem);

function open(tab) {
  const shown = tab.getAttribute("aria-controls").split(" ");
  for (const section of $$("main > section")) section.hidden = !shown.includes(section.id);
  for (const other of tabs) [other.ariaSelected, other.tabIndex] = [other === tab, other === tab ? 0 : -1];
  // A table gives its context in columns.
  $("#context").hidden = shown.includes("source");
  if (shown.includes("training")) $("#own-labels").open = true;
  remember("tab", tab.id, THIS_TAB);
}

for (const [index, tab] of tabs.entries()) {
  tab.onclick = () => open(tab);
  tab.onkeydown = ({ key }) => {
    const place = { ArrowLeft: index - 1, ArrowRight: (index + 1) % tabs.length, Home: 0, End: -1 }[key];
    if (place === undefined) return;
    open(tabs.at(place));
    tabs.at(place).focus();
  };
}
open(tabs.find((tab) => tab.id === recall("tab")) ?? tabs[0]);

const query = new URLSearchParams(location.search);
// The Hub passes its own theme to a Space.
document.documentElement.dataset.theme = query.get("__theme") ?? "";
// Where any Gradio app describes its API.
if (query.get("view") === "api") location.replace("#api");
ready().catch(complain);
