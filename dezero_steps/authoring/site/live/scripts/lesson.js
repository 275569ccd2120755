/* Bring a lesson's page to life. */

import { Cell } from "./cell.js";
import { button, html, pageData } from "./dom.js";
import { download, notebook } from "./downloads.js";
import * as python from "./python.js";
import * as saved from "./saved.js";

/** @type {Lesson} */
const lesson = pageData();
const elements = document.querySelectorAll("article .cell");
const cells = saved.cellKeys(lesson).map((key, i) => new Cell(elements[i], lesson.cells[i], key, () => run(i)));
const sources = () => cells.map((cell) => cell.source);

/**
 * Run a cell. Python first runs the cells above that it needs, and those keep their stored
 * outputs unless they were edited or go wrong.
 * @param {number} index
 */
async function run(index) {
  const target = cells[index];
  if (target.runButton.ariaDisabled || target.original.obstacle) return;
  target.runButton.ariaDisabled = "true";
  let current = target;
  let quiet = false;
  let failedAbove = false;
  const cutShort = await python.run(
    () => ({ cell: index, sources: sources() }),
    (report) => {
      if (report.type === "begin") {
        current = cells[report.cell ?? index];
        quiet = current !== target && !(current.isEdited && report.whole);
        if (!quiet) current.begin();
        current.showState();
        if (current !== target) python.status(`Running the cells above: ${cells.indexOf(current) + 1} of ${index}…`);
        else if (failedAbove) target.outputs.note("A cell above, which ran first, ended in an error.");
      } else if (report.type !== "loading") {
        if (quiet && (report.type === "error" || report.type === "unavailable")) {
          quiet = false;
          current.begin();
        }
        failedAbove ||= report.type === "error";
        if (!quiet) current.add(report);
      }
    },
  );
  if (cutShort) target.outputs.note(cutShort);
  target.runButton.ariaDisabled = null;
}

function restart() {
  python.stop("Stopped. Python will start afresh on the next run.");
  restarted.textContent = "Done: the next run starts from the top.";
  setTimeout(() => (restarted.textContent = ""), 5000);
}

const restarted = html("span", { class: "dz-state", role: "status" });
const save = () => download(lesson.file, () => notebook(lesson.file, sources()));
document.querySelector(".dz-about")?.replaceChildren(
  html("p", {}, "Python runs in your browser. Click on a cell to edit it, and press Run or Shift+Enter. ",
    "Your changes stay in this browser: see ", html("a", { href: "../work.html" }, "your work"), "."),
  html("div", { class: "dz-bar" }, button("Download notebook", save), button("Restart Python", restart), restarted),
);

/* Follow another tab, so that typing here does not undo what was typed there. */
addEventListener("storage", ({ key, newValue }) => {
  const cell = cells.find((cell) => key === saved.PREFIX + cell.key);
  cell?.replace(newValue ?? cell.original.source);
});
