"""Studies. `answering` and `people` build on `planning` and `quality`, and those build on `seats`."""
