/* One code cell of a lesson. It stays the page's own HTML until someone edits or runs it. */

import { button, html } from "./dom.js";
import { inline, Outputs } from "./outputs.js";
import * as saved from "./saved.js";

export class Cell {
  /** @type {Promise<ReturnType<typeof import("./editor.js").makeEditor>> | null} */
  #editor = null;
  #state = html("span", { class: "dz-state" });
  #unsaved = false;
  #reset = button("Reset", () => this.#restore());

  /**
   * @param {Element} element
   * @param {Lesson["cells"][number]} original
   * @param {string} key
   * @param {() => void} run
   */
  constructor(element, original, key, run) {
    this.original = original;
    this.key = key;
    this.run = run;
    this.source = saved.read(key) ?? original.source;
    this.input = /** @type {HTMLElement} */ (element.querySelector(".cell_input"));
    this.stored = /** @type {HTMLElement | null} */ (element.querySelector(".cell_output"));
    const plots = element.querySelectorAll('.cell_output img:not([src^="data:image/svg"])');
    this.outputs = new Outputs(inline, [...plots]);
    this.runButton = button(original.exercise ? "Check" : "Run", run, "dz-primary");
    this.editButton = button("Edit", () => this.#edit(this.source.search(/(?<=^ *)\.\.\.$/m)));
    const bar = html("div", { class: "dz-bar" }, this.runButton, this.editButton, this.#reset, this.#state);
    this.input.after(bar, this.outputs.element);

    if (original.obstacle) {
      this.runButton.hidden = true;
      this.outputs.note(`This exercise can be checked only in the installed course. ${original.obstacle}`);
    }
    this.input.addEventListener("click", (event) => {
      if (!this.#editor && getSelection()?.isCollapsed) this.#edit(this.#offsetOf(event));
    });
    if (this.isEdited) this.#openEditor().catch(() => {});
    this.showState();
  }

  get isEdited() {
    return this.source !== this.original.source;
  }

  /** Make room for new outputs. */
  begin() {
    this.outputs.clear();
    this.showStored(false);
  }

  /** @param {boolean} shown */
  showStored(shown) {
    if (this.stored) this.stored.hidden = !shown;
  }

  /** @param {Output} output */
  add(output) {
    this.outputs.add(output);
    if (output.type === "unavailable" && this.stored) {
      this.outputs.note("Below is the lesson's stored output.");
      this.showStored(true);
    } else if (output.type === "verdict" && output.outcome === "correct") {
      saved.write(saved.passKey(output.name), this.source);
      this.showState();
    }
  }

  showState() {
    const passed = this.original.exercise && saved.read(saved.passKey(this.original.exercise));
    const words = passed ? [passed === this.source ? "✓ Solved." : "✓ Solved before."] : [];
    if (this.#unsaved) words.push("This browser cannot save your changes: download the notebook.");
    else if (this.isEdited) words.push("Saved in this browser.");
    if (this.isEdited && this.stored && !this.stored.hidden) words.push("The output is from before your changes.");
    this.#state.textContent = words.join(" ");
    this.#reset.hidden = !this.isEdited;
  }

  /** @param {string} source what is saved already, by another tab or by a reset */
  async replace(source) {
    const editor = await this.#openEditor();
    this.source = source;
    editor.set(source);
    this.showState();
  }

  async #restore() {
    if (this.original.exercise && !confirm("Replace your answer with the blank exercise?")) return;
    saved.write(this.key, null);
    if (!this.original.obstacle) this.outputs.clear();
    this.showStored(true);
    await this.replace(this.original.source);
  }

  /** @param {number} offset where the cursor goes. Dots there are selected, to be typed over. */
  #edit(offset) {
    const dots = [...this.source.matchAll(/(?<=^ *)\.\.\.$/gm)].find(({ index }) => Math.abs(index + 1 - offset) < 3);
    const anchor = dots?.index ?? Math.min(Math.max(offset, 0), this.source.length);
    this.#openEditor().then((editor) => editor.select(anchor, anchor + (dots ? 3 : 0)), () => {});
  }

  /** @param {MouseEvent} event a click on the page's own copy of the code */
  #offsetOf({ clientX, clientY }) {
    const caret = document.caretPositionFromPoint?.(clientX, clientY);
    const code = this.input.querySelector("pre");
    if (!caret || !code?.contains(caret.offsetNode)) return 0;
    const before = new Range();
    before.setStart(code, 0);
    before.setEnd(caret.offsetNode, caret.offset);
    return before.toString().length;
  }

  #openEditor() {
    return (this.#editor ??= import("./editor.js").then(
      ({ makeEditor }) => {
        this.input.replaceChildren();
        this.editButton.hidden = true;
        return makeEditor(this.input, this.source, { changed: (text) => this.#changed(text), run: this.run });
      },
      (error) => {
        this.outputs.note("The editor could not be loaded. Check your connection, and reload the page.");
        throw error;
      },
    ));
  }

  /** @param {string} text */
  #changed(text) {
    if (text === this.source) return;
    this.source = text;
    this.#unsaved = !saved.write(this.key, this.isEdited ? text : null);
    this.showState();
  }
}
