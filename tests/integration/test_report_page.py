"""The page of `seamline report`, in real Chromium."""

import re

import pytest
from playwright.sync_api import expect

from seamline.cli.main import main
from tests.integration.components import chromium
from tests.support.crowds import MARKUP, relay, sound, unruly
from tests.support.places import in_file
from tests.support.plots import bounced, leak, retyped

STORIES = {
    "one": lambda: [retyped()],
    "many": lambda: [retyped(), bounced(9), *leak(), sound(), sound(content=False), unruly()],
    "long": lambda: [relay(agents=40, handoffs=200)],
    "unruly": lambda: [unruly()],
}
# The least contrast, as WCAG measures it, between any text and what is behind it.
CONTRAST = """() => {
  const light = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((c) => c / 255)
    .map((c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4))
    .reduce((sum, c, at) => sum + c * [0.2126, 0.7152, 0.0722][at], 0.05);
  const behind = (each) => {
    const colour = getComputedStyle(each).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? behind(each.parentElement) : colour;
  };
  return Math.min(...[...document.querySelectorAll("body :not(script, svg *)")]
    .filter((each) => [...each.childNodes].some((node) => node.nodeType === 3 && node.data.trim()))
    .map((each) => light(getComputedStyle(each).color) / light(behind(each)))
    .map((ratio) => Math.max(ratio, 1 / ratio)));
}"""
LIGHT, DARK = "rgb(251, 251, 250)", "rgb(18, 20, 23)"


@pytest.fixture(scope="module")
def browser():
    with chromium.running() as running:
        yield running


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    for name, stories in STORIES.items():
        with pytest.raises(SystemExit, match=r"^0$"):
            main(["report", *in_file(folder, *stories()), "--output", str(folder / f"{name}.html")])
    return folder


@pytest.fixture
def visit(browser, files):
    """Every page that a test opens must ask for nothing else, and have nothing in its console."""
    opened = []

    def visit(name, **options):
        page, address, heard = browser.new_page(**options), (files / f"{name}.html").as_uri(), []
        page.on("request", lambda request: request.url == address or heard.append(request.url))
        page.on("console", lambda message: heard.append(message.text))
        page.on("pageerror", lambda error: heard.append(error.message))
        page.goto(address)
        opened.append((page, heard))
        return page

    yield visit
    for page, _ in opened:
        page.close()
    assert [each for _, heard in opened for each in heard] == []


def tab_to(page, selector):
    """Presses Tab until that has the focus. Each stop on the way must show that it has."""
    for _ in range(60):
        page.keyboard.press("Tab")
        focused = page.locator(":focus")
        expect(focused).to_be_in_viewport()
        assert focused.evaluate("each => getComputedStyle(each).outlineStyle") == "solid"
        if focused.evaluate("(each, selector) => each.matches(selector)", selector):
            return
    pytest.fail(f"Tab never reached {selector}")


def test_the_answer_and_its_evidence_are_on_the_first_screen(visit):
    page = visit("one")
    expect(page.locator("h1")).to_have_text("The run first diverged at hop 1 of 2 (desk → clerk).")
    expect(page.locator(".finding").get_by_text("$125.00")).to_be_in_viewport()
    had, got = (page.locator(f"#run1-hop1 .{side} mark").last.bounding_box() for side in ("had", "got"))
    assert had["y"] == got["y"]
    assert had["x"] + had["width"] < got["x"]


@pytest.mark.parametrize("name", ["unruly", "many"])
def test_markup_and_controls_stay_text(visit, name):
    page = visit(name)
    page.get_by_role("button", name="Expand all").click()
    assert page.title().startswith("Seamline report")
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
    assert MARKUP in page.inner_text("main")
    assert page.locator(".agent text", has_text="<b>clerk</b>").count() > 0
    everything = page.text_content("html")
    assert r"\x00\x1b[31m\x7f\x85\u202e\u2066\u2028" in everything
    assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]", everything)


