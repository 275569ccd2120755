/* A search box, and the list of what it finds. */

const MOST_MATCHES = 30;

/**
 * Every word must be in an entry's name or place, and one of them in its name.
 * @param {{name: string, place: string, pick: () => void}[]} entries
 */
function search(entries) {
  const input = html("input", { type: "search", placeholder: "Search by name", "aria-label": "Search by name" });
  const list = html("div", { class: "matches", hidden: "" });
  const close = () => (list.hidden = true);
  const choices = () => [...list.querySelectorAll("button")];

  function update() {
    const words = input.value.toLowerCase().split(/\s+/).filter(Boolean);
    const found = entries.filter(({ name, place }) => {
      const [own, all] = [name.toLowerCase(), `${place} ${place.replaceAll(" › ", "/")}/${name}`.toLowerCase()];
      return words.every((word) => all.includes(word)) && words.some((word) => own.includes(word.replace(/.*\//, "")));
    });
    /** @type {(entry: {name: string}) => number} */
    const exact = ({ name }) => Number(words.includes(name.toLowerCase().split(" ")[0]));
    const shown = found.sort((a, b) => exact(b) - exact(a)).slice(0, MOST_MATCHES).map(({ name, place, pick }) => {
      const choice = button("", {}, () => { close(); pick(); });
      return fill(choice, {}, [html("b", {}, name), html("span", { class: "muted" }, place && ` in ${place}`)]);
    });
    const total = found.length > shown.length ? `The first ${shown.length} of ${found.length}` : `${found.length} found`;
    list.replaceChildren(html("div", { class: "muted", role: "status" }, total), ...shown);
    list.hidden = !words.length;
  }

  /** @param {number} step */
  function move(step) {
    const all = [input, ...choices()];
    all[all.findIndex((element) => element.matches(":focus")) + step]?.focus();
  }

  input.addEventListener("input", update);
  input.addEventListener("focus", update);
  onKeys(input, { Enter: () => choices()[0]?.click() });
  const element = html("div", { class: "search" }, input, list);
  /* Typing goes to the box, even from the list, and is no shortcut of the explorer's or Jupyter's. */
  element.addEventListener("keydown", (event) => {
    if (event.key === "Escape") close();
    if (!/^(.|Backspace)$/u.test(event.key) || event.ctrlKey || event.metaKey) return;
    event.stopPropagation();
    if (event.key !== " ") input.focus();
  });
  onKeys(element, { ArrowDown: () => move(1), ArrowUp: () => move(-1) });
  return { element, input, close };
}
