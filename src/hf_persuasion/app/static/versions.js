// The screen for two versions, side by side.

import { draft } from "./draft.js";
import { Editor } from "./editor.js";
import { Reading } from "./reading.js";
import { $ } from "./view.js";

const editors = [new Editor("version-1"), new Editor("version-2")];
new Reading($("#versions"), "versions", $("#compare"), () => ({ texts: editors.map((editor) => editor.text) }));

$("#to-versions").onclick = () => {
  if (draft.text.trim()) editors.forEach((editor) => editor.set(draft.text));
  $("#tab-versions").click();
  editors[1].area.focus();
};
