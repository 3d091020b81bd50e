// The screen for one draft.

import { Editor } from "./editor.js";
import { Reading } from "./reading.js";
import { post } from "./server.js";
import { choose, ready } from "./settings.js";
import { $, $$, announce, bringIntoView, showProblem } from "./view.js";

const screen = $("#draft");
export const draft = new Editor("draft-text");
let genre = null;
const reading = new Reading(screen, "draft", $("#analyse"), () => ({ text: draft.text, genre }));
let accepting = false;

async function accept(button) {
  const edit = JSON.parse(button.dataset.edit);
  let [text, edited] = [];
  // The user may type while the server places the edit, and it must go into what they have then.
  while (text !== draft.text) edited = await post("edit", { text: (text = draft.text), edit });
  if (edited.text === null) {
    announce((button.textContent = "No longer applies"));
    button.ariaDisabled = true;
    return;
  }
  const isTyping = document.activeElement === draft.area;
  const caret = draft.area.selectionEnd;
  draft.set(edited.text);
  const place = edited.text.lastIndexOf(edit.sentence);
  const start = place + (edited.blank ? edit.sentence.indexOf(edited.blank) : edit.sentence.length);
  if (isTyping) {
    // A selected blank would be typed over. The caret keeps its place among the user's own words.
    const moved = edited.text.startsWith(text.slice(0, caret)) ? 0 : edited.text.length - text.length;
    draft.area.setSelectionRange(caret + moved, caret + moved);
  } else {
    draft.area.setSelectionRange(start, start + (edited.blank?.length ?? 0));
    draft.area.focus({ preventScroll: true });
    bringIntoView(draft.box);
  }
  reading.ask();
}

reading.result.onclick = async ({ target }) => {
  if (!target.dataset.edit || accepting) return;
  accepting = true;
  // Safari gives a clicked button no focus.
  target.focus();
  await accept(target).catch((problem) => {
    showProblem(reading.problem, problem);
    bringIntoView(reading.box);
  });
  accepting = false;
};

reading.result.onchange = ({ target }) => {
  genre = target.value || null;
  reading.ask();
};

for (const example of $$(".examples button")) {
  example.onclick = async () => {
    draft.set(example.dataset.text);
    genre = null;
    await ready().then(() => choose(example.dataset.setting), () => {});
    reading.ask({ reveal: true });
  };
}

// Undo works from wherever the last click left the focus.
document.addEventListener("keydown", (event) => {
  if (!screen.hidden && !event.target.closest("#context")) draft.onKey(event);
});
