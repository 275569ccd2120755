/* CodeMirror, set up for a cell of Python. Pages load this only when someone starts to edit. */

import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { pythonLanguage } from "@codemirror/lang-python";
import { bracketMatching, indentOnInput, indentUnit, syntaxHighlighting } from "@codemirror/language";
import { EditorView, keymap } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";

/**
 * @param {Element} parent
 * @param {string} text
 * @param {{ changed: (text: string) => void, run: () => void }} on
 */
export function makeEditor(parent, text, on) {
  const run = () => (on.run(), true);
  const view = new EditorView({
    parent,
    doc: text,
    extensions: [
      keymap.of([{ key: "Shift-Enter", run }, { key: "Mod-Enter", run }, indentWithTab]),
      keymap.of([...defaultKeymap, ...historyKeymap]),
      history(),
      pythonLanguage,
      indentUnit.of("    "),
      indentOnInput(),
      bracketMatching(),
      syntaxHighlighting(classHighlighter),
      EditorView.contentAttributes.of({ "aria-label": "Python code. Escape and then Tab leaves it." }),
      EditorView.updateListener.of((update) => update.docChanged && on.changed(update.state.doc.toString())),
    ],
  });
  return {
    /** @param {string} insert replaces the text, in a way that can be undone */
    set(insert) {
      view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert } });
    },
    /** @param {number} anchor @param {number} head */
    select(anchor, head = anchor) {
      view.dispatch({ selection: { anchor, head } });
      view.focus();
    },
  };
}
