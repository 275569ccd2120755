/* Sizes of gradients as bars, on a logarithmic scale. */

/** The powers of ten that hold these sizes: at least four, and at most twelve. */
class Scale {
  /** @param {number[]} sizes */
  constructor(sizes) {
    const powers = sizes.filter((size) => size > 0).map(Math.log10);
    this.top = powers.length ? Math.ceil(powers.reduce((a, b) => Math.max(a, b))) : 0;
    const least = Math.floor(powers.reduce((a, b) => Math.min(a, b), this.top));
    this.bottom = Math.max(this.top - 12, Math.min(this.top - 4, least));
  }

  /** @param {number} size @returns {number} from 0 to 1 */
  share(size) {
    return Math.max(0, Math.min(1, (Math.log10(size) - this.bottom) / (this.top - this.bottom)));
  }
}

/**
 * @param {number[]} sizes
 * @param {Scale} scale
 * @param {number[]} room left, top, width and height
 */
function bars(sizes, scale, [left, top, width, height]) {
  const step = width / sizes.length;
  return sizes.map((size, i) => {
    const tall = Math.max(1, scale.share(size) * height);
    const wide = step > 3 ? step * 0.8 : step;
    return svg("rect", { class: "gauge", x: left + i * step, y: top + height - tall, width: wide, height: tall });
  });
}

/**
 * A chart with axes, in which a click on a column picks it.
 * @param {{size: number, label: string, pick: () => void}[]} columns
 */
function chart(columns) {
  const sizes = columns.map((column) => column.size);
  const scale = new Scale(sizes);
  const [left, top, width, height] = [40, 8, 220, 96];
  const picture = svg("svg", { class: "chart", viewBox: "0 0 262 124", role: "img", "aria-label": "Gradient sizes" });
  for (let power = scale.top; power >= scale.bottom; power -= Math.ceil((scale.top - scale.bottom) / 4)) {
    const y = top + height * (1 - scale.share(10 ** power));
    picture.append(svg("path", { d: `M${left} ${y}h${width}` }), svg("text", { class: "end", x: left - 4, y: y + 4 }, power ? `1e${power}` : "1"));
  }
  picture.append(...bars(sizes, scale, [left, top, width, height]));
  columns.forEach(({ size, label, pick }, i) => {
    const step = width / columns.length;
    const place = { class: "column", x: left + i * step, y: top, width: step, height };
    const column = svg("rect", place, svg("title", {}, `${label}: ${size.toPrecision(2)}`));
    column.addEventListener("click", pick);
    picture.append(column);
  });
  const [first, last] = [columns[0], columns[columns.length - 1]].map(({ label }) => label.replace(/^(.{15}).{2,}/u, "$1…"));
  picture.append(svg("text", { class: "start", x: left, y: 119 }, first), svg("text", { class: "end", x: left + width, y: 119 }, last));
  return picture;
}
