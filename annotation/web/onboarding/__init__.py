"""An annotator's way into a study: the open link, consent and the headphone check."""
