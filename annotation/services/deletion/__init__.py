"""Delete a study or a benchmark, and the stored files that nothing else uses."""
