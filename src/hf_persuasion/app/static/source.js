// The table, the choices of how to read it, and the user's own labels. Two screens share them.

import { post } from "./server.js";
import { onSettingChange, setting } from "./settings.js";
import { Upload, withUploads } from "./uploads.js";
import { $, $$, announce, fill, showProblem } from "./view.js";

const [form, labelling, problemBox, picker] = ["#choices", "#labelling", "#table-problem", "#table-file"].map((id) => $(id));
const listeners = [];
let [latest, changes, unread] = [Promise.resolve(), 0, false];
// What the user chose in the fields that the server draws. Our guesses fill those too, and are never sent back.
let picked = {};

export const files = { table: null, labels: [], codebook: [], predictions: [] };
export const onSourceChange = (listener) => listeners.push(listener);
export const version = () => changes;

function valuesOf(controls) {
  const found = {};
  for (const { name, type, checked, value } of controls) {
    if (name && (type !== "checkbox" || checked)) (found[name] ??= []).push(value);
  }
  return found;
}

// The choices about the table and its labels, with those of a task's own form.
export function chosen(...others) {
  const fixed = [form, labelling, ...others].flatMap((own) => [...own.elements]).filter((own) => !own.closest("[data-part]"));
  return { ...picked, ...valuesOf(fixed) };
}

export async function settled() {
  if (unread) look();
  for (let seen; seen !== latest; ) await (seen = latest);
}

function changed() {
  changes++;
  listeners.forEach((listener) => listener());
}

function look() {
  const { table } = files;
  if (!table) return;
  const ask = async () => post("table", { table: await table.token(), form: chosen(), setting: setting().setting });
  [form.ariaBusy, unread] = [true, false];
  const turn = (latest = withUploads(ask)
    .catch((problem) => ({ problem }))
    .then(({ parts, problem }) => {
      if (turn !== latest) return;
      if (form.hidden && !problem) announce(`${table.name} is read. Check the columns below.`);
      [form.ariaBusy, unread] = [false, !parts];
      // The form stays for a problem that one of its fields can mend.
      form.hidden &&= !parts && !problem.field;
      $("#table-again").hidden = !unread || problem.status === 400;
      $("#table-hint").textContent = "Click to choose another, or drop one here.";
      for (const [name, html] of Object.entries(parts ?? {})) fill($(`[data-part=${name}]`), html.trim());
      showProblem(problemBox, problem);
    }));
}

picker.onchange = () => {
  if (!picker.files.length) return;
  // A file that comes again, mended, keeps its choices.
  if (files.table?.name !== picker.files[0].name) {
    form.reset();
    $("#trust_labels").checked = false;
    picked = {};
  }
  files.table?.release();
  files.table = new Upload(picker.files[0]);
  // Emptied, so that the same file can be chosen again.
  picker.value = "";
  $("#table-name").textContent = files.table.name;
  $("#table-hint").textContent = "Uploading…";
  picker.parentElement.classList.add("filled");
  form.hidden = $("#table-again").hidden = true;
  showProblem(problemBox, null);
  $$("[data-part]").forEach((part) => fill(part, ""));
  changed();
  look();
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
  const question = `Replace the earlier ${file.name}? Cancel keeps both, as the work of two coders.`;
  if (named(file.name) && confirm(question)) uploads = uploads.filter((own) => own.name !== file.name);
  let name = file.name;
  for (let number = 2; named(name); number++) name = file.name.replace(/(\.\w*)?$/, ` (${number})$1`);
  return [...uploads, new Upload(file, name)];
}

function onChange({ target }) {
  if (target.type === "file") {
    const added = [...target.files];
    target.value = "";
    return added.length && setFiles(target.id, added.reduce(withFile, target.multiple ? files[target.id] : []));
  }
  if (target.closest("[data-part]")) {
    delete picked[target.name];
    Object.assign(picked, valuesOf([...target.form.elements].filter(({ name }) => name === target.name)));
  }
  if (target.name === "sheet") $("#header_row").value = "";
  changed();
  look();
}

for (const own of [form, labelling, $("#table .tasks")]) own.onchange = onChange;
form.onsubmit = labelling.onsubmit = (event) => event.preventDefault();
$("#table-again").onclick = look;
// The browser keeps neither the files nor the choices about them.
addEventListener("beforeunload", (event) => Object.values(files).flat().some(Boolean) && event.preventDefault());
// A setting may ask for columns of its own.
onSettingChange(look);
