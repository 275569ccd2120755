/* The playground. Its whole state is in the address, after the #, which no server sees. */

import { button, html, pageData } from "./dom.js";
import { makeEditor } from "./editor.js";
import { Outputs, sandboxed } from "./outputs.js";
import * as python from "./python.js";

const MAX_LINK = 60_000;
const EXAMPLE = `import numpy as np
from dezero import Variable  # the step that you chose above
from dezero_steps import play

x = Variable(np.array(2.0))
y = x
for _ in range(2):
    y = y * x + 1
play(y, names={"x": x, "y": y})`;

/** @type {[number, string][]} */
const steps = pageData();
const plain = { autocapitalize: "off", autocomplete: "off", autocorrect: "off", spellcheck: "false" };
const step = html("select", {}, ...steps.map(([number, title]) => new Option(`${number} · ${title}`, `${number}`)));
const kind = html("select", {}, new Option("A formula", "formula"), new Option("A program", "program"));
const formula = html("input", plain);
const values = html("input", plain);
const code = html("div", { class: "dz-program" });
const message = html("p", { class: "dz-note", role: "status" });
const outputs = new Outputs(sandboxed);
const runButton = button("Run", run, "dz-primary");
let program = "";
const editor = makeEditor(code, program, { changed: (text) => text === program || ((program = text), update()), run });

/** @param {string} text @param {Element} control */
const field = (text, control) => html("label", {}, html("span", {}, text), control);
const help = "Use + - * / ** @ and functions such as exp, sin, tanh and sum. A value is a number or a list.";
const formulaFields = html("div", {}, html("div", { class: "dz-fields" }, field("Formula", formula), field("Values", values)),
  html("p", { class: "dz-state" }, help));

/** @returns {Record<string, string>} */
function request() {
  if (kind.value === "program") return { step: step.value, program };
  return { step: step.value, formula: formula.value, values: values.value };
}

const link = () => new URL(`#${new URLSearchParams(request())}`, location.href).href;
let timer = 0;

function showFields() {
  formulaFields.hidden = kind.value === "program";
  code.hidden = !formulaFields.hidden;
}

/** Keep the address up to date, for a reload. Browsers limit how often it may change. */
function update() {
  showFields();
  message.textContent = "";
  clearTimeout(timer);
  timer = setTimeout(() => link().length <= MAX_LINK && history.replaceState("typed here", "", link()), 300);
}

/** Fill in the form from the address. Nothing runs. */
function load() {
  const tooLong = location.href.length > MAX_LINK;
  const given = new URLSearchParams(tooLong ? "" : location.hash.slice(1));
  const known = steps.find(([number]) => number === Number(given.get("step") ?? 40));
  step.value = `${(known ?? steps[steps.length - 1])[0]}`;
  kind.value = given.has("program") ? "program" : "formula";
  formula.value = given.get("formula") ?? "x**2 + 3*x*w";
  values.value = given.get("values") ?? "x=2, w=0.5";
  program = (given.get("program") ?? EXAMPLE).replace(/\r\n?/g, "\n");
  editor.set(program);
  outputs.clear();
  showFields();
  const notes = [];
  if (tooLong) notes.push(`This link has more than ${MAX_LINK.toLocaleString("en")} characters, and was not read.`);
  if (!known && given.has("step")) notes.push("This site does not have the link's step, so the last one is chosen.");
  if (history.state === null && (given.has("program") || given.has("formula"))) {
    notes.push("This came in a link, and has not run. Read it, and press Run if you trust it.");
  }
  message.textContent = notes.join(" ");
}

async function run() {
  if (runButton.ariaDisabled) return;
  runButton.ariaDisabled = "true";
  message.textContent = "";
  const asked = request(); /* now: another link may be opened while Python loads */
  const cutShort = await python.run(() => asked, (report) => {
    if (report.type === "begin") outputs.clear();
    else if (report.type !== "loading") outputs.add(report);
  });
  if (cutShort) outputs.note(cutShort);
  runButton.ariaDisabled = null;
}

async function share() {
  if (link().length > MAX_LINK) {
    message.textContent = `A link holds at most ${MAX_LINK.toLocaleString("en")} characters: shorten the program.`;
    return;
  }
  history.replaceState("typed here", "", link());
  try {
    await navigator.clipboard.writeText(link());
    message.textContent = "The link is copied.";
  } catch {
    message.textContent = "Copy the link from the address bar.";
  }
}

for (const control of [step, kind, formula, values]) control.addEventListener("input", update);
for (const input of [formula, values]) input.addEventListener("keydown", (e) => e.key === "Enter" && !e.isComposing && run());
addEventListener("hashchange", load);
document.getElementById("dz-playground")?.replaceChildren(
  html("div", { class: "dz-fields" }, field("Step", step), field("Type", kind)),
  formulaFields,
  code,
  html("div", { class: "dz-bar" }, runButton, button("Copy link", share)),
  message,
  outputs.element,
);
load();
