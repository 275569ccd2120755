"""A learner's first minutes, in a real browser: `dezero-steps lab`, the player and the explorer."""

import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.parse import urlsplit

import nbformat
import pytest
from IPython.core.formatters import DisplayFormatter
from playwright.sync_api import expect, sync_playwright

from dezero_steps import catalog

NAMES = ("chromium", "chromium-browser", "google-chrome")
CHROMIUM = next(filter(None, map(shutil.which, NAMES)), None)
PATIENCE = 180  # seconds; nothing waits this long unless it is broken

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(CHROMIUM is None, reason="there is no chromium on PATH"),
]


@contextmanager
def lab(folder):
    """Run `dezero-steps lab` as in a container, and yield the link that it prints."""
    unwanted = ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER", "JUPYTER", "DEZERO_STEPS_WORKSPACE")
    environment = {k: v for k, v in os.environ.items() if not k.startswith(unwanted)}
    for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR"):
        environment[name] = str(folder / name)
    command = [
        *(sys.executable, "-m", "dezero_steps", "lab", "--workspace", "私の course"),
        "--port=0",  # any free one
        "--LabApp.extension_manager=readonly",  # this and the next two keep Jupyter offline
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--expose-app-in-browser",
    ]
    if sys.platform != "linux":
        command.append("--no-browser")
    log = folder / "lab.log"
    with log.open("w") as file:
        server = subprocess.Popen(
            command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=file, stderr=file
        )
    try:
        deadline = time.monotonic() + PATIENCE
        while not (link := re.search(rb"(http://\S+token=\w+)\s", log.read_bytes())):
            assert server.poll() is None and time.monotonic() < deadline, log.read_bytes()
            time.sleep(0.1)
        yield link[1].decode()
    finally:
        server.terminate()
        server.wait(PATIENCE)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("lab")


@pytest.fixture(scope="module")
def link(folder):
    with lab(folder) as link:
        yield link


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        page = browser.new_page(viewport={"width": 1280, "height": 1000})
        page.set_default_timeout(PATIENCE * 1000)
        expect.set_options(timeout=PATIENCE * 1000)
        yield page
        browser.close()


def run_all(page):
    """Clear the stored outputs, choose Run All Cells, and wait until every cell has a new count."""
    notebook = "jupyterapp.shell.currentWidget"
    cells = f"[...{notebook}.model.cells].filter(cell => cell.type == 'code')"
    page.wait_for_function(f"{notebook}.sessionContext.kernelDisplayStatus == 'idle'")
    page.evaluate("jupyterapp.commands.execute('notebook:clear-all-cell-outputs')")
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator('.lm-Menu [data-command="runmenu:run-all"]').click()
    errors = f"{cells}.flatMap(cell => cell.outputs.toJSON()).filter(output => output.ename)"
    page.wait_for_function(f"{errors}.length || {cells}.every(cell => cell.executionCount)")
    assert page.evaluate(errors) == []


def test_the_server_is_local_and_wants_its_token(link, page):
    address = urlsplit(link)
    assert address.hostname in ("localhost", "127.0.0.1")
    assert page.goto(f"http://{address.netloc}/api/contents").status == 403


def test_from_the_syllabus_to_the_player_of_lesson_16(link, page):
    page.goto(link)
    lesson = catalog.get_step(16)
    page.get_by_role("link", name=lesson.title, exact=True).click()
    expect(page.get_by_role("heading", name=f"16 · {lesson.title}")).to_be_visible()
    run_all(page)

    # JupyterLab draws only the cells near the window, so go to the one that has both passes.
    endings = ["Backward ends with x.grad = 96.", "Backward ends with x.grad = 64."]
    page.evaluate(
        """async endings => {
            const notebook = jupyterapp.shell.currentWidget.content;
            const texts = [...notebook.model.cells].map(cell => JSON.stringify(cell.outputs ?? ""));
            await notebook.scrollToItem(texts.findIndex(t => endings.every(e => t.includes(e))));
        }""",
        endings,
    )
    player = page.locator(".dz-player", has_text=endings[0]).filter(has_text=endings[1]).first
    captions, next_frame = player.locator(".caption"), player.get_by_role("button", name="Next ›")
    expect(captions).to_have_text([re.compile("Backward starts")] * 2)
    for _ in range(player.locator(".stop").count() - 1):
        before = captions.all_inner_texts()
        next_frame.click()
        expect(captions).not_to_have_text(before)
    expect(captions).to_have_text(endings)
    expect(next_frame).to_be_disabled()


