/* What every page of the site needs. This runs before Sphinx's own handlers, as it is deferred. */

/** Mark the words that were searched for. Sphinx would wrap them in elements, even in a <style>. */
function markSearchedWords() {
  const address = new URL(location.href);
  const query = localStorage.getItem("sphinx_highlight_terms") || address.searchParams.get("highlight");
  localStorage.removeItem("sphinx_highlight_terms");
  if (address.searchParams.has("highlight")) {
    address.searchParams.delete("highlight");
    history.replaceState(history.state, "", address);
  }
  const article = document.querySelector("article");
  if (!query || !article || !CSS.highlights || document.getElementById("search-results")) return;

  const marks = new Highlight();
  const words = query.split(/\s+/).filter(Boolean).map((word) => word.replace(/[^\p{L}\p{N}_]/gu, "."));
  const texts = document.createTreeWalker(article, NodeFilter.SHOW_TEXT);
  while (words.length && texts.nextNode()) {
    const node = texts.currentNode;
    if (node.parentElement?.matches("script, style")) continue;
    for (const { 0: word, index } of node.nodeValue?.matchAll(new RegExp(words.join("|"), "giu")) ?? []) {
      const range = new Range();
      range.setStart(node, index);
      range.setEnd(node, index + word.length);
      marks.add(range);
    }
  }
  CSS.highlights.set("searched", marks);
  addEventListener("keydown", ({ key }) => key === "Escape" && marks.clear());
}

/** Bring this page's entry to the middle of the sidebar. */
function showPlaceInSidebar() {
  const [list, entry] = [".sidebar-scroll", ".sidebar-scroll .current-page"].map((s) => document.querySelector(s));
  if (!list || !entry) return;
  const offset = entry.getBoundingClientRect().top - list.getBoundingClientRect().top;
  list.scrollBy({ top: offset - list.clientHeight / 2, behavior: "instant" });
}

/** Phones hide scroll bars, so say in words when a formula, a plot or a graph goes on to the side. */
function cueWideThings() {
  /** @type {WeakMap<Element, HTMLElement>} */
  const cues = new WeakMap();
  const sizes = new ResizeObserver((entries) => {
    for (const { target } of entries) {
      const cue = cues.get(target) ?? document.createElement("span");
      cues.set(target, Object.assign(cue, { className: "dz-cue", textContent: "Scroll sideways for more →" }));
      if (target.scrollWidth > target.clientWidth + 4) target.after(cue);
      else cue.remove();
    }
  });
  const scrollers = ".dz-math-block, .table-wrapper, .tag_wide .cell_output, .tag_wide .text_html, [style='overflow-x:auto']";
  const measure = () => {
    sizes.disconnect();
    for (const element of document.querySelectorAll(`article :is(${scrollers}, .dz-scroll)`)) sizes.observe(element);
  };
  document.addEventListener("load", measure, true); /* a picture, perhaps from a cell that has run */
  document.fonts.addEventListener("loadingdone", measure);
  measure();
}

showPlaceInSidebar();
cueWideThings();
markSearchedWords();
