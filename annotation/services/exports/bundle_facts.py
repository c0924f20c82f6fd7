"""What Earmark knows about a bundle, for its dataset card, its datasheet and its Croissant file."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from annotation.domain.figures import coefficient, percent
from annotation.domain.languages import language_name
from annotation.domain.splits import TEST
from annotation.domain.text import counted
from annotation.models import Release
from annotation.services.exports.credits import MediaCredits, credits_in
from annotation.services.exports.packing import Packing
from annotation.services.items.built_items import recipe_sentences
from annotation.services.items.generated_parts import credit_sentences
from annotation.services.reporting.naming import named_for_annotators

_FIGURES: dict[str, tuple[str, Callable[[float], str]]] = {
    "accuracy": ("accuracy", percent),
    "accuracy_on_present_items": ("accuracy after cleaning", percent),
    "accept_share": ("accepted", percent),
    "relevant_share": ("relevant", percent),
    "mqm": ("MQM score", "{:.2f}".format),
    "observed": ("observed agreement", percent),
    "brennan_prediger": ("Brennan-Prediger", coefficient),
    "alpha": ("Krippendorff's alpha", coefficient),
}
ABOUT_FIGURES = (
    "These figures cover every item that was asked, including items that were later corrected or left out. "
    "Only an accuracy after cleaning is for the corrected items and keys, without the dropped items."
)


@dataclass(frozen=True)
class BundleFacts:
    """Each fact is worked out once. Where keys are withheld, none of them could reveal a key."""

    packing: Packing

    @property
    def title(self) -> str:
        release = self.packing.snapshot.release
        return self.packing.snapshot.benchmark.name + (f", release {release.number}" if release else "")

    @cached_property
    def languages(self) -> list[str]:
        return sorted({code for line in self.packing.whole.lines for code in (line.language, *line.carried)})

    @property
    def summary(self) -> str:
        cut = self.packing.whole
        state = "including items that are not validated" if self.packing.choices.everything else "validated in Earmark"
        rows = f" in {counted(len(cut.lines), 'row')}" * (len(cut.lines) != cut.item_count)
        named = ", ".join(map(language_name, self.languages)) or "none"
        return f"{counted(cut.item_count, 'item')}{rows}, {state}. Languages: {named}."

    @cached_property
    def splits(self) -> dict[str, int]:
        """The number of items in each split. A benchmark that is one test set has no splits to speak of."""
        counts = Counter(split for _, split in {(line.row.item, line.split) for line in self.packing.whole.lines})
        return {} if set(counts) <= {TEST} else dict(sorted(counts.items()))

    @cached_property
    def credits(self) -> MediaCredits:
        return credits_in(self.packing)

    @cached_property
    def built_by_recipes(self) -> list[str]:
        packing = self.packing
        items = {line.row.item for line in packing.whole.lines}
        return recipe_sentences(packing.snapshot.benchmark.pk, items, is_hidden=bool(packing.hidden))

    @cached_property
    def made_by_models(self) -> list[str]:
        lines = self.packing.whole.lines
        return credit_sentences(
            self.packing.snapshot.benchmark.pk,
            lambda items: ((line.row.item, line.row.content) for line in lines if line.row.item in items),
            (
                each.pk
                for line in lines
                for code, each in line.row.translations.items()
                if each.pk == line.translation or code in line.carried
            ),
        )

    @cached_property
    def reviews_passed(self) -> dict[tuple[str, str, str], int]:
        """The number of items by the part that was accepted, the kind of review, and who accepted it."""
        reviews = {line.row.item: line.row.reviews for line in self.packing.whole.lines}
        passed = Counter(
            each
            for own in reviews.values()
            for each in {(f"{r['aspect']} {r['language']}".strip(), r["kind"] or "none", r["by"]) for r in own}
        )
        return dict(sorted(passed.items()))


def published_study_names(release: Release) -> dict[str, str]:
    """Map the name of each study in a release to the name that its files give. One named for a person gets a number."""
    names = [study["name"] for study in release.figures]
    withheld = named_for_annotators(release.benchmark_id, names)
    return {name: f"study-{number}" if name in withheld else name for number, name in enumerate(names, 1)}


def study_sentences(study: Mapping[str, Any]) -> str:
    """Say how one of a release's studies was run."""
    if "methods" in study:
        return f"{study['title']}. {study['methods']}"
    simulated = f" {study['simulated']:,} of the answers are simulated." * bool(study["simulated"])
    effort = f"{counted(study['answers'], 'answer')} from {counted(study['people'], 'annotator')}"
    return f"{study['title']}: {effort}.{simulated} {study['protocol']}".strip()


def figure_rows(study: Mapping[str, Any]) -> list[list[str]]:
    """Return each figure of one of a release's studies: its language, name, value, interval and sample size."""
    return [
        [part, label, *_estimate(figures[name], shown)]
        for part, figures in study.get("figures", ())
        for name, (label, shown) in _FIGURES.items()
        if name in figures
    ]


def _estimate(estimate: Mapping[str, Any], shown: Callable[[float], str]) -> list[str]:
    interval = "none" if estimate["low"] is None else f"{shown(estimate['low'])} to {shown(estimate['high'])}"
    return [shown(estimate["value"]), interval, f"{estimate['n']:,}"]
