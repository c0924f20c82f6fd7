"""Hidden benchmarks, in which long writes are prepared and deleted rows wait to be removed."""
