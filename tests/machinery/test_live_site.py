"""The live website, built from a few lessons, as a visitor uses it in Chromium and Firefox."""

import csv
import io
import re
import shutil
import threading
import zipfile
from base64 import b64encode
from importlib import import_module
from urllib.parse import urlencode

import nbformat
import pytest
from click.testing import CliRunner
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from PIL import Image
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

from dezero_steps import catalog, workspace
from dezero_steps.authoring.lessons import METADATA
from dezero_steps.cli import main
from dezero_steps.errors import CourseError
from tests.browsers import BROWSERS, launch

for library in ("furo", "latex2mathml", "myst_nb"):
    pytest.importorskip(library, reason="needs the site extra")
site = import_module("dezero_steps.authoring.site")
serving = import_module("dezero_steps.authoring.site.serving")

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("npm"), reason="needs npm"),
    pytest.mark.filterwarnings("ignore::PendingDeprecationWarning:myst_parser"),
]

PATIENCE = 240  # seconds; nothing waits this long unless it is broken
DESKTOP, PHONE = 1280, 390
LESSON = "notebooks/14_accumulation.html"
FORMULAS = r"$$\begin{bmatrix} 1 \\ 2 \\ 3 \\ 4 \end{bmatrix}$$" + f"\n\n$${'x^2 + ' * 12} 1$$"
PHOTO = "from PIL import Image\nfrom dezero_steps import check"


