/* The history of a definition, one step at a time. reading/lineage.py makes its data. */

/**
 * @typedef {object} Change
 * @property {number} number
 * @property {string} title of the lesson
 * @property {string | null} link to the lesson
 * @property {string} summary
 * @property {[string, number, string[][]][][]} hunks each line's sign, the step that wrote it, and its tokens
 */

/**
 * @param {{symbol: string, steps: Change[]}} data
 * @param {HTMLElement} root
 */
function lineage({ symbol, steps }, root) {
  const stops = steps.map(({ number, title }) => ({ label: String(number), title: `Step ${number} · ${title}` }));
  const controls = stepper(stops, show);
  const heading = html("div", { class: "heading", "aria-live": "polite" });
  const listing = html("div", { class: "code" });

  /** @param {number} stop */
  function show(stop) {
    const { number, link, summary, hunks } = steps[stop];
    controls.show(stop);
    const title = stops[stop].title;
    heading.replaceChildren(html("b", {}, link ? html("a", { href: link }, title) : title), ` · ${symbol} `, html("span", { class: "muted" }, `(${summary})`));
    listing.replaceChildren(...hunks.map((rows) => html("div", { class: "hunk" }, ...rows.map(([sign, origin, tokens]) => {
      const source = steps.findIndex((step) => step.number === origin);
      const jump = () => { root.focus({ preventScroll: true }); show(source); };
      const mark = source < 0 || origin === number
        ? html("span", { class: "origin" }, String(origin))
        : button(String(origin), { class: "origin link", title: stops[source].title, tabindex: -1 }, jump);
      return html("div", { class: "row", "data-sign": sign }, mark, html("span", { class: "sign" }, sign), codeLine(tokens));
    }))));
  }

  root.tabIndex = -1;
  onKeys(root, controls.keys);
  root.append(controls.element, heading, listing, html("div", { class: "muted key" }, "The number before a line is the step that first wrote it."));
  show(0);
}
