/**
 * A line of Python. One that is too long wraps, and carries on further in than it began.
 * @param {string[][]} tokens a class and a text for each
 */
function codeLine(tokens) {
  const line = html("div", { class: "line" }, ...tokens.map(([kind, text]) => html("span", { class: kind }, text)));
  line.style.setProperty("--indent", `${(line.textContent ?? "").search(/\S|$/) + 4}ch`);
  return line;
}
