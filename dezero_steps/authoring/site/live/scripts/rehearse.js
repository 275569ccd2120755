/* node rehearse.js FOLDER SECONDS: run the cells that stdin names, and print what became of each. */

import { readFile } from "node:fs/promises";
import { json } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import { boot } from "./boot.js";

const [folder, seconds] = process.argv.slice(2);
let deadline = Infinity;
/* Python polls this for a signal. 2 is Ctrl+C, which ends a cell that has run for too long. */
const signal = {
  get 0() {
    if (Date.now() < deadline) return 0;
    deadline = Date.now() + 1000;
    return 2;
  },
  set 0(_) {},
};

/** Start Python, and give a function that starts a lesson in it. */
async function start() {
  const archive = readFile(`${folder}/course.tar.xz`).then((bytes) => new Uint8Array(bytes));
  const { pyodide } = await boot(`${pathToFileURL(folder)}/`, archive, () => {});
  pyodide.setStdout({ batched: console.error });
  pyodide.setInterruptBuffer(signal);
  return pyodide.runPython(`
    import json
    from dezero_steps.browser.rehearsal import Kernel, attempt

    def lesson(sources):
        kernel = Kernel()
        return lambda index: json.dumps(attempt(kernel, index, list(sources)))

    lesson
  `);
}

let lesson = await start();
for (const { sources, indices } of await json(process.stdin)) {
  let attempt = lesson(sources);
  for (const index of indices) {
    try {
      deadline = Date.now() + 1000 * seconds;
      const result = attempt(index);
      deadline = Infinity;
      console.log(result);
    } catch (error) {
      deadline = Infinity;
      const cause = error.message.trim().split("\n").at(-1);
      console.log(JSON.stringify({ fault: `It stops Python in a browser: ${cause}`, text: "", seconds: 0 }));
      lesson = await start();
      attempt = lesson(sources);
    }
  }
}
