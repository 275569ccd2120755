"""Saved explorers, players and histories in Chromium and Firefox, by mouse and by keyboard."""

import io

import numpy as np
import pytest
from PIL import Image
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.support.wait import WebDriverWait

from dezero_steps import explore, history, play, step14, step16, step22, step73
from dezero_steps import step70 as dz
from tests.browsers import BROWSERS, launch

pytestmark = pytest.mark.slow

PATIENCE = 60  # seconds; nothing waits this long unless it is broken
ROOT = "document.querySelector('[class^=dz-]').shadowRoot"


@pytest.fixture(scope="module", params=BROWSERS)
def browser(request):
    with launch(request.param) as browser:
        browser.set_window_size(1280, 900)
        yield browser


class Page:
    def __init__(self, browser, path, width, dark):
        self.browser = browser
        browser.get(path.as_uri())
        self.run(
            "window.errors = []; onerror = (text) => errors.push(text);"
            "window.keys = []; onkeydown = (event) => keys.push(event.key);"
            f"document.documentElement.style.cssText = 'width:{width}px;"
            f"color-scheme:{'dark' if dark else 'light'};background:Canvas';"
        )
        self.until(f"{ROOT}?.querySelector('.bar')")
        browser.execute_async_script(
            "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))"
        )

    def run(self, script, *arguments):
        return self.browser.execute_script(script, *arguments)

    def until(self, condition):
        WebDriverWait(self.browser, PATIENCE, 0.02).until(lambda _: self.run(f"return {condition}"))

    def find(self, selector, text=""):
        script = f"return [...{ROOT}.querySelectorAll(arguments[0])]"
        return self.run(
            f"{script}.filter(e => e.textContent.includes(arguments[1]))", selector, text
        )

    def text(self, selector):
        script = f"return [...{ROOT}.querySelectorAll(arguments[0])].map(e => e.textContent)"
        return "|".join(self.run(script, selector))

    def click(self, selector, text=""):
        self.click_on(self.find(selector, text)[0])

    def click_on(self, element):
        self.run("arguments[0].scrollIntoView({block: 'nearest', inline: 'nearest'})", element)
        ActionChains(self.browser, duration=0).click(element).perform()

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def box(self, element):
        return self.run("return arguments[0].getBoundingClientRect().toJSON()", element)

    def is_in_sight(self, selector, pane=".pane"):
        inner, outer = (self.box(self.find(name)[0]) for name in (selector, pane))
        return all(inner[a] >= outer[a] - 1 for a in ("left", "top")) and all(
            inner[a] <= outer[a] + 1 for a in ("right", "bottom")
        )

    def overflows(self):
        return self.run("return document.body.scrollWidth > document.body.clientWidth")

    def contrast(self, element):
        """The ratio of the brightest to the darkest pixel, as WCAG counts it."""
        pixels = np.asarray(Image.open(io.BytesIO(element.screenshot_as_png)).convert("RGB")) / 255
        light = pixels**2.2 @ [0.2126, 0.7152, 0.0722]
        return (light.max() + 0.05) / (light.min() + 0.05)


@pytest.fixture
def visit(browser, tmp_path):
    def visit(widget, width=1100, dark=False):
        widget.save(path := tmp_path / "頁 1.html")
        return Page(browser, path, width, dark)

    yield visit
    assert browser.execute_script("return errors") == []
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0


@pytest.mark.parametrize(("width", "dark"), [(1100, False), (360, True)])
def test_the_mouse_finds_the_softmax_of_the_second_block(visit, gpt, width, dark):
    page = visit(explore(gpt[0], model=gpt[1]), width, dark)
    assert width < 400 or page.is_in_sight(".pane > svg")
    for name in ("blocks/1", "attention", "Softmax"):
        page.click(".box", name)
    assert page.text(".trail") == "GPT › blocks/1 › attention"
    assert page.text(".details dd").startswith("(4, 2, 16, 16)|float32|8,192")
    assert not page.overflows()
    assert page.contrast(page.find(".box.selected .title")[0]) > 4.5
    assert page.contrast(page.find("dt")[0]) > 4.5
    page.click(".trail button", "GPT")
    assert page.text(".trail") == "GPT"


