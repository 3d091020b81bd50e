// The table, the choices of how to read it, and the user's own labels. Two screens share them.

import { post } from "./server.js";
import { Upload, withUploads } from "./uploads.js";
import { $, $$, announce, fill, showProblem } from "./view.js";

const [form, problemBox, picker] = [$("#choices"), $("#table-problem"), $("#table-file")];
// After a change to one of these the columns are other columns, so they are guessed anew.
const LAYOUT = ["sheet", "header_row", "encoding", "separator", "txt"];
const listeners = [];
let [latest, changes] = [Promise.resolve(), 0];

export const files = { table: null, labels: [], codebook: [] };
export const onSourceChange = (listener) => listeners.push(listener);
// Our guesses fill the form too, so only the user's changes count.
export const version = () => changes;

export function answers(...forms) {
  const found = {};
  for (const [name, value] of forms.flatMap((own) => [...new FormData(own)])) (found[name] ??= []).push(value);
  return found;
}

export const chosen = () => answers(form, $("#table .tasks"));

export async function settled() {
  for (let seen; seen !== latest; ) await (seen = latest);
}

function changed() {
  changes++;
  listeners.forEach((listener) => listener());
}

const clearParts = () => $$("[data-part]").forEach((part) => fill(part, ""));

function look(keep = null) {
  const { table } = files;
  const asked = Object.fromEntries(Object.entries(chosen()).filter(([name]) => keep?.includes(name) ?? true));
  form.ariaBusy = true;
  const turn = (latest = withUploads(async () => post("table", { table: await table.token(), form: asked }))
    .catch((problem) => ({ problem }))
    .then(({ parts, problem }) => {
      if (turn !== latest) return;
      form.ariaBusy = false;
      form.hidden = !parts && !table.sent;
      $("#table-hint").textContent = "Click to choose another, or drop one here.";
      for (const [name, html] of Object.entries(parts ?? {})) fill($(`[data-part=${name}]`), html);
      showProblem(problemBox, problem);
      if (keep && !problem) announce(`${table.name} is read. Check the columns below.`);
    }));
}

picker.onchange = () => {
  if (!picker.files.length) return;
  files.table?.release();
  files.table = new Upload(picker.files[0]);
  // Emptied, so that the same file can be chosen again once it is mended.
  picker.value = "";
  $("#table-name").textContent = files.table.name;
  $("#table-hint").textContent = "Uploading…";
  picker.parentElement.classList.add("filled");
  form.reset();
  form.hidden = true;
  showProblem(problemBox, null);
  clearParts();
  changed();
  look([]);
};

function listFiles(name) {
  const buttons = files[name].map((own) => {
    const button = Object.assign(document.createElement("button"), { type: "button", className: "chip" });
    [button.textContent, button.ariaLabel] = [`${own.name} ×`, `Remove ${own.name}`];
    button.onclick = () => {
      $(`#${name}`).focus();
      setFiles(name, files[name].filter((other) => other !== own));
    };
    return button;
  });
  $(`#field-${name} .chosen`).replaceChildren(...buttons);
}

function setFiles(name, kept) {
  files[name].filter((own) => !kept.includes(own)).forEach((own) => own.release());
  files[name] = kept;
  listFiles(name);
  changed();
}

// Coders often send a sheet back under the name that they got it with.
function withFile(uploads, file) {
  const named = (name) => uploads.find((own) => own.name === name);
  const question = `Replace the earlier ${file.name}? Cancel keeps both, as the sheets of two coders.`;
  if (named(file.name) && confirm(question)) uploads = uploads.filter((own) => own.name !== file.name);
  let name = file.name;
  for (let number = 2; named(name); number++) name = file.name.replace(/(\.\w*)?$/, ` (${number})$1`);
  return [...uploads, new Upload(file, name)];
}

function onChange({ target }) {
  if (target.type === "file") {
    const picked = [...target.files];
    target.value = "";
    return picked.length && setFiles(target.id, picked.reduce(withFile, target.multiple ? files[target.id] : []));
  }
  changed();
  if (!LAYOUT.includes(target.name)) return look();
  if (target.name === "sheet") $("#header_row").value = "";
  $$("[data-part] :is(input, select):not(#sheet)").forEach((control) => (control.disabled = true));
  look(LAYOUT);
}

form.onchange = $("#table .tasks").onchange = onChange;
form.onsubmit = (event) => event.preventDefault();
