"""What can be asked of an export."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

from annotation.domain.errors import Refusal
from annotation.domain.languages import clean_language
from annotation.domain.replies.run_variant import MAX_REPLIES, MODEL_INPUTS
from annotation.domain.selection import ALL_ITEMS, Selection
from annotation.models import Status
from annotation.stats.sampling import MAX_SEED
from annotation.targets import all_targets

NATIVE, EARMARK = "native", "earmark"
EVERY_LANGUAGE, RANDOM_LANGUAGE = "all", "random"


def target_names() -> list[str]:
    return [NATIVE, EARMARK, *all_targets()]


@dataclass(frozen=True)
class Variant:
    withhold_keys: bool = False
    inputs: str = "both"
    options: int | None = None
    balance: bool = False
    orders: int = 1
    seed: int = 1
    keep: tuple[str, ...] = ()
    """The columns that a hidden split holds beside what a model needs."""
    keep_credits: bool = False
    """The owner says that the names of the clips' makers reveal no key of a hidden split."""
    replace_hidden: bool = False
    """The owner says that the last hidden split, which offered other options, was not published."""
    hidden_splits: tuple[str, ...] = ()
    """If there are any, keys are withheld for these splits only, and the other splits go out as usual."""
    repeats: int = 1
    """How many rows an item has in each option order."""

    @property
    def rows_per_item(self) -> int:
        return self.orders * self.repeats

    @property
    def option_draw(self) -> tuple[int, int] | None:
        """What decides which wrong options are left out."""
        return (self.options, self.seed) if self.options else None

    @property
    def is_plain(self) -> bool:
        return self == Variant(seed=self.seed)

    def in_words(self) -> list[str]:
        said = {
            " for ".join(filter(None, ["keys withheld", ", ".join(self.hidden_splits)])): self.withhold_keys,
            f"with the columns {', '.join(self.keep)}": self.keep,
            "with the names of the clips' makers": self.keep_credits,
            MODEL_INPUTS[self.inputs].lower(): self.inputs != "both",
            f"at most {self.options} options": self.options,
            "key positions balanced": self.balance,
            f"{self.orders} option orders for each item": self.orders > 1,
            f"each row repeated {self.repeats} times": self.repeats > 1,
        }
        return [words for words, applies in said.items() if applies]

    def cleaned(self) -> "Variant":
        if self.inputs not in MODEL_INPUTS:
            known = ", ".join(MODEL_INPUTS)
            raise Refusal(f"The inputs cannot be {self.inputs!r}. Choose from: {known}.", field="inputs")
        if self.options is not None and not 2 <= self.options <= 9:
            raise Refusal("The number of options to keep must be from 2 to 9.", field="options")
        if not 1 <= self.orders <= MAX_REPLIES:
            raise Refusal(f"The number of option orders must be from 1 to {MAX_REPLIES}.", field="orders")
        if not 1 <= self.rows_per_item <= MAX_REPLIES:
            raise Refusal(
                f"The number of repeats must be from 1 to {MAX_REPLIES // self.orders}, because one item can be asked "
                f"at most {MAX_REPLIES} times.",
                field="repeats",
            )
        if not 0 <= self.seed <= MAX_SEED:
            raise Refusal(f"The seed must be from 0 to {MAX_SEED}.", field="seed")
        if self.balance and self.orders > 1:
            raise Refusal(
                "With several option orders, the key already moves between positions. Choose several orders or "
                "balanced keys, not both.",
                field="balance",
            )
        for name in ("keep", "keep_credits", "replace_hidden"):
            if getattr(self, name) and not self.withhold_keys:
                raise Refusal(
                    f"'{name}' applies only to a hidden split. Withhold the keys too, or leave it out.", field=name
                )
        seed = self.seed if self.options or self.balance or self.orders > 1 else 1
        keep, hidden_splits = (tuple(sorted(set(names))) for names in (self.keep, self.hidden_splits))
        return replace(self, seed=seed, keep=keep, hidden_splits=hidden_splits)

    def with_keys(self) -> "Variant":
        return replace(self, withhold_keys=False, keep=(), keep_credits=False, replace_hidden=False, hidden_splits=())