def test_the_keyboard_opens_goes_back_and_searches(visit, gpt):
    page = visit(explore(gpt[0], model=gpt[1]))
    for _ in range(5):  # past the bar
        if not page.find(".box:focus"):
            page.press(Keys.TAB)
    page.press(Keys.DOWN * 3, Keys.ENTER)
    assert page.text(".trail") == "GPT › blocks/1"
    page.press(Keys.BACKSPACE)
    assert (page.text(".trail"), page.text(".selected .title")) == ("GPT", "blocks/1")
    page.press("/", "softmax")
    assert page.text(".matches button").split("|") == [
        "Softmax in blocks/0 › attention",
        "Softmax in blocks/1 › attention",
        "SoftmaxCrossEntropy",
    ]
    page.press(Keys.DOWN, Keys.DOWN, Keys.ENTER)
    assert page.text(".trail") == "GPT › blocks/1 › attention"
    assert page.text(".box:focus .title") == "Softmax" and page.is_in_sight(".selected")
    page.run("keys.length = 0")
    page.press(Keys.UP, Keys.ESCAPE, "b")
    assert page.run("return keys") == ["Escape", "b"]  # the keys that are not ours travel on


def test_pan_and_zoom(visit, gpt):
    page = visit(explore(gpt[0], model=gpt[1]))
    (picture,), (pane,) = page.find(".pane > svg"), page.find(".pane")
    whole = page.box(picture)["height"]
    for _ in range(3):
        page.click(".zoom button", "+")
    ActionChains(page.browser, duration=0).click_and_hold(
        page.find(".box", "blocks/1")[0]
    ).perform()
    before = page.box(picture)
    assert before["height"] == pytest.approx(whole * 1.3**3, abs=2)
    drag = ActionChains(page.browser, duration=0)
    drag.move_by_offset(0, -10).move_by_offset(0, -60).release().perform()
    assert page.box(picture)["top"] == pytest.approx(before["top"] - 70, abs=2)
    assert page.text(".trail") == "GPT"  # a drag is no click
    page.press("0")
    assert page.box(picture)["height"] == pytest.approx(whole, abs=1)
    wheel = ActionChains(page.browser).key_down(Keys.CONTROL)
    wheel.scroll_from_origin(ScrollOrigin.from_element(pane), 0, -100).key_up(
        Keys.CONTROL
    ).perform()
    page.until(f"{ROOT}.querySelector('.pane > svg').getBoundingClientRect().height > {whole + 9}")


def test_time_shows_in_words_bars_and_colour(visit):
    model = step73.models.MLP([3, 3, 1])
    with step73.profile() as p:
        y = model(np.ones((2, 3)))
    for cost, seconds in zip(p.nodes.values(), [0.001, 0.001, 0.006, 0.001, 0.001], strict=True):
        cost.forward = seconds
    page = visit(explore(y, model=model, profile=p))
    assert page.text(".finding").endswith("It took 6.0 ms (60%).")
    assert "6.0 ms (60%)" in page.text(".detail")
    widths = sorted(page.box(bar)["width"] for bar in page.find(".meter"))
    assert widths[-1] > 4 * widths[-2]
    page.click(".finding button")
    assert page.text(".details dd").startswith("6.0 ms (60%)|0.00 ms (0%)")
    assert page.contrast(page.find(".box.selected .title")[0]) > 4.5
    page.click("label", "gradient")
    assert "ms" not in page.text(".detail") and len(page.find("input:checked")) == 1
    assert len(page.find(".box.selected")) == 1


def test_a_dying_gradient_shows_in_words_bars_and_colour(visit, rnn):
    page = visit(explore(rnn[0], model=rnn[1]))
    assert page.text(".finding").startswith("The gradient vanishes in l0.")
    heights = [page.box(bar)["height"] for bar in page.find(".stack .gauge")[::7]]
    assert heights == sorted(heights) and heights[-1] > 10 * heights[0]
    page.click(".finding button")
    faces = page.find(".layer .face")
    fills = "return [...arguments].map(face => getComputedStyle(face).fill)"
    assert len(faces) == 30 and len(set(page.run(fills, *faces))) > 10
    page.click("label")
    assert len(set(page.run(fills, *faces))) == 1
    page.click_on(page.find(".column")[-2])
    assert "call 29 of 30" in page.text(".selected") and page.is_in_sight(".selected")


