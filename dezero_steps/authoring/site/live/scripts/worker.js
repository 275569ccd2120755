/* Python's own thread, which the page can end at any moment. Messages both ways are JSON. */

import { boot } from "./boot.js";

/** @param {object} message */
const post = (message) => postMessage(JSON.stringify(message));
/** @param {unknown} error */
const fail = (error) => post({ type: "broken", text: String(error).slice(0, 300) });

/* Pyodide does not say how far its download has come, and waits for ever if that fails. */
const plainFetch = fetch;
let received = 0;
/** @type {typeof fetch} */
globalThis.fetch = async (address, options) => {
  try {
    const response = await plainFetch(address, options);
    if (!response.ok || !response.body) throw new Error(`${address} gave status ${response.status}`);
    const counter = new TransformStream({
      transform(chunk, out) {
        received += chunk.length;
        post({ type: "loading", share: Math.min(received / DOWNLOAD_BYTES, 1) });
        out.enqueue(chunk);
      },
    });
    const bytes = await new Response(response.body.pipeThrough(counter)).arrayBuffer();
    const type = String(address).endsWith(".wasm") ? "application/wasm" : "application/octet-stream";
    return new Response(bytes, { headers: { "content-type": type } });
  } catch (error) {
    fail(error);
    throw error;
  }
};

const folder = new URL(".", import.meta.url).href;
const archive = fetch(`${folder}course.tar.xz`).then(async (r) => new Uint8Array(await r.arrayBuffer()));
const started = boot(folder, archive, (event) => postMessage(event)).finally(() => {
  globalThis.fetch = plainFetch;
});

onmessage = ({ data }) => {
  started.then(({ answer }) => answer(data)).then(() => post({ type: "end" }), fail);
};
