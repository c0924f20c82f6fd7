"""What every screen must pass: axe, the keyboard, a phone's width and the dark scheme."""

from pathlib import Path

from axe_playwright_python.base import AXE_SCRIPT

from tests.browser.conftest import LAPTOP, PHONE

_SCRIPT = Path(__file__).with_suffix(".js").read_text()
_COLOUR_RULES = ["color-contrast", "link-in-text-block"]
# A phone's layout moves targets closer, makes tables scroll and hides some labels.
_LAYOUT_RULES = ["target-size", "scrollable-region-focusable", "link-name", "button-name", "empty-table-header"]
_TAB = {"type": "rawKeyDown", "key": "Tab", "code": "Tab", "windowsVirtualKeyCode": 9}


def faults(page, picture=None):
    """Of the page as it stands. It is left as it was, at a laptop's size. `picture` is where screenshots go."""
    if not page.evaluate("'inspection' in window"):
        page.evaluate(f"() => {{ {AXE_SCRIPT}\n{_SCRIPT} }}")

    def axe(rules=None):
        return page.evaluate("rules => inspection.violations(rules)", rules)

    def shoot(name):
        if picture:
            page.screenshot(path=f"{picture}-{name}.png", full_page=True)

    page.evaluate("inspection.begin()")
    found = axe() + page.evaluate("inspection.overflow()")
    shoot("laptop")
    page.emulate_media(color_scheme="dark")
    found += [f"dark: {each}" for each in axe(_COLOUR_RULES)]
    page.set_viewport_size(PHONE)
    found += [f"phone: {each}" for each in axe(_LAYOUT_RULES) + page.evaluate("inspection.overflow()")]
    shoot("phone")
    page.set_viewport_size(LAPTOP)
    page.emulate_media(color_scheme="light")
    found += _keyboard_faults(page)
    page.evaluate("inspection.end()")
    return found


def _keyboard_faults(page):
    # Half the round trips of `keyboard.press`.
    keyboard = page.context.new_cdp_session(page)
    presses = page.evaluate("inspection.startTabbing()") + 1
    # A date field, for one, has several stops.
    for batch in (presses, 5, presses + 20):
        for _ in range(batch):
            keyboard.send("Input.dispatchKeyEvent", _TAB)
        if page.evaluate("inspection.hasReachedTheEnd()"):
            break
    keyboard.detach()
    return page.evaluate("inspection.stopTabbing()")
