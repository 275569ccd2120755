"""A Sphinx extension that lets a search find a lesson by its number.

Sphinx's search drops numbers from a query, but it matches the whole query against index entries.
"""

import re

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.util.typing import ExtensionMetadata


def _add_entries(app: Sphinx, doctree: nodes.document) -> None:
    if found := re.match(r"notebooks/(0?([1-9]\d*[a-z]?))_", app.env.docname):
        labels = dict.fromkeys(found.groups())  # "07" and "7"
        queries = [word + label for label in labels for word in ("", "lesson ", "step ")]
        doctree += addnodes.index(entries=[("single", text, "", "main", None) for text in queries])


def setup(app: Sphinx) -> ExtensionMetadata:
    app.connect("doctree-read", _add_entries)
    return {"parallel_read_safe": True}
