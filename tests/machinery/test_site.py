"""The website builds offline, works in a browser, and refuses broken links and others' folders."""

import re
import shutil
from dataclasses import replace
from importlib import import_module

import nbformat
import numpy as np
import pytest
from click.testing import CliRunner
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from playwright.sync_api import expect, sync_playwright

from dezero_steps import catalog, draw, explore, play, step14
from dezero_steps.authoring import predictions
from dezero_steps.authoring.__main__ import main
from dezero_steps.authoring.lessons import METADATA
from dezero_steps.errors import CourseError

for library in ("furo", "latex2mathml", "myst_nb"):
    pytest.importorskip(library, reason="needs the site extra")
folder = import_module("dezero_steps.authoring.site.folder")
links = import_module("dezero_steps.authoring.site.links")

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore::PendingDeprecationWarning:myst_parser"),
]

API = catalog.ROOT / "docs" / "api.md"
MORE = catalog.Sitting(2, "b", "more", "More", 5)
STEPS = catalog.get_step(1), replace(catalog.get_step(2), later_sittings=(MORE,))
PROSE = r"""A zebra has $x < y$ stripes, as [the guide](../docs/guide.md#the-details) says:
$$\begin{aligned} y &= \frac{a}{b} \\ &= TERMS \end{aligned}$$
""".replace("TERMS", " + ".join(["x^2"] * 40))
ASIDE = (
    "<details>\n<summary><b>Aside:</b> speed</summary>\n\n> It takes $n^2$ `steps`.\n\n</details>"
)


def write_course(root, monkeypatch):
    """A course of two lessons with a formula, a graph and a player, and a manual."""
    monkeypatch.setattr(catalog, "ROOT", root)
    monkeypatch.setattr(catalog, "steps", lambda: STEPS)
    for name in ("notebooks", "docs"):
        (root / name).mkdir(parents=True)
    (root / "LICENSE").write_text("MIT")
    (root / "README.md").write_text("# Read me\n\n[Guide](docs/guide.md), [licence](LICENSE)\n")
    (root / "docs" / "guide.md").write_bytes("\ufeff# 手引き\r\n\r\n## The details\r\n".encode())

    x = step14.Variable(np.array(3.0))
    y = step14.add(step14.square(x), x)
    outputs = [
        new_output("display_data", show(y)._repr_mimebundle_()) for show in (draw, play, explore)
    ]
    never_run = new_code_cell("raise SystemExit", outputs=outputs)
    guessed = new_code_cell("print(6 * 7)", outputs=[new_output("stream", text="42\n")])
    predictions.fold(guessed)
    for name, text, cells in [
        (catalog.SYLLABUS, f"# Start\n\n[Begin]({STEPS[0].notebook.name})", []),
        (STEPS[0].notebook.name, f"# 1 · First\n\n{PROSE}", [never_run]),
        (STEPS[1].notebook.name, "# 2 · Second", []),
        (MORE.notebook.name, f"# 2b · More\n\n{ASIDE}", [guessed]),
    ]:
        cells = [new_markdown_cell(text), *cells, new_markdown_cell("---\n\nneighbours")]
        nbformat.write(new_notebook(cells=cells, metadata=METADATA), root / "notebooks" / name)
    return root


def build(target):
    return CliRunner().invoke(main, ["site", str(target)], catch_exceptions=False)


@pytest.fixture
def course(tmp_path, monkeypatch):
    return write_course(tmp_path / "course", monkeypatch)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    base = tmp_path_factory.mktemp("site")
    with pytest.MonkeyPatch.context() as monkeypatch:
        write_course(base / "講座 course", monkeypatch)
        result = build(base / "ウェブ site")
    assert result.exit_code == 0, result.output
    return base / "ウェブ site"


def test_there_is_a_page_for_each_lesson_diff_and_part_of_the_manual(site):
    assert {path.relative_to(site).with_suffix("").as_posix() for path in site.rglob("*.html")} == {
        *("index", "search", "README", "docs/guide", "notebooks/00_start"),
        *(f"notebooks/{sitting.notebook.stem}" for step in STEPS for sitting in step.sittings),
        *("changes/index", "changes/01", "changes/02"),
    }


def test_asides_and_answers_are_folded(site):
    page = (site / "notebooks" / MORE.notebook.name).with_suffix(".html").read_text("utf-8")
    aside, answer = re.findall("<details>(.*?)</details>", page, re.DOTALL)
    assert "<math" in aside and "<code" in aside and "<pre>42" in answer


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


def test_a_lesson_reads_without_scripts(site, browser):
    with browser.new_page(java_script_enabled=False) as page:
        page.goto((site / "notebooks" / STEPS[0].notebook.name).with_suffix(".html").as_uri())
        for part in ("mfrac", ".cell_input pre", ".cell_output img"):
            expect(page.locator(part).first).to_be_visible()
        text = page.locator("article").inner_text()
        assert "Turn on scripts to" in text and "Run this cell" not in text


