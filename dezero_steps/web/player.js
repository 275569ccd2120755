/* The player: backward passes side by side, frame by frame. graph/passes.py makes its data. */

/**
 * @typedef {object} Moment a frame has one, or one for each line of code that it runs
 * @property {[number, string, string][]} changes a node, its new second line, and its new class
 * @property {number} [line]
 * @property {[string, string | string[]][]} [locals]
 *
 * @typedef {object} Pass
 * @property {string} title
 * @property {Layout} layout
 * @property {[string, string, string, boolean][]} nodes kind, title, value, and whether backward
 * @property {{caption: string, warning: string, waiting: string, focus: number, moments: Moment[]}[]} frames
 * @property {{title: string, lines: string[][][], queues: string[]} | null} code
 */

const TALLEST = 430;

/**
 * @param {Pass[]} passes
 * @param {HTMLElement} root
 */
function player(passes, root) {
  const total = Math.max(...passes.map((pass) => pass.frames.length));
  /** @type {(frame: number) => number} */
  const lastLine = (frame) => Math.max(...passes.map((pass) => pass.frames[frame]?.moments.length ?? 1)) - 1;
  const views = passes.map(passView);
  let [frame, line] = [0, 0];

  /** @param {number} newFrame @param {number} newLine */
  function go(newFrame, newLine = lastLine(newFrame)) {
    [frame, line] = [newFrame, newLine];
    controls.show(frame);
    back.setAttribute("aria-disabled", String(frame + line === 0));
    on.setAttribute("aria-disabled", String(frame === total - 1 && line === lastLine(frame)));
    views.forEach((view) => view.show(frame, line));
  }

  const stops = Array.from({ length: total }, (_, i) => {
    const marked = passes.some((pass) => pass.frames[i]?.warning);
    return { label: String(i), title: `Frame ${i}${marked ? ", with a warning" : ""}`, marked };
  });
  const controls = stepper(stops, go);
  const lineKeys = {
    ArrowUp: () => (line ? go(frame, line - 1) : frame && go(frame - 1)),
    ArrowDown: () => (line < lastLine(frame) ? go(frame, line + 1) : frame < total - 1 && go(frame + 1, 0)),
  };
  const back = button("↑ Line", { "aria-label": "Previous line" }, lineKeys.ArrowUp);
  const on = button("↓ Line", { "aria-label": "Next line" }, lineKeys.ArrowDown);
  if (passes[0].code) controls.next.after(back, on);
  onKeys(root, { ...controls.keys, ...(passes[0].code ? lineKeys : {}) });
  for (const view of views) onKeys(root, view.keys);
  root.tabIndex = -1;
  root.append(controls.element, html("div", { class: `passes of${passes.length}` }, ...views.map((view) => view.element)));
  go(0, 0);
}

