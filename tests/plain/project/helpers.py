"""Where the project's source files are."""

from pathlib import Path

ROOT = Path(__file__).parents[3]
SOURCE = [path.relative_to(ROOT) for name in ("annotation", "review_app") for path in (ROOT / name).rglob("*.py")]
