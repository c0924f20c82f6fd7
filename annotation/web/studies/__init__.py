"""Making a study, following it, and changing its settings."""
