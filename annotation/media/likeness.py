"""What the checks need to know of a picture: a miniature to compare, and whether there is anything to see."""

from PIL import Image, ImageStat

from annotation.domain.findings import LIKENESS_SIDE

MIN_SIDE = 64
# Small enough to average noise away, and large enough for a thin line to leave a trace.
_GLANCE = (128, 128)
_FLAT_LEVELS = 10


def examine(image: Image.Image, width: int, height: int) -> tuple[bytes, dict[str, str]]:
    """Return the miniature and the warnings of an upright RGB or RGBA picture, which may be a reduced copy."""
    warnings = {}
    if min(width, height) < MIN_SIDE:
        warnings["tiny-image"] = f"is only {width:,} by {height:,} pixels"
    glance = image.resize(_GLANCE, Image.Resampling.BOX).convert("RGBA")
    # A white drawing on a clear ground shows only against black.
    for ground in ("white", "black"):
        seen = Image.alpha_composite(Image.new("RGBA", _GLANCE, ground), glance).convert("RGB")
        if any(high - low > _FLAT_LEVELS for low, high in ImageStat.Stat(seen).extrema):
            return seen.reduce(_GLANCE[0] // LIKENESS_SIDE).tobytes(), warnings
    return b"", warnings | {"blank-image": "is blank: it has one flat colour"}
