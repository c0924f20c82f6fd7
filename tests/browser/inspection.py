"""What every screen must pass: axe, the keyboard, a phone's width and the dark scheme."""

import asyncio
from functools import partial
from pathlib import Path

from axe_playwright_python.base import AXE_SCRIPT

from tests.browser.conftest import LAPTOP, PHONE

_SCRIPT = f"void (window.loadInspection = () => {{ {AXE_SCRIPT}\n{Path(__file__).with_suffix('.js').read_text()} }})"
_COLOUR_RULES = ["color-contrast", "link-in-text-block"]
# A phone's layout moves targets closer, makes tables scroll and hides some labels.
_LAYOUT_RULES = ["target-size", "scrollable-region-focusable", "link-name", "button-name", "empty-table-header"]
_TAB = {"type": "rawKeyDown", "key": "Tab", "code": "Tab", "windowsVirtualKeyCode": 9}
_passed = ""


def faults(page, picture=None):
    """Of the page as it stands. It is left as it was, at a laptop's size. `picture` is where screenshots go."""
    global _passed
    if not page.evaluate("'loadInspection' in window"):
        page.evaluate(_SCRIPT)
        # For this tab's later pages, Chromium keeps it compiled.
        page.add_init_script(_SCRIPT)

    def axe(rules=None):
        return page.evaluate("rules => inspection.violations(rules)", rules)

    def shoot(name):
        if picture:
            page.screenshot(path=f"{picture}-{name}.png", full_page=True)

    page.evaluate("lines => { if (!window.inspection) loadInspection(); inspection.begin(lines) }", _passed)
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
    _passed = page.evaluate("inspection.end()")
    return found


def _keyboard_faults(page):
    keyboard = page.context.new_cdp_session(page)

    # Chromium draws a frame after each key that is awaited. Playwright's public sync API awaits every call.
    async def press_tab(times):
        send = partial(keyboard._impl_obj.send, "Input.dispatchKeyEvent", params=_TAB, timeout=None)
        await asyncio.gather(*(send() for _ in range(times)))

    presses = page.evaluate("inspection.startTabbing()") + 1
    # A date field, for one, has several stops.
    for batch in (presses, 5, presses + 20):
        keyboard._sync(press_tab(batch))
        if page.evaluate("inspection.hasReachedTheEnd()"):
            break
    keyboard.detach()
    return page.evaluate("inspection.stopTabbing()")
