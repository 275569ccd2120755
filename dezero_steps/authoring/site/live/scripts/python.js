/* The page's side of Python: start it on the first run, show what it is doing, and stop it. */

import { button, html } from "./dom.js";

/** @typedef {{ request: () => object, listen: (report: News) => void, end: (why: string) => void }} Job */

/** @type {Worker | null} */
let worker = null;
/** @type {Job[]} The first one is running. */
let jobs = [];

const label = html("span", { role: "status" });
const bar = html("progress", { "aria-label": "Python's progress" });
const stopButton = button("Stop", () => stop("Stopped. Python will start afresh on the next run."));
const slow = html("small", { hidden: "" }, "Training a network can take many minutes in a browser.");
const panel = html("div", { class: "dz-status", hidden: "" }, html("div", {}, label, slow), bar, stopButton);
let slowTimer = 0;
document.body.append(panel);

/**
 * @param {string} text
 * @param {number} [share] how much is done, if that is known
 */
export function status(text, share) {
  if (label.textContent !== text) label.textContent = text;
  bar.hidden = share === undefined;
  bar.value = share ?? 0;
}

/**
 * Run a request, after those that are waiting.
 * @param {Job["request"]} request
 * @param {Job["listen"]} listen
 * @returns {Promise<string>} why it was cut short, or ""
 */
export function run(request, listen) {
  return new Promise((end) => {
    if (jobs.push({ request, listen, end }) === 1) next();
  });
}

/**
 * End Python, and with it every job and variable.
 * @param {string} why
 */
export function stop(why) {
  if (worker) worker.onmessage = worker.onerror = null;
  worker?.terminate();
  worker = null;
  for (const job of jobs) job.end(why);
  jobs = [];
  next();
}

function next() {
  panel.hidden = !jobs.length;
  slow.hidden = true;
  clearTimeout(slowTimer);
  if (!jobs.length) return;
  if (worker) status("Running…");
  else status("Loading Python…", 0);
  worker ??= start();
  worker.postMessage(JSON.stringify(jobs[0].request()));
}

function start() {
  const started = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
  started.onerror = () => stop("Python could not be loaded. Check your connection, and run again.");
  started.onmessage = ({ data }) => {
    const report = JSON.parse(data);
    if (report.type === "broken") {
      const tooDeep = /call stack|too much recursion/.test(report.text);
      const cause = tooDeep ? "The calls or the objects were nested more deeply than a browser allows." : report.text;
      stop(`Python has failed, and will start afresh on the next run. ${cause}`);
    } else if (report.type === "end") {
      jobs.shift()?.end("");
      next();
    } else if (report.type === "loading") {
      const size = `${Math.round(DOWNLOAD_BYTES / 1e6)} MB`;
      status(report.share < 1 ? `Loading Python (${size})…` : "Starting Python…", 0.85 * report.share);
    } else {
      if (report.type === "begin") {
        status("Running…");
        clearTimeout(slowTimer);
        slowTimer = setTimeout(() => (slow.hidden = false), 15_000);
      }
      jobs[0]?.listen(report);
    }
  };
  return started;
}
