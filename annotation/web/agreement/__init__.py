"""How far a study's annotators agree, and how each of them did."""
