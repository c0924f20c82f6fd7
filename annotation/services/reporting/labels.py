"""Plain labels for the figures that JSON and CSV files name by a key."""

from annotation.stats.agreement import TITLES

_LABELS = {
    **TITLES,
    "alpha": "Krippendorff's alpha",
    "kappa": "Cohen's kappa",
    "accuracy_across_people": "Accuracy generalised to other annotators",
    "accuracy_by_opening_key": "Accuracy by the original keys",
    "accuracy_on_present_items": "Accuracy on the present items",
    "answers_after_a_change": "Answers given after the item changed",
    "majority_accuracy": "Accuracy of the majority vote",
    "chance": "Chance level",
    "best_constant": "Best constant answer",
    "accept_share": "Accepted",
    "edit_share": "Edited",
    "reject_share": "Rejected",
    "relevant_share": "Judged relevant",
    "mqm": "MQM score",
    "unmarked_edits": "Edits with no marked error",
    "first_round": "Original images",
    "regenerated": "Replacement images",
    "median_seconds": "Median time (s)",
    "right_on_gold": "Accuracy on gold items",
    "agrees_with_others": "Agreement with others",
    "study_without_them": "Agreement without this person",
    "flags": "Quality warnings",
}


def label_of(key: str) -> str:
    return _LABELS.get(key) or key.replace("_", " ").replace("-", " ").capitalize()


def plain_heading(heading: str) -> str:
    """Relabel a heading of a CSV file, such as "Accept share" or "First round: accept share". Others are kept."""
    return ": ".join(_LABELS.get(part.lower().replace(" ", "_"), part) for part in heading.split(": "))
