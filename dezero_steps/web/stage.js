/* A graph that Graphviz has laid out, drawn in a pane that pans and zooms. */

/**
 * @typedef {object} Layout
 * @property {number} width
 * @property {number} height
 * @property {boolean} across from left to right
 * @property {number[][]} boxes item, centre x and y, width, height. An item may be drawn twice.
 * @property {[number, number, number[], string?, number?, number?][]} arrows
 *   source, target, a curve that ends in its tip, and a label with its place
 * @property {[number, number, number, number, string][]} frames
 */

const MARGIN = 14;
const SCROLLED = 0.85; /* the scale of a graph that would be too small to read if it were fitted */

class Stage {
  /** @param {string} label */
  constructor(label) {
    this.picture = svg("svg", { role: "group", "aria-label": label });
    this.pane = html("div", { class: "pane" }, this.picture);
    const zoom = { "+": () => this.zoom(this.scale * 1.3), "-": () => this.zoom(this.scale / 1.3) };
    const whole = () => this.zoom(this.fitting());
    const tools = html(
      "div",
      { class: "zoom" },
      button("−", { "aria-label": "Zoom out" }, zoom["-"]),
      button("+", { "aria-label": "Zoom in" }, zoom["+"]),
      button("Fit", { title: "Show the whole graph" }, whole),
    );
    this.element = html("div", { class: "stage" }, this.pane, tools);
    this.size = [1, 1];
    this.across = false;
    this.scale = 1;
    this.smallest = 0.68;
    this.zoomed = false; /* by the reader, whose choice then outlasts a change of width */
    /** @type {Element | undefined} */
    this.followed = undefined;
    /** @type {(x: number, y: number) => () => void} */
    const pan = (x, y) => () => this.pane.scrollBy(x, y);
    this.keys = {
      ...zoom, "=": zoom["+"], 0: whole,
      "Shift+ArrowLeft": pan(-80, 0), "Shift+ArrowRight": pan(80, 0),
      "Shift+ArrowUp": pan(0, -80), "Shift+ArrowDown": pan(0, 80),
    };
    this.listen();
    new ResizeObserver(() => this.zoomed || this.settle()).observe(this.element);
  }

