"""What the `earmark` commands share."""
