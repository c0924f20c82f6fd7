"""Who may work in a study, how they are tested, and what they are owed."""