def syllabus():
    """The real start page, and then a matrix, wide things, and what a browser cannot run."""
    notebook = nbformat.read(catalog.NOTEBOOKS / catalog.SYLLABUS, as_version=4)
    for cell in notebook.cells:
        cell.source = re.sub(r"\[([^]]*)\]\([^)]*\)", r"\1", cell.source)
    Image.new("RGB", (900, 300)).save(picture := io.BytesIO(), "PNG")
    plot = new_output("display_data", {"image/png": b64encode(picture.getvalue()).decode()})
    blank = new_output("stream", text="1.count: not attempted yet.\n")
    notebook.cells[-1:-1] = [
        new_markdown_cell(FORMULAS),
        new_code_cell(f"{PHOTO}\n'</script>'", outputs=[plot]),
        new_code_cell('Image.new("L", (1, 1))\ncheck("1.count", ...)', outputs=[blank]),
    ]
    return notebook


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Lessons 14 and 15 are real. Those before are bare titles, which fill the sidebar cheaply."""
    root, steps = tmp_path_factory.mktemp("講座 course"), catalog.steps()[:15]
    (root / "notebooks").mkdir()
    for sitting in (sitting for step in steps for sitting in step.sittings):
        path = root / "notebooks" / sitting.notebook.name
        if sitting.number >= 14:
            shutil.copy(sitting.notebook, path)
        else:
            cells = [new_markdown_cell(f"# {sitting.heading}"), new_markdown_cell("neighbours")]
            nbformat.write(new_notebook(cells=cells, metadata=METADATA), path)
    nbformat.write(syllabus(), root / "notebooks" / catalog.SYLLABUS)
    (root / "README.md").write_text("# Read me\n")
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(catalog, "ROOT", root)
        monkeypatch.setattr(catalog, "steps", lambda: steps)
        monkeypatch.setattr(site.pages.histories, "write", lambda sources: {})
        monkeypatch.setattr(site.pages, "LINKABLE", ["README.md", "notebooks"])
        obstacles = site.build_site(root / "hosted" / "below", is_live=True)
    return root / "hosted", obstacles


@pytest.fixture(scope="module")
def address(built):
    with serving.server(built[0], 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/below/"
        server.shutdown()


class Visitor:
    def __init__(self, browser, address, downloads):
        self.browser, self.address, self.downloads = browser, address, downloads
        self.js = browser.execute_script

    def resize(self, width, height=800):
        self.browser.browsing_context.set_viewport(
            context=self.browser.current_window_handle, viewport={"width": width, "height": height}
        )

    def open(self, page, width=DESKTOP, height=800):
        self.resize(width, height)
        self.browser.get("about:blank")
        self.browser.get(self.address + page)
        assert self.js("return innerWidth") == width

    def until(self, condition):
        return WebDriverWait(self.browser, PATIENCE, 0.2).until(lambda _: condition())

    def find(self, selector, text="", within=None):
        """The first such element that is shown and holds `text`, once there is one."""
        script = """const [selector, text, within] = arguments;
            return [...(within ?? document).querySelectorAll(selector)]
                .find(e => e.checkVisibility() && e.textContent.includes(text))"""
        return self.until(lambda: self.js(script, selector, text, within))

    def click(self, selector, text="", within=None):
        element = self.find(selector, text, within)
        self.js("arguments[0].scrollIntoView({block: 'center', behavior: 'instant'})", element)
        element.click()

    def type(self, *keys, holding=None):
        actions = ActionChains(self.browser)
        if holding:
            actions.key_down(holding).send_keys(*keys).key_up(holding).perform()
        else:
            actions.send_keys(*keys).perform()

    def edit(self, cell):
        self.click("button", "Edit", cell)
        self.find(".cm-focused", within=cell)

    def run(self, cell, label="Run"):
        """Press a button, and give the outputs when Python has finished."""
        self.click("button", label, cell)
        self.until(lambda: self.js("return document.querySelector('.dz-status').hidden"))
        return cell.find_element("css selector", ".dz-outputs")

    def loaded(self):
        return self.js("return performance.getEntriesByType('resource').map(e => e.name)")

    def fits(self):
        return self.js("return document.documentElement.scrollWidth <= innerWidth")

    def download(self, label, name):
        self.click("button", label)
        path = self.downloads / name
        self.until(lambda: list(self.downloads.iterdir()) == [path] and path.stat().st_size)
        content = path.read_bytes()
        path.unlink()
        return content


@pytest.fixture(scope="module", params=BROWSERS)
def visitor(request, address, tmp_path_factory):
    downloads = tmp_path_factory.mktemp("downloads")
    with launch(request.param, downloads, bidi=True) as browser:
        yield Visitor(browser, address, downloads)


def test_the_build_finds_which_exercises_a_browser_can_check(built):
    assert built[1]["14.accumulate"] == ""
    assert [name for name, why in built[1].items() if why] == ["1.count"]


def test_a_learner_gets_an_exercise_wrong_then_right_and_keeps_it(visitor, tmp_path):
    v = visitor
    v.open(LESSON)
    cell = v.find(".cell", "14.accumulate")
    assert not any(re.search("worker|pyodide|editor", name) for name in v.loaded())
    v.edit(cell)
    v.type("return arriving")
    v.type(Keys.ENTER, holding=Keys.SHIFT)
    v.find(".dz-status progress")
    assert "the earlier path was overwritten" in v.find(".dz-verdict").text
    v.click(".dz-help summary", "Hint 1")
    v.find(".dz-help p", "There are two cases")

    v.resize(PHONE)
    v.click(".cm-line", "return arriving", cell)
    v.type(Keys.END, " if stored is None else stored + arriving")
    assert "14.accumulate: correct." in v.run(cell, "Check").text and v.fits()

    cell = v.find(".cell", "code=True")
    v.edit(cell)
    v.type(Keys.END, "; x.data = np.array(5.0)")
    player = v.find(".dz-player", within=v.run(cell))
    v.until(lambda: v.js("return arguments[0].shadowRoot?.querySelector('.caption')", player))
    assert "x.grad = 11" in player.get_attribute("textContent") and v.fits()
    outputs = v.run(v.find(".cell", "plt.show"))
    assert "the lesson's stored plot" in outputs.text and v.find("img", within=outputs)
    assert all(name.startswith((v.address.removesuffix("below/"), "data:")) for name in v.loaded())

    v.open(LESSON)
    assert "✓ Solved" in v.find(".cell", "else stored + arriving").text
    name = catalog.get_step(14).notebook.name
    saved = v.download("Download notebook", name)
    ours, theirs = nbformat.read(catalog.NOTEBOOKS / name, 4), nbformat.reads(saved.decode(), 4)
    nbformat.validate(theirs)
    player, answer = (b for a, b in zip(ours.cells, theirs.cells, strict=True) if a != b)
    assert "else stored + arriving" in answer.source and answer.outputs == player.outputs == []

    v.open("work.html", PHONE)
    assert "1 of 2" in v.find("tr", "14 · ").text and v.fits()
    archive = zipfile.ZipFile(io.BytesIO(v.download("Download all", "dezero-course.zip")))
    assert archive.namelist() == [name] and archive.read(name) == saved

    (tmp_path / name).write_bytes(saved)
    workspace.copy_lessons(tmp_path, [catalog.NOTEBOOKS / name])  # as `lab` does
    assert (tmp_path / name).read_bytes() == saved
    marks = tmp_path / "marks.csv"
    CliRunner().invoke(main, ["grade", str(tmp_path / name), "--step", "14", "--csv", str(marks)])
    (row,) = csv.DictReader(marks.read_text("utf-8-sig").splitlines())
    assert (row["14.accumulate"], row["14.total_slope"]) == ("1", "0")


def test_a_link_waits_a_formula_plays_and_an_endless_loop_can_be_stopped(visitor):
    v = visitor
    program = "print('<b>begun</b>')\nwhile True: print('and on')"
    v.open("playground.html#" + urlencode({"step": 14, "program": program}), PHONE)
    v.find(".dz-note", "has not run")
    assert v.find(".cm-content").text == program and not any("worker" in n for n in v.loaded())

    link = v.js("return location.hash")
    v.js("location.hash = 'step=14&formula=&values='")
    v.click("#dz-playground input")
    v.type("add(square(x), w)", Keys.TAB, "x=3, w=1", Keys.ENTER)
    v.find("iframe")
    v.until(lambda: "formula=add" in v.browser.current_url)
    v.browser.switch_to.frame(v.find(".dz-outputs > :nth-child(2) iframe"))
    assert "x.grad = 6" in v.find(".dz-player").get_attribute("textContent")
    v.until(lambda: v.js("return document.querySelector('.dz-player').shadowRoot"))
    assert v.js("return origin") == "null"  # so it cannot reach what the visitor has saved
    v.browser.switch_to.default_content()
    assert v.fits()

    v.js("location.hash = arguments[0]", link)
    v.find(".cm-content", "begun")
    v.js("const wait = setTimeout; setTimeout = (then, ms) => wait(then, Math.min(ms, 200))")
    v.click("button", "Run")
    v.find(".dz-note", "There is more output")
    assert v.find(".dz-text").text.startswith("<b>begun</b>")
    v.find(".dz-status small", "can take many minutes")
    v.click("button", "Stop")
    v.find(".dz-note", "Stopped")
    v.click("button", "Run")
    v.find(".dz-status progress")  # a new Python is on its way
    v.click("button", "Stop")


@pytest.mark.parametrize("query, width", [("14", DESKTOP), ("Lesson 14", PHONE)])
def test_search_finds_a_lesson_by_its_number(visitor, query, width):
    visitor.open("search.html?" + urlencode({"q": query}), width)
    assert visitor.find("#search-results a").text.startswith("14 · ")


@pytest.mark.parametrize("query, width", [("add", DESKTOP), ("play", PHONE)])
def test_searched_words_are_marked_and_the_page_is_not_rewritten(visitor, query, width):
    v = visitor
    v.open(f"search.html?q={query}", width)
    v.click("#search-results a", "14 · ")
    v.until(lambda: v.js("return CSS.highlights.get('searched')?.size"))
    v.until(lambda: v.js("return document.querySelector('.dz-player').shadowRoot"))
    assert v.js("return document.querySelectorAll('.highlighted, style *, math span').length") == 0


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_the_sidebar_shows_the_present_lesson(visitor, width):
    visitor.open("notebooks/15_order.html", width, height=400)
    box = visitor.js("return document.querySelector('.current-page').getBoundingClientRect()")
    assert 100 < box["top"] < box["bottom"] < 400


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_brackets_stretch_and_wide_things_scroll_with_a_cue(visitor, width):
    v = visitor
    v.open("notebooks/00_start.html", width)
    v.until(lambda: v.js("return [...document.fonts].some(font => font.status == 'loaded')"))
    assert v.find("mo", "[").rect["height"] > 0.8 * v.find("mtable").rect["height"]
    shown = v.js("return document.querySelector('.tag_wide img').getBoundingClientRect().width")
    assert shown > 600 and v.fits()
    cued = "return document.querySelectorAll(':is(.dz-math-block, .cell_output) + .dz-cue').length"
    v.until(lambda: v.js(cued) == (2 if width == PHONE else 0))


def test_no_page_asks_for_what_it_cannot_do_or_leads_to_an_empty_diff(built):
    folder = built[0] / "below"
    for path in folder.glob("notebooks/*.html"):
        page = path.read_text("utf-8")
        assert not re.search(r"Shift\+Enter|Ctrl\+S|Kernel →|a nudge, run|Run this cell to", page)
    assert "adds no code" in (folder / "notebooks/15_order.html").read_text("utf-8")
    assert not (folder / "changes/15.html").exists() and (folder / "changes/14.html").exists()


def test_every_lesson_marks_what_it_says_of_jupyters_keys_and_menus():
    for path in (catalog.NOTEBOOKS / "src").glob("*.md"):
        shown = site.pages.lessons.JUPYTER_ONLY.sub("", path.read_text("utf-8"))
        assert not re.search(r"Shift\+Enter|Ctrl\+S|(Kernel|File) →|<!-- /?jupyter", shown), path


def test_an_exercise_that_a_browser_cannot_run_says_why(visitor):
    visitor.open("notebooks/00_start.html")
    note = visitor.find(".dz-note", within=visitor.find(".cell", "1.count")).text
    assert "only in the installed course" in note and "the package PIL" in note


def test_a_wheel_with_another_hash_is_refused(tmp_path, monkeypatch, capsys):
    packing = site.live.packing
    pins = (packing.HERE / "requirements.txt").read_text()
    (tmp_path / "requirements.txt").write_text(re.search("graphviz.*:", pins)[0] + "0" * 64)
    monkeypatch.setattr(packing, "HERE", tmp_path)
    with pytest.raises(CourseError, match="`pip` failed"):
        packing._gather_python(tmp_path / "tree")
    assert "DO NOT MATCH THE HASHES" in capsys.readouterr().err
