"""Every view on a desktop and a phone, in light and dark. The screenshots are kept, for a person to look at."""

import pytest
from programs import FIXTURES, ROOT
from visitor import link

SCREENSHOTS = ROOT / "build-wasm/screenshots"
SCREENS = {
    "desktop": {},
    "phone": {"viewport": {"width": 360, "height": 740}, "has_touch": True},
}
VIEWS = {
    "plan": "#plan",
    "over-budget": link("plan", {"model": "llama-3.3-70b", "budget": 1500, "region": "DE"}),
    "error": link("plan", {"model": "lama"}),
    "models": "#machine",
    "estimate": link("machine", {"gpu": "5070", "ram": "96G", "model": "gpt-oss-120b", "offload": 1}),
    "too-large": link("machine", {"gpu": "4090", "model": "llama-3.3-70b"}),
    "parts": "#parts",
    "rent": "#rent",
}
# The WCAG 2 contrast of each piece of text against the first opaque background behind it.
LOWEST_CONTRAST = """() => {
    const channels = (colour) => colour.match(/[\\d.]+/g).map(Number);
    const linear = (value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
    const luminance = (colour) =>
        [0.2126, 0.7152, 0.0722].reduce((sum, weight, i) => sum + weight * linear(channels(colour)[i] / 255), 0.05);
    const behind = (node) => {
        const colour = getComputedStyle(node).backgroundColor;
        return colour.startsWith("rgb(") ? colour : behind(node.parentElement);
    };
    const hasText = (node) => [...node.childNodes].some((child) => child.nodeType === 3 && child.data.trim());
    const shown = [...document.body.querySelectorAll("*")].filter((node) => node.checkVisibility() && hasText(node));
    const ratios = shown.map((node) => luminance(getComputedStyle(node).color) / luminance(behind(node)));
    return Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio)));
}"""
CUT_TABLES = "[...document.querySelectorAll('.scroll')].filter((box) => box.scrollWidth > box.clientWidth).length"
UNLABELLED = "[...document.querySelectorAll('input, select, textarea')].filter((box) => !box.labels.length).length"


@pytest.mark.parametrize("screen", SCREENS)
@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_every_view_fits_and_can_be_read(new_visitor, screen, scheme):
    visitor = new_visitor(color_scheme=scheme, **SCREENS[screen]).open("#reports")
    page = visitor.page

    def look_at(name):
        page.screenshot(path=SCREENSHOTS / f"{name}-{screen}-{scheme}.png", full_page=True)
        assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"], name
        assert page.evaluate(LOWEST_CONTRAST) >= 4.5, name
        assert page.evaluate(UNLABELLED) == 0, name
        assert page.evaluate(CUT_TABLES) == 0, name

    red = int(page.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]"))
    assert (red < 128) == (scheme == "dark")
    visitor.drop(FIXTURES / "report-1-simulated.json")
    look_at("check")
    visitor.drop(FIXTURES / "report-1-minimal.json")
    look_at("compare")
    for name, fragment in VIEWS.items():
        visitor.go(fragment)
        look_at(name)


def test_a_phone_shows_the_answer_while_the_form_fills_the_screen(new_visitor):
    visitor = new_visitor(**SCREENS["phone"]).open()
    assert visitor.page.is_visible("#summary")
    assert visitor.text(".figure strong") in visitor.text("#summary")