def test_the_policy_would_stop_markup_that_got_through(browser, files):
    tampered = files / "tampered.html"
    tampered.write_text((files / "one.html").read_text().replace("<footer>", f"<footer>{MARKUP}"))
    page, heard = browser.new_page(), []
    page.on("console", lambda message: heard.append(message.text))
    page.goto(tampered.as_uri())
    assert page.title().startswith("Seamline report")
    assert any("Content Security Policy" in each for each in heard)
    page.close()


@pytest.mark.parametrize("name", ["unruly", "many"])
@pytest.mark.parametrize("width", [340, 1280])
def test_nothing_makes_the_page_wider_than_the_screen(visit, name, width):
    page = visit(name, viewport={"width": width, "height": 700})
    page.get_by_role("button", name="Expand all").click()
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_a_run_of_200_handoffs_has_every_hop_and_a_readable_graph(visit):
    page = visit("long")
    assert page.locator("details.hop").count() == page.locator("details.hop .sides").count() == 200
    assert (page.locator("g.agent").count(), page.locator("a.edge").count()) == (40, 78)
    assert page.locator("g.agent").evaluate_all(
        "all => all.every(({children: [, box, label]}) => label.getBBox().width < box.getBBox().width)"
    )
    assert page.locator(".islands").evaluate("each => each.scrollWidth === each.clientWidth")
    page.locator("a.edge.broken rect").click()
    page.locator("tr:target a.broken").click()
    expect(page.locator("#run1-hop39 .got mark")).to_have_text("$431.00")
    expect(page.locator("#run1-hop39 summary")).to_be_in_viewport()


def test_verdicts_are_told_apart_without_colour(visit):
    strokes = (
        visit("one")
        .locator("figcaption .line")
        .evaluate_all(
            "all => all.map(each => getComputedStyle(each)).map(s => s.strokeWidth + s.strokeDasharray)"
        )
    )
    assert len(set(strokes)) == 4


def test_the_keyboard_goes_from_an_edge_to_its_hop_and_on(visit):
    page = visit("many")
    tab_to(page, "a.edge.broken")
    page.keyboard.press("Enter")
    expect(page.locator("tr:target")).to_be_focused()
    tab_to(page, "tr:target a.broken")
    page.keyboard.press("Enter")
    first = page.locator("details.hop:target")
    expect(first.locator("summary")).to_be_focused()
    expect(first.locator(".sides")).to_be_in_viewport()
    page.keyboard.press("j")
    second = page.locator("details.hop:has(summary:focus)")
    assert second.get_attribute("id") == first.get_attribute("id").replace("hop1", "hop2")
    expect(second.locator(".sides")).to_be_hidden()
    page.keyboard.press("Enter")
    expect(second.locator(".sides")).to_be_visible()
    page.keyboard.press("k")
    expect(first.locator("summary")).to_be_focused()


@pytest.mark.parametrize(("system", "first", "then"), [("light", LIGHT, DARK), ("dark", DARK, LIGHT)])
def test_the_theme_follows_the_system_until_it_is_switched(visit, system, first, then):
    page = visit("many", color_scheme=system)
    expect(page.locator("body")).to_have_css("background-color", first)
    assert page.evaluate(CONTRAST) >= 4.5
    tab_to(page, "#theme")
    page.keyboard.press("Space")
    expect(page.locator("body")).to_have_css("background-color", then)
    expect(page.locator("#theme")).to_have_attribute("aria-pressed", str(then == DARK).lower())


def test_it_reads_without_javascript(visit):
    page = visit("many", java_script_enabled=False, color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", DARK)
    expect(page.locator("#theme")).to_be_hidden()
    page.locator("#run1 > summary").click()
    expect(page.locator("#run1 .finding").first).to_be_visible()


def test_print_is_light_and_has_every_run_open(visit):
    page = visit("many", color_scheme="dark")
    expect(page.locator("#run2 .headline")).to_be_hidden()
    page.emulate_media(media="print")
    expect(page.locator("body")).to_have_css("color", "rgb(27, 31, 36)")
    expect(page.locator("#run2 .headline")).to_be_visible()
    expect(page.locator("nav")).to_be_hidden()
