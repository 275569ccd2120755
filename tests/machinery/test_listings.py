"""`show` and `diff`, as a notebook and the command use them."""

import html
import re
import subprocess
import sys

import pytest

from dezero_steps import catalog, diff, show
from dezero_steps.errors import CourseError
from dezero_steps.reading import source


def visible(markup):
    return html.unescape(re.sub(r"<[^>]+>", "", markup))


def test_every_way_to_name_steps_and_symbols():
    assert repr(diff(14)) == repr(diff(13, 14)) == repr(diff("step13", "14"))
    assert repr(diff(13, 16, "Variable")).startswith("Step 13 → step 16\n@@ Variable.")
    assert "@@ Sub, sub @@" in repr(diff(22, "Sub", "sub"))
    assert "+class Variable" in repr(diff(1))
    assert repr(diff(14, "Square")).endswith("No changes.")
    assert show(14).plain() == source.files(14)["step14.py"]
    assert show(14, "Add", "add").plain() == f"{source.code(14, 'Add')}\n\n{source.code(14, 'add')}"
    assert "# functions/arithmetic.py\n" in show(23).plain()


def test_a_named_symbol_is_shown_whole_and_alone():
    listing = diff(14, "Variable.backward")
    assert "def backward" in repr(listing)
    assert "def cleargrad" not in repr(listing) + listing.plain()
    assert "def cleargrad" in diff(14).plain()


def test_every_form_has_the_same_lines_with_their_signs():
    listing = diff(14)
    assert re.sub(r"\x1b\[\d+m", "", listing.ansi()) == f"{listing!r}\n"
    for markup in (listing._repr_html_(), listing.side_by_side()):
        for sign, code in re.findall(r"^([+-])(.+)", repr(listing), re.MULTILINE):
            assert f"{sign} {code}" in visible(markup)
    assert "\x1b[" in show(14).ansi()


def test_code_stays_text(tmp_path, monkeypatch):
    monkeypatch.setattr(catalog, "SNAPSHOTS", tmp_path)
    line = 'tag = "<script>&amp;</script>"'
    (tmp_path / "step01.py").write_text(f"{line}\n")
    for markup in (show(1)._repr_html_(), diff(1)._repr_html_(), diff(1).side_by_side()):
        assert "<script>" not in markup
        assert line in visible(markup)


@pytest.mark.parametrize("arguments", [(0,), (14, 999), (14, "nothing"), (13, 14, 15), (14, None)])
def test_bad_requests_get_one_line(arguments):
    for listing in (show, diff):
        with pytest.raises(CourseError, match=r"\A.+\Z"):
            listing(*arguments)


def test_listings_load_nothing_heavy():
    script = "import sys, dezero_steps; dezero_steps.diff(14).ansi(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "dezero_steps.reading.listings" in loaded
    assert not {"numpy", "IPython", "dezero_steps.step14"} & set(loaded)
