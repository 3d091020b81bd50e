// The list of the user's own models.

import { ask, discard } from "./server.js";
import { choose, load, ready } from "./settings.js";
import { $, showProblem } from "./view.js";

const box = $("#own-models");
const complain = (problem) => showProblem($("#page-problem"), problem);

async function list() {
  box.hidden = !($("ul", box).innerHTML = await ask("models", {}));
}

// After a model has come or gone. The `wanted` one becomes the setting.
export async function showModels(wanted) {
  await Promise.all([load(), list()]);
  if (wanted) choose(wanted);
}

if (box) {
  box.onclick = ({ target: { dataset } }) => {
    if (!dataset.remove || !confirm(`Delete the model “${dataset.name}” from this machine?`)) return;
    $("#tab-training").focus({ preventScroll: true });
    discard(`models/${dataset.remove}`).then(() => showModels()).catch(complain);
  };
  ready().then(list).catch(complain);
}
