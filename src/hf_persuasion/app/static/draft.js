// The screen for one draft.

import { Editor, blanks } from "./editor.js";
import { Reading } from "./reading.js";
import { ask } from "./server.js";
import { $, $$, announce, bringIntoView, oneTapOnly, showProblem } from "./view.js";

const screen = $("#draft");
export const draft = new Editor("draft-text");
let genre = null;
const reading = new Reading(screen, "draft", $("#analyse"), () => ({ text: draft.text, genre }));
let accepting = false;

async function accept(button) {
  const edit = JSON.parse(button.dataset.edit);
  let [text, edited] = [];
  // The user may type while the server places the edit, and it must go into what they have then.
  while (text !== draft.text) edited = await ask("edit", { text: (text = draft.text), edit });
  if (edited === null) {
    announce((button.textContent = "No longer applies"));
    button.ariaDisabled = true;
    return;
  }
  const isTyping = document.activeElement === draft.area;
  const caret = draft.area.selectionEnd;
  draft.edit(edited);
  if (isTyping) {
    // A selected blank would be typed over. The caret keeps its place among the user's own words.
    const moved = edited.startsWith(text.slice(0, caret)) ? 0 : edited.length - text.length;
    draft.area.setSelectionRange(caret + moved, caret + moved);
  } else {
    const [blank] = blanks(edit.sentence);
    draft.select(edited.lastIndexOf(edit.sentence) + (blank?.index ?? edit.sentence.length), blank?.[0].length ?? 0);
  }
  await reading.ask();
}

reading.result.onclick = async (event) => {
  const { target } = event;
  if (!target.dataset.edit || accepting) return;
  [accepting, target.ariaBusy] = [true, true];
  // Safari gives a clicked button no focus.
  target.focus();
  await oneTapOnly(event, accept(target)).catch((problem) => {
    showProblem(reading.problem, problem);
    bringIntoView(reading.box);
  });
  [accepting, target.ariaBusy] = [false, null];
};

reading.result.onchange = ({ target }) => {
  genre = target.value || null;
  reading.ask();
};

// What one text was read as says nothing of another.
screen.addEventListener("edited", ({ detail }) => {
  if (detail.isEdit) return;
  genre = null;
  draft.text.trim() ? reading.askAgain() : reading.drop();
});

for (const example of $$(".examples button")) {
  example.onclick = (event) => {
    draft.replace({ ...example.dataset, source: "example" });
    oneTapOnly(event, reading.ask({ reveal: true }));
  };
}

// Undo works from wherever the last click left the focus.
document.addEventListener("keydown", (event) => {
  if (screen.offsetParent && !event.target.closest("#context")) draft.onKey(event);
});
