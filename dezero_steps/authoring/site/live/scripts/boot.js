/* Start Python with the course in it. The worker does this, and so does the build, under Node. */

import { instance } from "@viz-js/viz";

const START = `
import io, pathlib, sys, tarfile
with tarfile.open(fileobj=io.BytesIO(archive.to_bytes()), mode="r|xz") as packed:
    for member in packed:  # extractall takes several times as long, over owners and modes
        path = pathlib.Path("/course", member.name)
        if member.isdir():
            path.mkdir(parents=True, exist_ok=True)
        else:
            path.write_bytes(packed.extractfile(member).read())
sys.path += ["/course", "/course/dezero_steps/browser/stand_ins"]
import IPython
from dezero_steps.browser.requests import connect
connect(send, graphviz)
`;

/**
 * @param {string} folder where Pyodide's files are, as a URL that ends in a slash
 * @param {Promise<Uint8Array>} archive
 * @param {(event: string) => void} send
 */
export async function boot(folder, archive, send) {
  /** @type {typeof import("pyodide")} */
  const { loadPyodide } = await import(`${folder}pyodide.mjs`);
  const [pyodide, viz, bytes] = await Promise.all([loadPyodide(), instance(), archive]);
  pyodide.setStdin({ error: true });
  /** @type {(dot: string, format: string, engine: string) => string} */
  const graphviz = (dot, format, engine) => JSON.stringify(viz.render(dot, { format, engine }));
  const globals = pyodide.toPy({ send, graphviz });
  globals.set("archive", bytes);
  /** @type {(request: string) => void} */
  const answer = pyodide.runPython(START, { globals });
  return { pyodide, answer };
}