def test_an_answer_stays_folded_until_the_learner_asks(link, page):
    name = catalog.get_step(14).notebook.name
    page.goto(link.replace(catalog.SYLLABUS, name))
    lesson = page.get_by_role("tabpanel", name=name)  # an earlier test's tabs may have come back
    output = lesson.locator(".jp-OutputArea-output").first
    expect(output.locator("summary")).to_be_visible()
    expect(output.locator("pre")).to_be_hidden()
    output.locator("summary").click()
    expect(output.locator("pre")).to_be_visible()
    expect(output.locator("pre")).to_have_text("1.0")


@pytest.mark.skipif(os.name != "posix", reason="types a command for a POSIX shell")
def test_a_terminal_opens_in_the_workspace_and_finds_the_command(link, page):
    page.goto(link)
    page.wait_for_function("window.jupyterapp?.commands.hasCommand('terminal:create-new')")
    page.evaluate(
        """async () => {
            await jupyterapp.restored;
            const { session } = (await jupyterapp.commands.execute("terminal:create-new")).content;
            window.typed = "";
            session.messageReceived.connect((_, message) => window.typed += message.content);
            const command = "echo in=$PWD; command -v dezero-steps; echo end=$?\\r";
            session.send({ type: "stdin", content: [command] });
        }"""
    )
    page.wait_for_function(r"/end=\d/.test(typed)")
    typed = page.evaluate("typed")
    assert re.search(r"in=.*私の course\s", typed) and "end=0" in typed, typed


CELLS = [
    """\
import numpy as np
from dezero_steps import diff, explore, history, play, step16, step70
model = step70.models.GPT(65, 16, 32, 2, 2)
scores = model(np.zeros((1, 16), int))""",
    "explore(scores, model=model)",
    "play(step16.square(step16.Variable(np.array(2.0))), code=True)",
    "history('Add.backward')",
    "diff(16, 'Variable.backward')",
]


def open_notebook(page, link, folder, name, cells):
    """Open a notebook as a lesson arrives: with its outputs, but not signed on this machine."""
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    notebook = nbformat.v4.new_notebook(cells=cells, metadata=kernel)
    nbformat.write(notebook, folder / "私の course" / name)
    page.goto(f"{link.partition('/lab')[0]}/lab/tree/{name}?reset&{urlsplit(link).query}")


def check_listing(page):
    """A long line scrolls, and a comment has the colour of the text, which suits any theme."""
    comment = page.locator(".highlight").get_by_text("# A heap pops")
    colour = "element => getComputedStyle(element).color"
    assert comment.evaluate(colour) == comment.locator("..").evaluate(colour)
    sheet = comment.locator("../../..")
    assert sheet.evaluate("element => (element.scrollLeft = 20) == element.scrollLeft")
    heights = [line.bounding_box()["height"] for line in sheet.locator("pre > div").all()]
    assert max(heights) < 1.5 * min(heights)


def test_widgets_wait_to_be_run_and_leave_jupyter_its_shortcuts(folder, link, page):
    cells, scope = [nbformat.v4.new_code_cell(code) for code in CELLS], {}
    exec(CELLS[0], scope)
    for cell in cells[1:]:
        data, _ = DisplayFormatter().format(eval(cell.source, scope))
        cell.outputs = [nbformat.v4.new_output("display_data", data)]
    page.set_viewport_size({"width": 1100, "height": 3000})
    open_notebook(page, link, folder, "widgets.ipynb", cells)
    expect(page.get_by_text("Run this cell").locator("visible=true")).to_have_count(3)
    assert page.locator(".dz-explorer img").evaluate("image => image.naturalWidth") > 100
    check_listing(page)
    run_all(page)
    expect(page.locator(".jp-OutputArea .root")).to_have_count(3)
    expect(page.get_by_text("Run this cell").locator("visible=true")).to_have_count(0)

    notebook = "jupyterapp.shell.currentWidget"
    page.locator(".box", has_text="blocks/1").click()
    page.keyboard.press("Backspace")
    page.keyboard.press("/")
    page.keyboard.type("add softmax")  # a, dd, s, m and x would each edit the notebook
    page.locator(".search input").fill("blocks/1 softmax")
    page.keyboard.press("Enter")
    expect(page.locator(".details dd").first).to_have_text("(1, 2, 16, 16)")
    assert page.evaluate(f"{notebook}.model.cells.length") == len(CELLS)
    page.keyboard.press("Escape")
    page.wait_for_function("document.activeElement.matches('.jp-Cell')")

    page.locator(".dz-player .stop").first.click()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowUp")
    expect(page.locator(".caption")).to_contain_text("Square takes")
    assert page.evaluate(f"{notebook}.content.activeCellIndex") == 2
    page.keyboard.press("Control+s")
    page.wait_for_function(f"!{notebook}.model.dirty")
    page.keyboard.press("Shift+Enter")
    page.wait_for_function(f"{notebook}.model.cells.get(2).executionCount > {len(CELLS)}")
