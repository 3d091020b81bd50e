// What every screen does with a result or a problem.

const SECOND_TAP_MS = 800;

export const $ = (selector, within = document) => within.querySelector(selector);
export const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];

// A new node is read out even if its words are the same as the last time.
export const announce = (words) => $("#announcer").replaceChildren(new Text(words));

export function bringIntoView(element) {
  const { top, height } = element.getBoundingClientRect();
  if (top < 0 || top + Math.min(height, 260) > innerHeight) element.scrollIntoView({ block: "start" });
}

// Neither a text box nor the page scrolls to a selection that a script made.
export function showSelection(area) {
  const above = Object.assign(document.createElement("textarea"), { value: area.value.slice(0, area.selectionEnd) });
  above.style = `position: absolute; width: ${area.clientWidth}px; height: 0; min-height: 0; overflow: hidden`;
  area.after(above);
  const depth = above.scrollHeight;
  above.remove();
  area.scrollTop = depth - area.clientHeight / 2;
  const line = area.getBoundingClientRect().top + depth - area.scrollTop;
  // A phone's keyboard covers the lower half.
  const lowest = innerHeight * (matchMedia("(pointer: coarse)").matches ? 0.5 : 1);
  if (line < 80 || line > lowest) scrollBy(0, line - innerHeight * 0.4);
}

// `work` moves the page, so a second tap would press whatever has come under the finger. A cover takes that tap.
export function oneTapOnly({ clientX, clientY, detail }, work) {
  // The keyboard's clicks have no place.
  if (!detail) return work;
  const cover = Object.assign(document.createElement("div"), { className: "cover" });
  cover.style = `left: ${clientX}px; top: ${clientY}px`;
  cover.onmousedown = (event) => event.preventDefault();
  document.body.append(cover);
  return work.finally(() => setTimeout(() => cover.remove(), SECOND_TAP_MS));
}

// Fills a part of the page, and gives the focus back to the control that had it.
export function fill(element, html) {
  const focused = element.contains(document.activeElement) ? document.activeElement : null;
  element.innerHTML = html;
  if (focused) ((focused.id && document.getElementById(focused.id)) || element).focus({ preventScroll: true });
}

// A problem stays until it is mended, and leads to the field that mends it.
export function showProblem(box, problem) {
  box.field?.classList.remove("wrong");
  box.hidden = !problem;
  box.textContent = problem?.message ?? "";
  const field = (box.field = problem?.field && document.getElementById(`field-${problem.field}`));
  if (!field) return;
  field.classList.add("wrong");
  for (const details of $$("details")) details.open ||= details.contains(field);
  const button = Object.assign(document.createElement("button"), { textContent: "Show me", className: "tool" });
  button.onclick = () => $("input, select, textarea", document.getElementById(field.id))?.focus();
  box.append(" ", button);
}

// The place for a screen's answer. It knows the question that it answers, and so when it is out of date.
export class Answer {
  constructor(screen, question) {
    [this.box, this.question] = [$(".answer", screen), question];
    [this.problem, this.stale, this.result] = [".problem", ".stale", ".result"].map((part) => $(part, this.box));
    this.answered = null;
  }

  get key() {
    return JSON.stringify(this.question());
  }

  get isStale() {
    return this.answered !== null && this.answered !== this.key;
  }

  show(key, { html, announcement }) {
    showProblem(this.problem, null);
    fill(this.result, html);
    this.answered = key;
    this.refresh();
    announce(this.isStale ? "A result has come, but it is out of date." : announcement);
  }

  clear(problem = null) {
    fill(this.result, "");
    this.answered = null;
    this.refresh();
    showProblem(this.problem, problem);
  }

  refresh() {
    this.stale.hidden = !this.isStale;
    this.box.classList.toggle("is-stale", this.isStale);
  }
}
