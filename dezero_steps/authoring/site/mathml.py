"""A Sphinx extension that writes mathematics as MathML, which browsers set without a script."""

import re
from xml.etree import ElementTree

from docutils import nodes
from latex2mathml.converter import convert
from sphinx.application import Sphinx
from sphinx.util import logging
from sphinx.util.typing import ExtensionMetadata
from sphinx.writers.html5 import HTML5Translator

logger = logging.getLogger(__name__)


def to_mathml(latex: str, display: str) -> str:
    """Convert a formula for "inline" or "block" display, or raise an error that says why not."""
    # The converter knows this layout by another name.
    mathml = convert(latex.replace("{aligned}", "{align*}"), display=display)
    # It passes a command that it does not know through as text.
    if unknown := re.search(r"\\[a-zA-Z]+", "".join(ElementTree.fromstring(mathml).itertext())):
        raise ValueError(f"unknown command {unknown[0]}")
    return mathml


def _visit(translator: HTML5Translator, node: nodes.math | nodes.math_block) -> None:
    display = "block" if isinstance(node, nodes.math_block) else "inline"
    try:
        mathml = to_mathml(node.astext(), display)
    except Exception as error:  # the converter's errors share no other base class
        logger.warning("cannot set the formula %r: %r", node.astext(), error, location=node)
    else:
        translator.body.append(f'<span class="dz-math-{display}">{mathml}</span>')
    raise nodes.SkipNode


def setup(app: Sphinx) -> ExtensionMetadata:
    app.add_html_math_renderer("mathml", (_visit, None), (_visit, None))
    return {"parallel_read_safe": True}
