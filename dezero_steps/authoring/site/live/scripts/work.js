/* The list of solved exercises, and downloads of the visitor's notebooks. */

import { strToU8, zipSync } from "fflate";
import { button, html, pageData } from "./dom.js";
import { download, fetchText, notebook } from "./downloads.js";
import * as saved from "./saved.js";

/** @type {{ file: string, title: string, exercises: string[] }[]} */
const lessons = pageData();
const edited = () => lessons.filter(({ file }) => saved.hasEdits(file));
/** @param {string[]} exercises */
const solved = (exercises) => exercises.filter((name) => saved.read(saved.passKey(name)) !== null).length;

/** @param {string} file */
async function withEdits(file) {
  /** @type {Lesson} */
  const lesson = JSON.parse(await fetchText(`lessons/${file}.json`));
  return notebook(file, saved.cellKeys(lesson).map(saved.read));
}

async function archive() {
  const entries = edited().map(async ({ file }) => [file, strToU8(await withEdits(file))]);
  return new Uint8Array(zipSync(Object.fromEntries(await Promise.all(entries))));
}

/** @param {typeof lessons[number]} lesson */
function row({ file, title, exercises }) {
  const count = solved(exercises);
  const cells = [
    html("a", { href: `notebooks/${file.replace(/ipynb$/, "html")}` }, title),
    exercises.length ? `${count} of ${exercises.length}${count === exercises.length ? " ✓" : ""}` : "",
    saved.hasEdits(file) ? button("Download", () => download(file, () => withEdits(file))) : "",
  ];
  return html("tr", {}, ...cells.map((content) => html("td", {}, content)));
}

function show() {
  const all = lessons.flatMap(({ exercises }) => exercises);
  const everything = button("Download all as a ZIP", () => download("dezero-course.zip", archive), "dz-primary");
  everything.hidden = !edited().length;
  const head = html("tr", {}, ...["Lesson", "Solved", "Your notebook"].map((text) => html("th", {}, text)));
  document.getElementById("dz-work")?.replaceChildren(
    html("div", { class: "dz-bar" }, html("b", {}, `You have solved ${solved(all)} of ${all.length} exercises.`), everything),
    html("table", { class: "docutils" }, html("thead", {}, head), html("tbody", {}, ...lessons.map(row))),
  );
}

addEventListener("pageshow", show);
addEventListener("storage", show);
