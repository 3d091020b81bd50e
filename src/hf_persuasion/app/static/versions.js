// The screen for two versions, side by side.

import { draft } from "./draft.js";
import { Editor } from "./editor.js";
import { Reading } from "./reading.js";
import { $ } from "./view.js";

const editors = [new Editor("version-1"), new Editor("version-2")];
new Reading($("#versions"), "versions", $("#compare"), () => ({ texts: editors.map((editor) => editor.text) }));

const notCopied = $("#not-copied");

function startFromDraft(chosen) {
  if (draft.text.trim()) chosen.forEach((editor) => editor.replace({ text: draft.text, source: "copy" }));
  notCopied.hidden = !draft.text.trim() || editors.every((editor) => editor.text === draft.text);
  editors[1].area.focus();
}

$("#to-versions").onclick = () => {
  $("#tab-versions").click();
  startFromDraft(editors.filter((editor) => !editor.holdsOwnWords));
};
$("button", notCopied).onclick = () => startFromDraft(editors);
$("#compare").addEventListener("click", () => (notCopied.hidden = true));
