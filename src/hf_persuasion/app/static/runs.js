// The jobs on the table. Each has its progress, a way to cancel, and a result that stays until it is replaced or closed.

import { showModels } from "./models.js";
import { Problem, discard, download, get, post } from "./server.js";
import { onSettingChange, ready, setting } from "./settings.js";
import { chosen, files, onSourceChange, settled, version } from "./source.js";
import { withUploads } from "./uploads.js";
import { $, $$, Answer, announce, bringIntoView, showProblem } from "./view.js";

const POLL_MS = 400;
const MOST_FAILED_POLLS = 150;
// What each task's result depends on. A drawn sheet and a trained model never go out of date.
const QUESTIONS = { sample: () => 0, train: () => 0, agreement: version };

class Task extends Answer {
  constructor(form) {
    const name = form.dataset.task;
    super($(`#task-${name}`), QUESTIONS[name] ?? (() => [version(), setting().setting]));
    [this.name, this.form, this.button] = [name, form, $("button", form)];
    [this.running, this.cancelled] = [$(".running", this.box), $(".cancelled", this.box)];
    [this.run, this.links] = [null, []];
    form.onsubmit = (event) => {
      event.preventDefault();
      this.start();
    };
    $(".cancel", this.box).onclick = () => this.cancel();
    this.result.addEventListener("click", ({ target }) => target.matches(".close") && this.#close());
    const moveOn = () => {
      this.#dropMessages();
      this.refresh();
    };
    form.oninput = moveOn;
    onSourceChange(moveOn);
    onSettingChange(() => this.refresh());
    addEventListener("beforeunload", (event) => (this.run || this.links.length) && event.preventDefault());
    addEventListener("pagehide", () => this.run && this.cancel());
  }

  async start() {
    if (this.run) return;
    const run = (this.run = {});
    this.#dropMessages();
    this.#showRunning(run, { stage: "Starting" });
    bringIntoView(this.box);
    try {
      const state = await this.#follow(run);
      if (!state) return;
      if (state.problem) throw new Problem(state.problem);
      if (state.model) await showModels(state.model);
      // Fetched now, so that a download works for as long as the page is open and the server can forget it.
      const blobs = await Promise.all(state.files.map((_, index) => download(`runs/${run.token}/${index}`)));
      if (run !== this.run) return;
      this.show(run.key, state);
      this.#link(blobs);
    } catch (problem) {
      if (run === this.run) showProblem(this.problem, problem);
    } finally {
      if (run.token) discard(`runs/${run.token}`);
      if (run === this.run) {
        this.#end();
        if (run.key === this.key) bringIntoView(this.box);
      }
    }
  }

  cancel() {
    if (this.run.token) discard(`runs/${this.run.token}`);
    this.#end();
    this.cancelled.hidden = false;
    announce("Cancelled.");
  }

  #dropMessages() {
    showProblem(this.problem, null);
    this.cancelled.hidden = true;
  }

  #close() {
    this.button.focus();
    this.clear();
    this.#link([]);
  }

  #link(blobs) {
    this.links.forEach(URL.revokeObjectURL);
    this.links = blobs.map((blob) => URL.createObjectURL(blob));
    $$("a[download]", this.result).forEach((link, index) => (link.href = this.links[index]));
  }

  // Gives the job's last state, or nothing if it was cancelled.
  async #follow(run) {
    await ready();
    await settled();
    run.key = this.key;
    const asked = { task: this.name, setting: setting().setting, form: chosen(this.form) };
    const uploads = [files.table ? [files.table] : [], files.codebook, files.labels, files.predictions];
    run.token = await withUploads(async () => {
      const tokens = await Promise.all(uploads.map((some) => Promise.all(some.map((own) => own.token()))));
      const [[table = null], [codebook = null], labels, predictions] = tokens;
      return post("runs", { ...asked, table, codebook, labels, predictions });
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

  #showRunning(run, { stage, done }) {
    if (run !== this.run) return;
    const [bar, words] = [$("progress", this.running), $(".stage", this.running)];
    if (words.textContent !== `${stage}…`) announce((words.textContent = `${stage}…`));
    $(".count", this.running).textContent = done === undefined ? "" : `${Math.floor(100 * done)}%`;
    done === undefined ? bar.removeAttribute("value") : (bar.value = done);
    [this.running.hidden, this.button.ariaDisabled] = [false, true];
  }

  #end() {
    if (this.running.contains(document.activeElement)) this.button.focus({ preventScroll: true });
    [this.run, this.running.hidden, this.button.ariaDisabled] = [null, true, null];
  }
}

$$("[data-task]").forEach((form) => new Task(form));