  listen() {
    let [dragged, lastX, lastY] = [0, 0, 0];
    this.pane.addEventListener("pointerdown", (event) => ([dragged, lastX, lastY] = [0, event.clientX, event.clientY]));
    this.pane.addEventListener("pointermove", (event) => {
      if (event.pointerType !== "mouse" || event.buttons !== 1) return; /* a finger scrolls anyway */
      const [dx, dy] = [lastX - event.clientX, lastY - event.clientY];
      [dragged, lastX, lastY] = [dragged + Math.hypot(dx, dy), event.clientX, event.clientY];
      if (dragged > 5) this.pane.scrollBy(dx, dy);
    });
    this.pane.addEventListener("click", (event) => dragged > 5 && event.stopPropagation(), true);
    this.pane.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return; /* a pinch on a touchpad counts as Ctrl */
      event.preventDefault();
      this.zoom(this.scale * Math.exp(-Math.max(-40, Math.min(40, event.deltaY)) / 150), event);
    }, { passive: false });
  }

  /**
   * Draw a layout, and return its arrows and, for each item, its boxes.
   * @param {Layout} layout
   * @param {(item: number, width: number, height: number) => SVGGElement} draw centred on 0, 0
   */
  show(layout, draw) {
    this.size = [layout.width + 2 * MARGIN, layout.height + 2 * MARGIN];
    this.picture.setAttribute("viewBox", `${-MARGIN} ${-MARGIN} ${this.size.join(" ")}`);
    const frames = layout.frames.map(([x, y, width, height, title]) =>
      svg("g", { class: "frame" }, svg("rect", { x, y, width, height, rx: 8 }), svg("text", { x: x + 8, y: y + 16 }, title)),
    );
    const arrows = layout.arrows.map(([source, target, points, label, x = 0, y = 0]) => {
      const [curve, tip] = [points.slice(0, -2), points.slice(-2)];
      const element = svg(
        "g",
        { class: "arrow" },
        svg("path", { d: `M${curve.slice(0, 2)}C${curve.slice(2)}L${tip}` }),
        arrowhead("head", curve.slice(-2), tip),
        arrowhead("tail", curve.slice(4, 6), curve.slice(0, 2)),
        label ? svg("text", { x, y: y + 4 }, label) : "",
      );
      return { source, target, element };
    });
    /** @type {SVGGElement[][]} */
    const boxes = [];
    const drawn = layout.boxes.map(([item, x, y, width, height]) => {
      const box = fill(draw(item, width, height), { transform: `translate(${x} ${y})` }, []);
      (boxes[item] ??= []).push(box);
      return box;
    });
    this.picture.replaceChildren(...frames, ...arrows.map((arrow) => arrow.element), ...drawn);
    this.across = layout.across;
    this.zoomed = false;
    this.followed = undefined;
    this.pane.scrollTo(0, 0);
    this.settle();
    return { boxes, arrows, frames };
  }

  fitting() {
    const { offsetWidth, offsetHeight } = this.pane;
    return Math.min(1, (offsetWidth - 2) / this.size[0], (offsetHeight - 2) / this.size[1]);
  }

  settle() {
    this.resize(this.fitting() < this.smallest ? SCROLLED : this.fitting());
    if (this.followed) scrollWithin(this.pane, this.followed);
    else if (this.across) this.pane.scrollTop = (this.pane.scrollHeight - this.pane.clientHeight) / 2;
    else this.pane.scrollLeft = (this.pane.scrollWidth - this.pane.clientWidth) / 2;
  }

  /** @param {number} scale */
  resize(scale) {
    this.scale = scale;
    fill(this.picture, { width: this.size[0] * scale, height: this.size[1] * scale }, []);
  }

  /**
   * @param {number} scale
   * @param {MouseEvent} [pointer] the place that holds still. By default, the middle.
   */
  zoom(scale, pointer) {
    const [pane, before] = [this.pane.getBoundingClientRect(), this.picture.getBoundingClientRect()];
    const x = pointer?.clientX ?? pane.x + pane.width / 2;
    const y = pointer?.clientY ?? pane.y + pane.height / 2;
    this.zoomed = true;
    this.resize(Math.min(3, Math.max(scale, Math.min(0.4, this.fitting()))));
    const after = this.picture.getBoundingClientRect();
    const ratio = after.width / before.width;
    this.pane.scrollBy(after.x + (x - before.x) * ratio - x, after.y + (y - before.y) * ratio - y);
  }

  /** @param {Element | undefined} box to keep in sight */
  follow(box) {
    this.followed = box;
    if (box) scrollWithin(this.pane, box);
  }
}

/**
 * @param {string} name
 * @param {number[]} from
 * @param {number[]} tip
 */
function arrowhead(name, [x0, y0], [x, y]) {
  const angle = Math.round((Math.atan2(y - y0, x - x0) * 180) / Math.PI);
  return svg("polygon", { class: name, points: "0,0 -8,3.2 -8,-3.2", transform: `translate(${x} ${y}) rotate(${angle})` });
}

/**
 * The outline of a node, whose form tells its kind as well as its colour does.
 * @param {string} kind
 * @param {number} width
 * @param {number} height
 */
function outlineOf(kind, width, height) {
  const [x, y] = [-width / 2, -height / 2];
  const rx = { function: 0, layer: 3, stack: 3, stretch: 3, fold: 3 }[kind] ?? 11;
  const box = svg("g", { class: `box ${kind}` }, svg("rect", { class: "face", x, y, width, height, rx }));
  if (kind === "parameter") {
    box.append(svg("rect", { class: "rim", x: x - 3, y: y - 3, width: width + 6, height: height + 6, rx: 14 }));
  }
  for (const step of { stack: [3, 6], fold: [3] }[kind] ?? []) {
    box.append(svg("path", { class: "rim", d: `M${x + step} ${y - step + 3}v-3h${width}v${height}h-3` }));
  }
  return box;
}