@pytest.mark.parametrize("width", [1280, 375])
def test_a_reader_with_no_network(site, browser, width):
    with browser.new_page(viewport={"width": width, "height": 800}, offline=True) as page:
        failures = []
        page.on("requestfailed", lambda request: failures.append(request.url))
        page.on("pageerror", lambda error: failures.append(error))
        article = page.locator("article")

        def follow(text):
            article.get_by_role("link", name=text).click()
            page.wait_for_load_state()
            assert page.evaluate("document.documentElement.scrollWidth") <= width

        page.goto((site / "index.html").as_uri())
        follow("the syllabus")
        follow("Begin")
        above, below = (part.bounding_box() for part in page.locator("mfrac > *").all())
        assert above["y"] < below["y"] and "$" not in article.inner_text()
        assert page.locator(".cell_output img").first.evaluate("image => image.naturalWidth") > 100

        caption = page.locator(".dz-player .caption")
        expect(caption).to_contain_text("Backward starts")
        page.get_by_role("button", name="Next ›").click()
        expect(caption).to_contain_text(" takes ")
        page.locator(".dz-explorer .box", has_text="Square").click()
        expect(page.locator(".dz-explorer h3")).to_have_text("Square")

        follow("What this step changed")
        expect(article).to_contain_text("+ class Variable")
        follow(STEPS[0].title)
        assert failures == []

        page.goto((site / "search.html").as_uri() + "?q=zebra")
        expect(page.locator("#search-results a")).to_have_text(["1 · First"], timeout=30_000)
        page.goto((site / "search.html").as_uri() + "?q=lesson+2b")
        expect(page.locator("#search-results a").first).to_have_text("2b · More", timeout=30_000)


def test_broken_links_and_formulas_fail_the_build_and_are_all_listed(course, tmp_path):
    (course / "README.md").write_text(
        "# Read me\n\n[a](notebooks/99_gone.ipynb) [b](docs/guide.md#no-such-part) ![c](lost.png)"
        "\n\n$\\nonsense{x}$ $x^1^2$\n"
    )
    result = build(tmp_path / "site")
    assert result.exit_code == 1 and not (tmp_path / "site").exists()
    for cause in ("README.md:3", "99_gone", "no-such-part", "lost.png", "nonsense", "x^1^2"):
        assert cause in result.stderr


def test_the_api_reference_is_a_page_of_the_manual(course, tmp_path):
    shutil.copy(API, course / "docs")
    (course / "docs" / "command.md").write_text("# The command\n\n## run\n")
    (course / "docs" / "book.md").write_text("# The book\n\n## Limits of the framework\n")
    result = build(tmp_path / "site")
    assert result.exit_code == 0, result.output
    assert 'href="docs/api.html">API reference' in (tmp_path / "site/index.html").read_text("utf-8")
    page = (tmp_path / "site/docs/api.html").read_text("utf-8")
    assert "<h3>core.Variable" in page and "<td><p>Keep the largest value of each patch." in page


def test_a_broken_link_written_as_html_fails_the_build(course, tmp_path):
    (course / "README.md").write_text('# Read me\n\n<a href="gone.html">a</a>\n')
    result = build(tmp_path / "site")
    assert result.exit_code == 1 and "README.html: broken link to gone.html" in result.stderr


def test_links_need_their_targets_and_pages_may_not_load_from_the_network(tmp_path):
    (tmp_path / "b c.html").write_text('<p id="here">')
    (tmp_path / "a.html").write_text(
        '<a href="b%20c.html?q=1#here"><a href="#"><a href="https://example.org/">'
        '<a href="b%20c.html#there"><img src="x.png"><script src="https://example.org/x.js">'
    )
    assert links.faults(tmp_path) == [
        "a.html: broken link to b%20c.html#there",
        "a.html: broken link to x.png",
        "a.html: needs the network for https://example.org/x.js",
    ]


def test_a_missing_lesson_is_named(course, tmp_path):
    (course / "notebooks" / STEPS[1].notebook.name).unlink()
    result = build(tmp_path / "site")
    assert result.exit_code == 1 and "run `build 2`" in result.stderr


@pytest.mark.parametrize("target, cause", [(".", "holds other files"), ("a.txt", "Cannot write")])
def test_a_place_that_the_build_did_not_make_is_left_alone(tmp_path, target, cause):
    (tmp_path / "a.txt").write_text("mine")
    result = build(tmp_path / target)
    assert result.exit_code == 1 and cause in result.stderr and result.stderr.count("\n") == 1
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a.txt": "mine"}


def test_building_again_replaces_only_what_the_last_build_wrote(tmp_path):
    built, target = tmp_path / "built", tmp_path / "site"
    built.mkdir()
    for name in ("index.html", "old.html"):
        (built / name).write_text("first")
    folder.publish(built, target)
    (target / "CNAME").write_text("mine")
    (built / "old.html").unlink()
    (built / "index.html").write_text("second")
    folder.refuse_unless_ours(target)
    folder.publish(built, target)

    (built / "CNAME").write_text("third")
    with pytest.raises(CourseError, match="would overwrite .*CNAME"):
        folder.publish(built, target)
    kept = {path.name: path.read_text() for path in target.glob("[!.]*")}
    assert kept == {"index.html": "second", "CNAME": "mine"}


def test_a_definition_that_several_steps_change_gets_a_history(tmp_path, monkeypatch):
    histories = import_module("dezero_steps.authoring.site.histories")
    first = catalog.steps()[:9]
    monkeypatch.setattr(catalog, "steps", lambda: first)
    (tmp_path / "changes").mkdir()
    written = histories.write(tmp_path)
    assert written["Variable.backward"] == [7, 8, 9]
    assert "(../changes/class-Variable-backward.md)" in histories.links(written, 8)
    page = (tmp_path / "changes/class-Variable-backward.html").read_text("utf-8")
    assert "dz-lineage" in page and "Run this cell" not in page
