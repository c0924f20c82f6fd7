"""The format and layout of the files that a benchmark's items came from."""

from annotation.formats.shapes import Shape
from annotation.models import Benchmark


def shape_of(benchmark: Benchmark) -> Shape:
    return Shape.from_json(benchmark.format, benchmark.layout)
