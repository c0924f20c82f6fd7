"""From handing out a seat to the outcome of its unit."""
