/* Show what Python reports. */

import { html, prose } from "./dom.js";

export class Outputs {
  element = html("div", { class: "dz-outputs" });
  /** @type {Map<number, HTMLElement>} Outputs that may be replaced, such as a progress bar. */
  #named = new Map();
  /** @type {Map<Element, string>} */
  #waiting = new Map();
  #plots = 0;

  /**
   * @param {(markup: string) => Node} embed makes an output of some HTML
   * @param {Element[]} pictures the cell's stored plots
   */
  constructor(embed, pictures = []) {
    this.embed = embed;
    this.pictures = pictures;
  }

  clear() {
    this.element.replaceChildren();
    this.#named.clear();
    this.#plots = 0;
  }

  /** @param {Output} output */
  add(output) {
    const last = this.element.lastElementChild;
    if (output.type === "text") {
      if (!last?.matches("pre.dz-text")) this.element.append(html("pre", { class: "dz-text" }, output.text));
      else this.#continueText(last, output.text);
    } else if (output.type === "error") {
      this.element.append(html("pre", { class: "dz-error", role: "alert" }, output.text));
    } else if (output.type === "html") {
      const holder = (output.id !== null && this.#named.get(output.id)) || html("div", { class: "dz-scroll" });
      if (output.id !== null) this.#named.set(output.id, holder);
      if (!holder.parentNode) this.element.append(holder);
      holder.replaceChildren(this.embed(output.text));
    } else if (output.type === "plot") {
      const picture = this.pictures[this.#plots++];
      if (picture) this.element.append(html("div", { class: "dz-scroll" }, picture.cloneNode()));
      const stored = picture ? "This is the lesson's stored plot, and shows none of your changes. " : "";
      this.note(`${stored}Plots cannot be drawn in a browser.`);
    } else if (output.type === "verdict") {
      const kind = `dz-verdict dz-${output.outcome.replaceAll(" ", "-")}`;
      const heading = html("b", {}, `${output.outcome === "correct" ? "✓ " : ""}${output.name}: ${output.outcome}.`);
      this.element.append(html("div", { class: kind, role: "alert" }, heading, "\n", ...prose(output.text)));
    } else {
      this.note(output.type === "unavailable" ? `This cannot run here. ${output.text}` : output.text);
    }
  }

  /**
   * Add to a block of text, in batches: a loop can print faster than a page can be laid out.
   * @param {Element} block
   * @param {string} text
   */
  #continueText(block, text) {
    const waiting = this.#waiting.get(block);
    this.#waiting.set(block, (waiting ?? "") + text);
    if (waiting !== undefined) return;
    setTimeout(() => {
      block.append(this.#waiting.get(block) ?? "");
      this.#waiting.delete(block);
    }, 50);
  }

  /** @param {string} text */
  note(text) {
    this.element.append(html("p", { class: "dz-note", role: "status" }, ...prose(text)));
  }
}

/**
 * Put HTML straight into the page, and run its scripts. This is for the visitor's own code.
 * @param {string} markup
 */
export function inline(markup) {
  return document.createRange().createContextualFragment(markup);
}

/**
 * Put HTML in a frame that can reach neither the visitor's saved work nor the network.
 * This is for code that may have come in a link.
 * @param {string} markup
 */
export function sandboxed(markup) {
  const { color, colorScheme } = getComputedStyle(document.body);
  const policy = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'";
  const srcdoc = `<!doctype html><meta http-equiv="Content-Security-Policy" content="${policy}">
    <html style="color-scheme:${colorScheme}"><body style="margin:0;display:flow-root;color:${color};
    font-family:system-ui,sans-serif;--dz-height:${Math.max(innerHeight - 260, 320)}px"><script>
    onload = () => parent.postMessage(document.body.offsetHeight, "*");
    new ResizeObserver(onload).observe(document.body);
    </script>${markup}`;
  return html("iframe", { sandbox: "allow-scripts", title: "Output", srcdoc });
}

addEventListener("message", ({ source, data }) => {
  for (const frame of document.querySelectorAll("iframe")) {
    if (frame.contentWindow === source) frame.style.height = `${Math.min(Number(data) + 2, 20000)}px`;
  }
});
