"""Read which option a model's reply chooses, and mark it."""
