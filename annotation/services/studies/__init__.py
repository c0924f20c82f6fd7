"""Studies: planning them, handing out their seats, and checking the quality of answers."""