@dataclass(frozen=True)
class ExportChoices:
    target: str = NATIVE
    everything: bool = False
    """Export every item that is not dropped, validated or not."""
    language: str = ""
    relative_paths: bool = False
    paths_as_written: bool = False
    """Keep even the paths that would not open from a release's folder."""
    release: str = ""
    """A number or "latest". Empty for what is validated now."""
    skip: bool = False
    """Leave out the items that the target cannot express, instead of refusing."""
    variant: Variant = field(default_factory=Variant)
    selection: Selection = ALL_ITEMS

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        variant = Variant(**data["variant"])
        variant = replace(variant, keep=tuple(variant.keep), hidden_splits=tuple(variant.hidden_splits))
        return cls(**{**data, "variant": variant, "selection": Selection.from_json(data.get("selection", {}))})

    @classmethod
    def from_arguments(cls, given: Mapping[str, Any], selection: Selection) -> Self:
        """Build the choices from arguments named as the command and the route name them."""
        same = {name: given[name] for name in ("language", "relative_paths", "paths_as_written", "release", "skip")}
        variant = {each.name: given[each.name] for each in fields(Variant) if each.name != "hidden_splits"}
        if hidden := given["hidden_split"]:
            if given["withhold_keys"]:
                raise Refusal("Withhold the keys of all items or of some splits, not both.", field="hidden_split")
            variant |= {"withhold_keys": True, "hidden_splits": hidden}
        choices = cls.from_json({"target": given["as"], "everything": given["all"], "variant": variant, **same})
        return replace(choices, selection=selection)

    @property
    def is_for_a_tool(self) -> bool:
        return self.target in all_targets()

    @property
    def is_kept(self) -> bool:
        """Whether the export is stored with a manifest, so that replies to it can be read back."""
        return bool(self.release) or self.is_for_a_tool or not self.variant.is_plain

    def cleaned(self, own_format: str) -> "ExportChoices":
        """Check the choices and return them in a standard form, which is equal for requests that mean the same.

        `own_format` is empty for items from several sources. Earmark's format then takes its place.
        """
        target, variant = self.target, self.variant.cleaned()
        if target == (own_format or NATIVE):
            target = NATIVE if own_format else EARMARK
        if target not in target_names():
            raise Refusal(f"There is no export as {target!r}. Choose from: {', '.join(target_names())}.", field="as")
        if self.everything and self.release:
            raise Refusal(
                "A release holds only validated items, so it cannot be combined with 'all'. Leave out one of the two.",
                field="all",
            )
        statuses = self.selection.statuses
        if statuses and Status.VALIDATED not in statuses and not (self.everything or self.release):
            raise Refusal(
                f"An export holds validated items only, so it has no {self.selection.in_words()}. "
                "To export them anyway, include the items that are not validated (--all).",
                field="all",
            )
        # A source record has room for neither another id nor a secret.
        if target == NATIVE and own_format == EARMARK and (variant.rows_per_item > 1 or variant.withhold_keys):
            target = EARMARK
        if target == NATIVE and variant.rows_per_item > 1:
            raise Refusal(
                "The benchmark's own format has one record for each item. For several option orders or repeats, "
                "choose another format."
            )
        is_for_a_tool = target in all_targets()
        if (language := self.language) == RANDOM_LANGUAGE:
            if not is_for_a_tool or variant.withhold_keys:
                raise Refusal(
                    "A random language for each item is for training. Export with the keys, in one of these "
                    f"formats: {', '.join(all_targets())}.",
                    field="language",
                )
            variant = replace(variant, seed=self.variant.seed)
        elif language:
            language = clean_language(language)
        if language == EVERY_LANGUAGE and not is_for_a_tool:
            # Only Earmark's format is sure to have room for every translation.
            target, language = target if own_format == EARMARK else EARMARK, ""
        if self.paths_as_written and (self.relative_paths or is_for_a_tool or variant.withhold_keys):
            raise Refusal(
                "Paths cannot stay as written if you also ask for relative paths, a hidden split or a tool's format.",
                field="paths_as_written",
            )
        relative_paths = self.relative_paths and not is_for_a_tool
        return replace(self, target=target, language=language, relative_paths=relative_paths, variant=variant)
