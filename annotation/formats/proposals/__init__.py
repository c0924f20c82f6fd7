"""Work out from a file where its records are, and which column holds what. Where the file leaves a doubt, ask."""
