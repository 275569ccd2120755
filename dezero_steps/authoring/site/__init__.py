"""Build the course as a static website, from the stored notebooks."""

import io
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.util.console import strip_escape_sequences
from sphinx.util.docutils import docutils_namespace, patch_docutils

from ...errors import CourseError
from . import folder, links, live, pages

SETTINGS: dict[str, Any] = {
    "project": "dezero-steps",
    "extensions": [
        "myst_nb",
        "sphinx.ext.githubpages",
        f"{__name__}.mathml",
        f"{__name__}.searching",
    ],
    "nb_execution_mode": "off",
    "myst_enable_extensions": ["amsmath", "dollarmath", "html_image"],
    "myst_dmath_double_inline": True,  # as in Jupyter, $$ needs no blank line before it
    "myst_heading_anchors": 4,
    "smartquotes": False,
    "suppress_warnings": ["myst.header", "misc.highlighting_failure"],
    "html_theme": "furo",
    "html_title": "dezero-steps",
    "html_math_renderer": "mathml",
    "html_static_path": [str(Path(__file__).with_name("static"))],
    "html_css_files": ["course.css"],
    "html_js_files": [("course.js", {"defer": "defer"})],
    "html_copy_source": False,
    "html_show_copyright": False,
    "html_use_index": False,
}


def _run_sphinx(sources: Path, built: Path, documents: list[str]) -> list[str]:
    """Build the pages, and return Sphinx's warnings, with paths as they are in the checkout."""
    log = io.StringIO()
    with patch_docutils(), docutils_namespace():
        Sphinx(
            sources,
            confdir=None,
            outdir=built,
            doctreedir=built.with_name("doctrees"),
            buildername="html",
            confoverrides=SETTINGS | {"include_patterns": documents},
            status=None,
            warning=log,
        ).build()
    text = strip_escape_sequences(log.getvalue()).replace(f"{sources}{os.sep}", "")
    return [line for line in text.splitlines() if line.strip()]


def build_site(target: Path, is_live: bool = False) -> dict[str, str]:
    """Write the website into `target`. If a page has a fault, `target` stays as it was.

    For a live site, return why each exercise cannot be answered there, or "" if it can.
    """
    folder.refuse_unless_ours(target)
    with tempfile.TemporaryDirectory() as scratch:
        sources, built = (Path(scratch).resolve() / name for name in ("sources", "built"))
        faults = _run_sphinx(sources, built, pages.write(sources, is_live))
        obstacles = live.add(built, built.with_name("work")) if is_live and not faults else {}
        # Sphinx checks Markdown's links. Those written as HTML show only in the finished pages.
        if faults := faults or links.faults(built):
            print(*faults, sep="\n", file=sys.stderr)
            raise CourseError("The website has broken links or other faults, as listed above.")
        folder.publish(built, target)
    return obstacles
