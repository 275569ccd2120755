/* What every widget needs. These files are joined into one line, so end each statement with a
   semicolon and write comments in this form. Text goes in as text: nothing here sets innerHTML. */

/** @typedef {Record<string, string | number>} Attributes */

/**
 * Start each widget of one kind that is in the page and has not started yet.
 * @param {string} name
 * @param {string} css
 * @param {(data: any, root: HTMLElement) => void} build
 */
function mount(name, css, build) {
  document.querySelectorAll(`.dz-${name}[data-packed]`).forEach(async (host) => {
    const bytes = Uint8Array.from(atob(host.getAttribute("data-packed") ?? ""), (c) => c.charCodeAt(0));
    host.removeAttribute("data-packed");
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
    const data = await new Response(stream).json();
    const root = html("div", { class: `root ${name}`, role: "group", "aria-label": name });
    host.attachShadow({ mode: "open" }).append(html("style", {}, css), root);
    /* Jupyter turns its one-key shortcuts off in a text field, but does not see focus move in here. */
    root.addEventListener("focusin", () => host.dispatchEvent(new FocusEvent("focusin", { bubbles: true })));
    root.addEventListener("keydown", (event) => {
      const cell = host.closest(".jp-Cell");
      if (event.key === "Escape" && cell instanceof HTMLElement) cell.focus({ preventScroll: true });
    });
    build(data, root);
  });
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
function fill(element, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, String(value));
  element.append(...children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @param {string} text
 * @param {Attributes} attributes
 * @param {() => void} action
 */
function button(text, attributes, action) {
  const element = html("button", { type: "button", ...attributes }, text);
  element.addEventListener("click", action);
  onKeys(element, { Enter: action }); /* which Jupyter would take to mean "edit this cell" */
  return element;
}

/**
 * Handle these keys alone, so that the others stay Jupyter's shortcuts.
 * @param {Element} element
 * @param {Record<string, () => void>} actions by key, as in "Enter" or "Shift+ArrowUp"
 */
function onKeys(element, actions) {
  element.addEventListener("keydown", (event) => {
    if (!(event instanceof KeyboardEvent) || event.ctrlKey || event.metaKey || event.altKey) return;
    const action = actions[(event.shiftKey && event.key.length > 1 ? "Shift+" : "") + event.key];
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  });
}

/**
 * Scroll one pane, and never the page, until `target` is in it.
 * @param {Element} pane
 * @param {Element} target
 */
function scrollWithin(pane, target) {
  const [outer, inner] = [pane.getBoundingClientRect(), target.getBoundingClientRect()];
  if (inner.top < outer.top + 8 || inner.bottom > outer.bottom - 16) {
    pane.scrollTop += (inner.top + inner.bottom - outer.top - outer.bottom) / 2;
  }
  if (inner.left < outer.left || inner.right > outer.right) {
    pane.scrollLeft += (inner.left + inner.right - outer.left - outer.right) / 2;
  }
}