def test_the_first_nan_is_flagged_from_the_top_level_down(visit):
    model = dz.models.Sequential(dz.layers.Linear(2), dz.models.MLP((2, 2), lambda x: x / 0 * 0))
    with np.errstate(all="ignore"):
        page = visit(explore(model(np.ones((1, 2), np.float32)), model=model))
    assert page.text(".nan .title") == "l1" and page.text("text.flag") == "nan"
    page.click(".warning button")
    assert page.text(".nan.selected .title") == "Mul"


@pytest.mark.parametrize("show", [explore, play])
def test_names_stay_text(visit, show):
    name = '</script><img src=x onerror="a()">&lt;名'
    page = visit(show(-step22.Variable(np.array(1.0), name)))
    assert name in page.text(".title") and not page.find("img")


def test_two_passes_by_mouse_and_keyboard(visit, diamond):
    (y14, names14), (y16, names16) = diamond(step14), diamond(step16)
    page = visit(play(y14, y16, names=[names14, names16]), dark=True)
    start = page.box(page.find(".pane")[0])
    page.click(".stop", "2")
    page.press(Keys.RIGHT)
    assert page.text("[data-state=faulty] .small") == "too early!"
    assert page.text("[data-state=changed] .small") == "grad None → 32|grad 8 → 16"
    assert page.box(page.find(".pane")[0]) == start  # though the words above have grown
    assert page.contrast(page.find("[data-state=changed] .small")[0]) > 4.5
    page.press(Keys.END)
    assert (
        page.text(".caption") == "Backward ends with x.grad = 96.|Backward ends with x.grad = 64."
    )
    page.click("button", "Previous")
    assert page.text("[data-state=faulty] .small") == "again!"


@pytest.mark.parametrize("width", [1100, 360])
def test_the_code_is_stepped_line_by_line(visit, diamond, width):
    y, names = diamond(step14)
    page = visit(play(y, names=names, code=True), width)
    page.click("button", "Next ›")
    assert page.text(".queue .item") == "Square (a → b)|Square (a → c)"
    page.press(Keys.DOWN)
    assert page.text(".line[aria-current=true]").strip() == "f = funcs.pop()"
    assert page.text(".queue .item") == "Square (a → b)"
    assert page.is_in_sight(".line[aria-current=true]", ".listing") and not page.overflows()
    page.click("button", "↑ Line")
    assert page.text(".queue .item") == "Square (a → b)|Square (a → c)"


def test_five_operations_fit_a_small_laptop(visit):
    x = step22.Variable(np.array(2.0), "x")
    page = visit(play((x**2 + 3 * x - 1) / x), width=820)
    assert page.box(page.find(".root")[0])["height"] < 560 and page.is_in_sight(".pane > svg")


@pytest.mark.parametrize(("length", "direction"), [(6, "LR"), (500, None)])
def test_a_phone_follows_the_running_function(visit, length, direction):
    y = step22.Variable(np.array(2.0))
    for _ in range(length):
        y = -y
    page = visit(play(y, direction=direction), width=360)
    page.click("button", "Next ›")
    for keys in ([], [Keys.RIGHT] * 2, [Keys.END, Keys.LEFT]):
        page.press("", *keys)
        assert page.is_in_sight("[data-state=running]") and not page.overflows()


def test_a_history_leads_from_a_line_to_the_step_that_wrote_it(visit):
    page = visit(history("Variable.backward"), width=360, dark=True)
    page.click(".stop", "14")
    page.press(Keys.RIGHT)
    assert page.text(".heading").startswith("Step 16 · ") and not page.overflows()
    assert "heappush" in page.text("[data-sign='+']")
    page.click("button.origin", "14")
    assert "x.grad + gx" in page.text("[data-sign='+']")
    page.press(Keys.HOME)
    assert page.text(".heading").startswith("Step 7 · ")
