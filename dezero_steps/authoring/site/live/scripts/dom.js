/* Small helpers for building a page. Text goes in as text. */

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 */
export function html(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.append(...children);
  return element;
}

/**
 * @param {string} text
 * @param {() => void} action
 * @param {string} kind a class of live.css
 */
export function button(text, action, kind = "") {
  const element = html("button", { type: "button", class: `dz-button ${kind}` }, text);
  element.addEventListener("click", action);
  return element;
}

/**
 * A message, in which `backticks` mark code.
 * @param {string} text
 */
export function prose(text) {
  return text.split(/`([^`]+)`/).map((part, i) => (i % 2 ? html("code", {}, part) : part));
}

/** What the build left in the page for its script. */
export function pageData() {
  return JSON.parse(document.getElementById("dz-data")?.textContent ?? "null");
}
