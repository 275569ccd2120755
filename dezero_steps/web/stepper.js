/* Previous and Next, with a button for each stop, or a slider if there are many. */

const MOST_BUTTONS = 20;

/**
 * @param {{label: string, title: string, marked?: boolean}[]} stops
 * @param {(stop: number) => void} go
 */
function stepper(stops, go) {
  let current = 0;
  const last = stops.length - 1;
  /** @type {(stop: number) => void} */
  const jump = (stop) => go(Math.max(0, Math.min(last, stop)));
  const keys = {
    ArrowLeft: () => jump(current - 1), ArrowRight: () => jump(current + 1),
    Home: () => jump(0), End: () => jump(last),
  };
  const previous = button("‹ Previous", {}, keys.ArrowLeft);
  const next = button("Next ›", {}, keys.ArrowRight);
  const slider = html("input", { type: "range", min: 0, max: last, "aria-label": "Place" });
  slider.addEventListener("input", () => jump(slider.valueAsNumber));
  const place = html("span", { class: "muted" });
  const numbers = (stops.length > MOST_BUTTONS ? [] : stops).map(({ label, title, marked }, stop) =>
    button(label, { class: marked ? "stop marked" : "stop", title, "aria-label": title }, () => jump(stop)),
  );
  const element = html("div", { class: "bar" }, previous, next, ...(numbers.length ? numbers : [slider, place]));

  /** @param {number} stop */
  function show(stop) {
    if (numbers[current]?.matches(":focus")) numbers[stop].focus({ preventScroll: true });
    current = slider.valueAsNumber = stop;
    place.textContent = `${stops[stop].label} of ${stops[last].label}`;
    previous.setAttribute("aria-disabled", String(stop === 0));
    next.setAttribute("aria-disabled", String(stop === last));
    numbers.forEach((number, i) => fill(number, { "aria-current": String(i === stop), tabindex: i === stop ? 0 : -1 }, []));
  }
  return { element, next, keys, show };
}
