"""The Earmark app. docs/architecture.md shows its layers."""
