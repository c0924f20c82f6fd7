"""Drawings for the demo's options, as PNG files. Each is made from its option's meaning."""

import io
from collections.abc import Sequence
from functools import cache

from PIL import Image, ImageDraw

_SIDE = 384
# Drawn larger and reduced, for smooth edges.
_CANVAS = 512
_GROUND, _INK, _FAINT, _ACCENT = "#fbf6ea", "#17607a", "#d9d2bf", "#d9822b"


def blank() -> bytes:
    return _file(_canvas()[0])


@cache
def notes(count: int, side: int = _SIDE) -> bytes:
    image, pen = _canvas()
    for line in range(5):
        pen.line((30, 176 + 40 * line, 482, 176 + 40 * line), _FAINT, 4)
    for note in range(count):
        x = 256 + 84 * (note - (count - 1) / 2)
        pen.ellipse((x - 28, 276, x + 28, 316), _INK)
        pen.line((x + 24, 292, x + 24, 160), _INK, 8)
    return _file(image, side)


@cache
def contour(heights: Sequence[float], side: int = _SIDE, *, is_ticked: bool = False) -> bytes:
    """Draw a line through heights from 0 to 1, with a dot where it ends."""
    image, pen = _canvas()
    pen.line((56, 60, 56, 452, 470, 452), _FAINT, 6)
    points = [(100 + 330 * n / (len(heights) - 1), 400 - 290 * height) for n, height in enumerate(heights)]
    pen.line(points, _INK, 22, joint="curve")
    pen.circle(points[-1], 28, _ACCENT)
    if is_ticked:
        pen.line((110, 130, 150, 175, 225, 80), "#1a8f3c", 24, joint="curve")
    return _file(image, side)


@cache
def listener(left: int, right: int) -> bytes:
    """Draw a head from behind, with sound at the ears that hear it."""
    image, pen = _canvas()
    pen.circle((256, 256), 84, _INK)
    for side, is_sounding in ((-1, left), (1, right)):
        pen.circle((256 + 86 * side, 256), 22, _INK)
        for radius in (140, 180, 220) if is_sounding else ():
            middle = 90 - 90 * side
            pen.arc((256 - radius, 256 - radius, 256 + radius, 256 + radius), middle - 26, middle + 26, _ACCENT, 14)
    return _file(image)


def _canvas() -> tuple[Image.Image, ImageDraw.ImageDraw]:
    image = Image.new("RGB", (_CANVAS, _CANVAS), _GROUND)
    return image, ImageDraw.Draw(image)


def _file(image: Image.Image, side: int = _SIDE) -> bytes:
    file = io.BytesIO()
    image.resize((side, side)).save(file, "PNG")
    return file.getvalue()