/** @param {Pass} pass */
function passView(pass) {
  const stage = new Stage(`Graph of ${pass.title}`);
  stage.element.style.setProperty("--tall", `${Math.min(TALLEST, Math.max(130, pass.layout.height + 70))}px`);
  const { boxes, arrows, frames } = stage.show(pass.layout, (node, width, height) => {
    const [kind, title, value, backward] = pass.nodes[node];
    const box = outlineOf(kind, width, height);
    box.classList.toggle("backward", backward);
    box.append(svg("text", { class: "first" }, svg("tspan", { class: "title" }, title), value), svg("text", { class: "small", y: 13 }));
    return box;
  });
  /* Unseen copies of the longest texts keep the graph from moving as the words change. */
  /** @type {(frame: Pass["frames"][0]) => HTMLElement[]} */
  const wordsOf = ({ caption, warning, waiting }) => [
    html("div", { class: "caption" }, caption),
    html("div", { class: "warning" }, warning && `⚠ ${warning}`),
    html("div", { class: "muted" }, pass.code ? "" : waiting),
  ];
  /** @type {(frame: Pass["frames"][0]) => number} */
  const length = ({ caption, warning, waiting }) => caption.length + 2 * warning.length + waiting.length;
  const longest = [...pass.frames].sort((a, b) => length(b) - length(a)).slice(0, 12);
  const words = html("div", { "aria-live": "polite" });
  const spacers = longest.map((frame) => html("div", { class: "spacer" }, ...wordsOf(frame).map((part) => html("div", { class: part.className.replace("caption", "") }, ...part.childNodes))));
  const code = pass.code && codeView(pass.code);
  const element = html(
    "div",
    { class: code ? "pass with-code" : "pass" },
    html("div", { class: "heading" }, html("b", {}, pass.title), pass.code ? ` · ${pass.code.title}` : ""),
    html("div", { class: "words" }, words, ...spacers),
    html("div", { class: "panes" }, ...(code ? [code.element] : []), stage.element),
  );

  /** @type {string[][]} */
  let drawn = [];
  /** A pass that is shorter than its neighbour waits at its end. @param {number} wanted @param {number} line */
  function show(wanted, line) {
    const number = Math.min(wanted, pass.frames.length - 1);
    const frame = pass.frames[number];
    const moments = frame.moments.slice(0, number < wanted ? undefined : line + 1);
    /** @type {string[][]} */
    const state = [];
    for (const moment of [...pass.frames.slice(0, number).flatMap((earlier) => earlier.moments), ...moments]) {
      for (const [node, detail, name] of moment.changes) state[node] = [detail, name];
    }
    state.forEach(([detail, name], node) => {
      if (drawn[node]?.[0] === detail && drawn[node][1] === name) return;
      for (const box of boxes[node]) {
        box.dataset.state = name;
        box.querySelector(".first")?.setAttribute("y", detail ? "-3" : "5");
        box.querySelector(".small")?.replaceChildren(detail);
      }
    });
    drawn = state;
    /** @type {(node: number) => boolean} */
    const runs = (node) => ["running", "faulty"].includes(state[node][1]);
    for (const { source, target, element } of arrows) {
      const flows = (runs(source) || runs(target)) && pass.nodes[source][0] !== "constant";
      element.dataset.state = state[target][1] === "unborn" ? "unborn" : flows ? "flowing" : "";
      element.classList.toggle("backward", pass.nodes[target][3]);
    }
    frames.forEach((group) => group.classList.toggle("built", group.textContent === "backward graph"));
    words.replaceChildren(...wordsOf(frame));
    code?.show(moments[moments.length - 1]);
    stage.follow(boxes[frame.focus][0]);
  }
  return { element, show, keys: stage.keys };
}

/** @param {NonNullable<Pass["code"]>} code */
function codeView(code) {
  const lines = code.lines.map(codeLine);
  const listing = html("div", { class: "code listing" }, ...lines);
  const locals = html("div", { class: "code locals" });

  /** @param {Moment} moment */
  function show({ line = -1, locals: values = [] }) {
    lines.forEach((element, i) => element.setAttribute("aria-current", String(i === line)));
    if (lines[line]) scrollWithin(listing, lines[line]);
    const isQueue = (/** @type {string} */ name) => code.queues.includes(name) || name.includes(" ");
    /** @type {(entry: [string, string | string[]]) => number} */
    const rank = ([name, value]) => (isQueue(name) ? 0 : typeof value === "string" || value.length < 2 ? 1 : 2);
    const rows = [...values].sort((a, b) => rank(a) - rank(b)).map(([name, value]) => {
      const items = typeof value === "string" ? [value] : value.map((item) => html("span", { class: "item" }, item));
      const contents = items.length ? items : [html("span", { class: "muted" }, "empty")];
      return html("div", { class: isQueue(name) ? "queue" : "local" }, html("b", {}, name), " = ", ...contents);
    });
    locals.replaceChildren(...(line < 0 ? [html("span", { class: "muted" }, "backward has returned.")] : rows));
  }
  return { element: html("div", { class: "source" }, listing, locals), show };
}
