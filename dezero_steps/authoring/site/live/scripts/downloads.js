/* Give the visitor's work back as notebooks. */

import { html } from "./dom.js";

/** @param {string} address relative to this script */
export async function fetchText(address) {
  const response = await fetch(new URL(address, import.meta.url));
  if (!response.ok) throw new Error(`${address} gave status ${response.status}`);
  return response.text();
}

/**
 * The stored lesson with these sources in its code cells. A changed cell loses its old output.
 * @param {string} file
 * @param {(string | null)[]} sources
 */
export async function notebook(file, sources) {
  const stored = JSON.parse(await fetchText(`lessons/${file}`));
  /** @type {{ cell_type: string, source: string[] }[]} */
  const cells = stored.cells;
  cells.filter((cell) => cell.cell_type === "code").forEach((cell, index) => {
    const source = sources[index];
    if (source === null || source === [cell.source].flat().join("")) return;
    Object.assign(cell, { source: source.split(/(?<=\n)/), outputs: [], execution_count: null });
  });
  return `${JSON.stringify(stored, null, 1)}\n`;
}

/**
 * @param {string} name
 * @param {() => Promise<BlobPart>} make
 */
export async function download(name, make) {
  try {
    const href = URL.createObjectURL(new Blob([await make()], { type: "application/octet-stream" }));
    html("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } catch (error) {
    alert(`${name} could not be downloaded. Your work is still here. ${error}`);
  }
}
