/* The explorer: one level of a model at a time. graph/atlas.py makes its data. */

/**
 * @typedef {object} Item a layer, a stack of repeats, a function or a variable
 * @property {string} kind
 * @property {string} title
 * @property {string} remark
 * @property {string} detail
 * @property {number | null} size of its gradient
 * @property {[string, number][]} sections a heading and a variable, for each that it describes
 * @property {number} [seconds] that its functions took, if there is a profile
 * @property {string} [time] the same in words
 * @property {number} [parent]
 * @property {string[][]} [totals]
 * @property {number[]} [series] the items whose gradients its chart shows
 * @property {boolean} [charted] its box shows that chart too
 * @property {{items: number[], entering: number[], leaving: number[], layout: number}} [level] what is inside it
 *
 * @typedef {object} Atlas
 * @property {Item[]} items the whole graph comes first
 * @property {{name: string, facts: string[][]}[]} variables
 * @property {Layout[]} layouts
 * @property {{kind: string, item: number, text: string, after?: string}[]} findings
 * @property {string} note
 * @property {string} footnote
 */

/**
 * @param {Atlas} atlas
 * @param {HTMLElement} root
 */
function explorer(atlas, root) {
  const { items, findings } = atlas;
  /** @type {(id: number | undefined) => number[]} */
  const trailTo = (id) => (id === undefined ? [] : [...trailTo(items[id].parent), id]);
  /** @type {(id: number) => string} */
  const nameOf = (id) => items[id].title + (items[id].remark.match(/call \d+/)?.map((call) => ` (${call})`) ?? "");
  /** @type {(id: number) => string} */
  const placeOf = (id) => trailTo(items[id].parent).slice(1).map(nameOf).join(" › ");
  /** @type {(id: number) => number} */
  const sizeOf = (id) => items[id].size ?? 0;
  const scale = new Scale(items.map((item) => item.size ?? 0));
  const nanTrail = trailTo(findings.find((finding) => finding.kind === "nan")?.item);

  let level = 0;
  let selected = 0;
  let slowest = 0; /* the most seconds of any box in this level */
  /** @type {SVGGElement[][]} */
  let boxes = [];
  const shown = () => items[level].level?.items ?? [];

  const stage = new Stage("Graph. Arrow keys select, Enter opens and Backspace goes back.");
  const trail = html("nav", { class: "trail", "aria-label": "Trail" });
  const details = html("div", { class: "details", "aria-live": "polite" });
  const back = button("‹ Back", {}, goBack);
  const colour = html("input", { type: "checkbox" });
  const colouring = html("label", {}, colour, " Colour by gradient");
  const byTime = html("input", { type: "checkbox" });
  const timing = html("label", {}, byTime, " Colour by time");
  const finder = search(
    items.slice(1).map((item, i) => ({ name: `${item.title} ${item.remark}`.trim(), place: placeOf(i + 1), pick: () => reveal(i + 1) })),
  );
  const legend = html("div", { class: "legend muted" }, `gradient size 1e${scale.bottom}`, html("i"), `1e${scale.top}`);
  const timeLegend = html("div", { class: "legend time muted" }, "no time", html("i"), "the slowest here");
  const panel = html("div", { class: "panel" }, finder.element, details);

  /** @type {(place: number, width: number, height: number) => SVGGElement} */
  function drawBox(place, width, height) {
    const id = shown()[place];
    const { kind, remark, size, seconds, time, series = [], charted, level: inside } = items[id];
    const detail = (byTime.checked && time) || items[id].detail;
    const port = items[level].level?.entering.includes(id) ? "input" : items[level].level?.leaving.includes(id) && "result";
    const title = port && items[id].title === "variable" ? port : items[id].title;
    const [left, top] = [-width / 2, -height / 2];
    const box = outlineOf(kind, width, height);
    const head = [svg("tspan", { class: "title" }, title), svg("tspan", { class: "small" }, remark && `  ${remark}`)];
    box.append(svg("text", { y: top + (detail ? 15 : 18) }, ...head, inside ? " ›" : ""));
    box.append(svg("text", { class: "small detail", y: top + 29 }, detail));
    /** @type {(share: number, heat: number) => void} */
    const gauge = (share, heat) => {
      box.classList.add("measured");
      box.style.setProperty("--heat", `${Math.round(heat * 48)}%`);
      box.append(svg("rect", { class: "gauge meter", x: left + 6, y: -top - 4, width: share * (width - 12), height: 2.5 }));
    };
    if (byTime.checked) {
      if (seconds) gauge(seconds / slowest, seconds / slowest);
    } else if (charted) {
      box.append(...bars(series.map(sizeOf), scale, [left + 8, top + 35, width - 16, height - 40]));
    } else if (size !== null) {
      gauge(scale.share(size), scale.share(size) ** 2);
    }
    if (nanTrail.includes(id)) {
      box.classList.add("nan");
      box.append(svg("rect", { class: "flag", x: -left - 26, y: top - 11, width: 38, height: 15, rx: 7 }));
      box.append(svg("text", { class: "flag", x: -left - 7, y: top }, "nan"));
    }
    if (port) box.classList.add("port");
    const label = [title, remark, detail, nanTrail.includes(id) ? "first nan" : "", inside ? "opens" : ""];
    fill(box, { role: "button", tabindex: place ? -1 : 0, "aria-label": label.filter(Boolean).join(", ") }, []);
    box.addEventListener("focus", () => select(id));
    box.addEventListener("click", () => (inside ? enter(id) : select(id)));
    return box;
  }

  /** @param {number} id of an item with a level */
  function open(id) {
    level = id;
    slowest = Math.max(...shown().map((item) => items[item].seconds ?? 0));
    stage.smallest = id ? 0.68 : 0.5; /* the top level is meant to be seen whole */
    boxes = stage.show(atlas.layouts[items[id].level?.layout ?? 0], drawBox).boxes;
    const steps = trailTo(id).map((step) =>
      step === id
        ? html("b", { "aria-current": "location" }, nameOf(step))
        : button(nameOf(step), { class: "link" }, () => enter(step)),
    );
    trail.replaceChildren(...steps.flatMap((step) => [" › ", step]).slice(1));
    back.setAttribute("aria-disabled", String(id === 0));
    select(id);
  }

  /** Open a level by the reader's wish, and keep the keyboard in the graph. @param {number} id */
  function enter(id) {
    open(id);
    stage.pane.focus({ preventScroll: true });
  }

  /** Show an item in its level. @param {number} id */
  function reveal(id) {
    if (!shown().includes(id)) open(items[id].parent ?? 0);
    const box = boxes[shown().indexOf(id)]?.[0];
    box?.focus({ preventScroll: true });
    select(id);
    stage.follow(box);
  }

  function goBack() {
    if (level) reveal(level);
  }

  /** @param {number} id */
  function select(id) {
    selected = id;
    finder.close();
    const current = Math.max(0, shown().indexOf(id));
    boxes.forEach((copies, place) => copies.forEach((box, copy) => {
      box.classList.toggle("selected", shown()[place] === id);
      box.setAttribute("tabindex", place === current && !copy ? "0" : "-1");
    }));
    describe(id);
  }

  /** @param {number} id */
  function describe(id) {
    const { title, remark, totals, sections, series = [] } = items[id];
    /** @type {(rows: string[][]) => HTMLElement} */
    const table = (rows) => html("dl", {}, ...rows.flatMap(([key, value]) => [html("dt", {}, key), html("dd", {}, value)]));
    details.replaceChildren(html("h3", {}, title), html("div", { class: "muted" }, [remark, placeOf(id) && `in ${placeOf(id)}`].filter(Boolean).join(" ")));
    if (totals) details.append(table(totals));
    if (series.length > 1) {
      const columns = series.map((member) => ({ size: sizeOf(member), label: nameOf(member), pick: () => reveal(member) }));
      details.append(html("h4", {}, "Gradient size, from first to last"), chart(columns));
    }
    for (const [heading, variable] of sections) {
      const { name, facts } = atlas.variables[variable];
      details.append(heading && html("h4", {}, `${heading} ${name}`), table(facts));
    }
    details.append(html("p", { class: "muted" }, id ? "" : "Click a layer to open it, or a function to read it. ", atlas.footnote));
    panel.scrollTop = 0;
  }

  /** Select the nearest box in a direction. @param {number} dx @param {number} dy */
  function move(dx, dy) {
    const places = atlas.layouts[items[level].level?.layout ?? 0].boxes;
    const here = places[shown().indexOf(selected)];
    if (!here) return reveal(shown()[0]);
    const ahead = places.slice(0, shown().length).flatMap(([place, x, y]) => {
      const [along, aside] = [(x - here[1]) * dx + (y - here[2]) * dy, (x - here[1]) * dy + (y - here[2]) * dx];
      return along > 1 ? [{ place, cost: along + Math.abs(aside) / 20 + Math.abs(aside) * Math.abs(dx) * 3 }] : [];
    });
    if (ahead.length) reveal(shown()[ahead.reduce((a, b) => (b.cost < a.cost ? b : a)).place]);
  }

  const openSelected = () => selected !== level && items[selected].level && enter(selected);
  stage.pane.tabIndex = -1;
  onKeys(stage.pane, {
    ArrowLeft: () => move(-1, 0), ArrowRight: () => move(1, 0),
    ArrowUp: () => move(0, -1), ArrowDown: () => move(0, 1),
    Enter: openSelected, " ": openSelected,
  });
  onKeys(root, { Backspace: goBack, "/": () => finder.input.focus() });
  onKeys(stage.element, stage.keys);
  byTime.checked = items[0].seconds !== undefined;
  timing.hidden = !byTime.checked;
  colour.checked = !byTime.checked && findings.some((finding) => finding.kind === "gradient");
  colouring.hidden = items.every((item) => item.size === null);
  function recolour() {
    root.classList.toggle("coloured", colour.checked || byTime.checked);
    [legend.hidden, timeLegend.hidden] = [!colour.checked, !byTime.checked];
    if (root.classList.contains("timed") !== root.classList.toggle("timed", byTime.checked) && boxes.length) {
      const kept = selected;
      open(level); /* the boxes' words change too */
      select(kept);
    }
  }
  for (const [box, other] of [[colour, byTime], [byTime, colour]]) {
    box.addEventListener("change", () => {
      other.checked = false;
      recolour();
    });
  }
  const remarks = findings.map(({ kind, item, text, after }) => {
    const name = nameOf(item) + (placeOf(item) && ` in ${placeOf(item)}`);
    const link = button(name, { class: "link" }, () => (items[item].level ? enter(item) : reveal(item)));
    return html("div", { class: kind === "nan" ? "warning" : "finding" }, kind === "nan" ? "⚠ " : "", `${text} `, link, after ? `. ${after}` : "");
  });
  root.append(
    html("div", { class: "bar" }, back, trail, legend, timeLegend, colouring, timing),
    html("div", { class: "findings" }, ...remarks, atlas.note),
    html("div", { class: "body" }, stage.element, panel),
  );
  recolour();
  open(0);
}
