// A screen's jobs on the table: one at a time, with its progress, a way to cancel, and its downloads.

import { Problem, discard, download, get, post } from "./server.js";
import { addTrained, onSettingChange, ready, setting } from "./settings.js";
import { answers, chosen, files, onSourceChange, settled, version } from "./source.js";
import { withUploads } from "./uploads.js";
import { $, $$, Answer, announce, bringIntoView } from "./view.js";

const POLL_MS = 400;
const MOST_FAILED_POLLS = 150;

export class Runs extends Answer {
  constructor(screen, usesSetting) {
    super(screen, () => [version(), usesSetting && setting().setting]);
    [this.form, this.running] = [$(".tasks", screen), $(".running", screen)];
    [this.run, this.links] = [null, []];
    this.form.onsubmit = (event) => event.preventDefault();
    // Enter in a field presses the button beside it, not the form's first.
    this.form.onkeydown = (event) => {
      if (event.key !== "Enter" || !event.target.matches("input")) return;
      event.preventDefault();
      $("[data-task]", event.target.closest(".card")).click();
    };
    for (const button of $$("[data-task]", screen)) button.onclick = () => this.start(button);
    $(".cancel", screen).onclick = () => this.cancel();
    const dropIfStale = () => (this.isStale || this.answered === null) && this.clear();
    onSourceChange(dropIfStale);
    if (usesSetting) onSettingChange(dropIfStale);
    addEventListener("beforeunload", (event) => this.run && event.preventDefault());
    addEventListener("pagehide", () => this.run && this.cancel());
  }

  clear(problem) {
    this.links.splice(0).forEach(URL.revokeObjectURL);
    super.clear(problem);
  }

  async start(button) {
    if (this.run) return;
    const run = (this.run = { button });
    this.clear();
    this.#showRunning(run, { stage: "Starting" });
    bringIntoView(this.box);
    try {
      const state = await this.#follow(run);
      if (!state) return;
      if (state.problem) throw new Problem(state.problem);
      if (state.model) await addTrained(state.model);
      // Fetched now, so that a download works for as long as the page is open and the server can forget it.
      const blobs = await Promise.all(state.files.map((_, index) => download(`runs/${run.token}/${index}`)));
      if (run !== this.run) return;
      this.show(run.key, state);
      this.links = blobs.map((blob) => URL.createObjectURL(blob));
      $$("a[download]", this.result).forEach((link, index) => (link.href = this.links[index]));
    } catch (problem) {
      if (run === this.run) this.clear(problem);
    } finally {
      if (run.token) discard(`runs/${run.token}`);
      if (run === this.run) {
        this.#end();
        if (!this.isStale) bringIntoView(this.box);
      }
    }
  }

  cancel() {
    if (this.run.token) discard(`runs/${this.run.token}`);
    this.#end();
    announce("Cancelled.");
  }

  // Gives the job's last state, or nothing if it was cancelled.
  async #follow(run) {
    if (!files.table) throw new Problem({ message: "Choose a table first." });
    await Promise.all([ready(), settled()]);
    run.key = this.key;
    const { table, labels, codebook } = files;
    const asked = { task: run.button.dataset.task, setting: setting().setting, form: { ...chosen(), ...answers(this.form) } };
    const tokens = (uploads) => Promise.all(uploads.map((own) => own.token()));
    run.token = await withUploads(async () => {
      const sent = await Promise.all([table.token(), tokens(labels), tokens(codebook)]);
      return post("runs", { ...asked, table: sent[0], labels: sent[1], codebook: sent[2][0] ?? null });
    });
    for (let failures = 0; run === this.run; await new Promise((resolve) => setTimeout(resolve, POLL_MS))) {
      // The work goes on through a gap in the connection.
      const state = await get(`runs/${run.token}`).catch((problem) => {
        if (problem.status === 410 || ++failures > MOST_FAILED_POLLS) throw problem;
      });
      if (state && !state.stage) return state;
      if (state) failures = 0;
      this.#showRunning(run, state ?? { stage: "Waiting for the connection" });
    }
  }

  #showRunning(run, { stage, done, total }) {
    if (run !== this.run) return;
    const [bar, words] = [$("progress", this.running), $(".stage", this.running)];
    if (words.textContent !== `${stage}…`) announce((words.textContent = `${stage}…`));
    $(".count", this.running).textContent = total ? `${done.toLocaleString("en")} of ${total.toLocaleString("en")}` : "";
    total ? (bar.value = done / total) : bar.removeAttribute("value");
    this.running.hidden = false;
    $$("[data-task]", this.form).forEach((button) => (button.ariaDisabled = true));
  }

  #end() {
    if (this.running.contains(document.activeElement)) this.run.button.focus({ preventScroll: true });
    [this.run, this.running.hidden] = [null, true];
    $$("[data-task]", this.form).forEach((button) => (button.ariaDisabled = null));
  }
}
