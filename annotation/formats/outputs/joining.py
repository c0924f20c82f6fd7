"""Find the item that each output answers: by id, position, clip or question. Where that leaves a doubt, none."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, islice

from annotation.domain.outputs import JoinProblem, SourceOutput
from annotation.formats.outputs.by_value import cell_text, identify
from annotation.formats.outputs.matching import (
    ItemMatch,
    JoinableItem,
    JoinFailure,
    match,
    option_summary,
)
from annotation.formats.outputs.pools import Pool

_NAMED = 3
_MOST_COMPARED = 200
_MOST_COLUMNS_NAMED = 30
_PLURALS = {"id": "ids", "clip": "clips", "question": "questions", "key": "keys"}


class Joiner:
    def __init__(self, targets: Sequence[JoinableItem], option_count: int | None = None) -> None:
        """Index the items. `targets` must be in the order of the benchmark's file."""
        parts = defaultdict(list)
        for target in targets:
            parts[target.id.rpartition("/")[0]].append(target)
        self._whole, self._option_count = Pool(targets), option_count
        self._parts = {name: Pool(members) for name, members in parts.items() if name}
        self.ways: Counter[str] = Counter()
        """How many outputs joined by id, by position, by clip and by question."""
        self.notes: list[str] = []

    def identify(self, outputs: Sequence[SourceOutput]) -> list[SourceOutput]:
        """Return the outputs with what their spare columns say, and note which columns were used and which were not."""
        identified, unused = [], dict[str, None]()
        for batch in _batches(outputs):
            pool = self._pool_of(batch[0])
            filled, used = identify(batch, pool) if isinstance(pool, Pool) else (batch, {})
            identified += filled
            unused |= dict.fromkeys(column for column in batch[0].spare if column not in used.values())
            for field, column in used.items():
                note = f"The column {column[:80]!r} was read as the items' {_PLURALS[field]}, judging by its values."
                self.notes += [note] * (note not in self.notes)
        if names := [repr(column[:80]) for column in unused]:
            self.notes.append(f"These columns were not used: {_some(names, most=_MOST_COLUMNS_NAMED)}.")
        return identified

    def join(self, outputs: Sequence[SourceOutput]) -> Iterator[ItemMatch | JoinFailure]:
        for batch in _batches(outputs):
            yield from self._join_batch(batch)

    def has_clip_of(self, output: SourceOutput, item: int) -> bool:
        return any(item in self._whole.with_clip(path) for path in output.clip)

    def _join_batch(self, batch: list[SourceOutput]) -> list[ItemMatch | JoinFailure]:
        pool = self._pool_of(batch[0])
        if isinstance(pool, JoinFailure):
            return [pool] * len(batch)
        batch, objection = _with_rows_for_ids(batch, pool), ""
        if any(output.id or output.row is not None for output in batch):
            found = [self._find(output, pool, "") for output in batch]
            is_by_position = pool.is_numbered or not any(output.id for output in batch)
            # A few keys may have been corrected since. Many that differ show that the numbers are not the items'.
            objection = _objection(batch, found, pool, allowed=max(1, len(batch) // 4)) if is_by_position else ""
            if not objection:
                return self._counted(batch, found)
            batch = [replace(output, id="", row=None) for output in batch]
        elif isinstance(lined := self._lined_up(batch, pool), str):
            objection = lined
        else:
            self.ways["position"] += len(lined)
            return lined
        return self._counted(batch, [self._find(output, pool, objection) for output in batch])

    def _counted(
        self, batch: Sequence[SourceOutput], found: list[ItemMatch | JoinFailure]
    ) -> list[ItemMatch | JoinFailure]:
        for output, each in zip(batch, found, strict=True):
            way = "id" if output.id else "position" if output.row is not None else "clip" if output.clip else "question"
            self.ways[way] += isinstance(each, ItemMatch)
        return found

    def _pool_of(self, output: SourceOutput) -> Pool | JoinFailure:
        if not output.part or not self._parts:
            return self._whole
        wanted = set(output.part.casefold().split("/"))
        names = [name for name in self._parts if wanted <= set(name.casefold().split("/"))]
        if output.part in self._parts or len(names) == 1:
            return self._parts.get(output.part) or self._parts[names[0]]
        if output.part_is_a_hint:
            return self._whole
        if names:
            return JoinFailure(JoinProblem.AMBIGUOUS, f"{output.part} could be {_some(names)}. Name the part.")
        return JoinFailure(
            JoinProblem.NO_ITEM, f"The benchmark has no part {output.part}. It has {_some(list(self._parts))}."
        )

    def _lined_up(self, batch: Sequence[SourceOutput], pool: Pool) -> list[ItemMatch | JoinFailure] | str:
        """Join row for row, or say why not. The file needs a row for each item, and nothing against their order."""
        has_questions = all(output.question.strip() for output in batch)
        pools = [pool, *self._parts.values()] if pool is self._whole and has_questions else [pool]
        fitting, objection = {}, f"It has {len(batch):,} rows."
        for rows in (each.rows for each in pools if len(each.rows) == len(batch)):
            found = [self._match(output, target, pool) for output, target in zip(batch, rows, strict=True)]
            miss = next((each.detail for each in found if isinstance(each, JoinFailure)), "")
            if not (objection := miss or _objection(batch, found, pool, allowed=0)):
                fitting[rows[0].pk] = found
        return next(iter(fitting.values())) if len(fitting) == 1 else objection

    def _match(self, output: SourceOutput, target: JoinableItem, pool: Pool) -> ItemMatch | JoinFailure:
        # A name that no item has says nothing: the clip may have been renamed.
        for path in output.clip:
            if (owners := pool.with_clip(path)) and target.pk not in owners and not target.is_removed:
                owner = next(iter(owners.values())).id
                said = f"Its clip {path[-200:]!r} belongs to {owner}, not {target.id}."
                return JoinFailure(
                    JoinProblem.OTHER_QUESTION, f"{said} If the clips were renamed, ignore them with --map clip=."
                )
        return match(output, target, self._option_count)

    def _find(self, output: SourceOutput, pool: Pool, objection: str) -> ItemMatch | JoinFailure:
        """Find the one item that an output answers. `objection` says why it could not be joined by position."""
        owners = [items for items in map(pool.with_clip, output.clip) if items]
        if output.id:
            targets, lack = pool.by_id.get(output.id, []), f"No item has the id {output.id[:200]!r}."
        elif output.row is not None:
            # Its rows count within a part, and it did not say which.
            pools = self._parts.values() if output.part_is_a_hint and pool is self._whole and self._parts else [pool]
            targets = [each.rows[output.row] for each in pools if output.row < len(each.rows)]
            lack = f"There is no row {output.row}, counting from 0."
        elif owners and (len(fewest := min(owners, key=len)) <= _MOST_COMPARED or not output.question.strip()):
            targets, lack = list(islice(fewest.values(), _MOST_COMPARED + 1)), ""
        elif output.question.strip():
            targets, lack = pool.asked_in(output.question), "No item asks its question."
        elif output.clip:
            targets, lack = [], f"No item has the clip {output.clip[0][-200:]!r}."
        else:
            targets = []
            lack = (
                f"It names no item, and its file does not line up with {len(pool.rows):,} items. {objection} "
                "Add a column with the items' ids, or name one with --map id=COLUMN."
            )
        if not targets:
            return JoinFailure(JoinProblem.NO_ITEM, lack)
        if len(targets) > _MOST_COMPARED:
            return _ambiguous(targets)
        found = [(target, self._match(output, target, pool)) for target in targets]
        fitting = [(target, each) for target, each in found if isinstance(each, ItemMatch)]
        if not output.id and output.row is None:
            fitting = [(target, each) for target, each in fitting if each.lists_options] or fitting
            fitting = [(target, each) for target, each in fitting if not each.has_other_key] or fitting
        if len(fitting) > 1:
            return _ambiguous([target for target, _ in fitting])
        return (fitting or found)[0][1]


def _batches(outputs: Sequence[SourceOutput]) -> Iterator[list[SourceOutput]]:
    return (list(alike) for _, alike in groupby(outputs, lambda output: (output.file, output.part)))


def _objection(
    batch: Sequence[SourceOutput], found: Sequence[ItemMatch | JoinFailure], pool: Pool, allowed: int
) -> str:
    """Say what speaks against joining the outputs by position, if more than `allowed` of them do."""
    times, against, unchecked = Counter(output.question for output in batch), [], []
    for output, each in zip(batch, found, strict=True):
        if isinstance(each, JoinFailure):
            against += [each.detail] * (bool(output.clip) and each.problem == JoinProblem.OTHER_QUESTION)
        # Among equal questions, only keys and replies can show that the rows are in another order.
        elif not output.question.strip() or times[output.question] > 1:
            unchecked.append((output, each))
            if each.has_other_key:
                against.append(
                    f"The key {output.key[:80]!r} in {output.place} is not that of the item at that position. "
                    "If its column holds no keys, use --map key= with nothing after it."
                )
    if len(against) > allowed:
        return against[0]
    if _has_other_options([(output.reply or "", each) for output, each in unchecked], pool):
        return "Its replies are options of other items than those at their positions."
    is_searched = {"id", "clip"} <= set(batch[0].sought)
    sample = unchecked[:: len(unchecked) // _MOST_COMPARED + 1] if is_searched else []
    for column in batch[0].spare:
        if _names_other_items([(str(output.spare[column]), each) for output, each in sample], pool):
            cause = f"Its column {column[:80]!r} names other items than those at their positions."
            return f"{cause} If that is by chance, use --map id= with nothing after it."
        if _has_other_options([(cell_text(output.spare[column]), each) for output, each in unchecked], pool):
            return f"Its column {column[:80]!r} holds options of other items than those at their positions."
    return ""


def _names_other_items(texts: Sequence[tuple[str, ItemMatch]], pool: Pool) -> bool:
    """Tell whether many texts hold an item's id or clip's name, but not that of the one that they were joined to."""
    mentions = [(pool.mentioned_in(text), found.item) for text, found in texts]
    others = {frozenset(items) for items, own in mentions if items and own not in items}
    # Where the rows all mention the same few items, such as a prompt's examples, that says nothing about their order.
    return len(others) > max(1, len(texts) // 10)


def _has_other_options(texts: Sequence[tuple[str, ItemMatch]], pool: Pool) -> bool:
    """Tell whether many texts are options of some item, but mostly not of the one that they were joined to."""
    own, others = 0, set()
    for text, found in texts:
        # A shorter one may be a label.
        if 3 < len(text) < 1000 and (said := option_summary(text)) in pool.option_texts:
            if any(said == option_summary(option.text) for option in found.asked.options):
                own += 1
            else:
                others.add(said)
    return len(others) > max(own, 2, len(texts) // 10)


def _with_rows_for_ids(batch: list[SourceOutput], pool: Pool) -> list[SourceOutput]:
    """Keep a harness's own ids from being taken for the numbers, from 1, that Earmark gives to items without ids."""
    ids = {output.id for output in batch}
    if not pool.is_numbered:
        return batch
    if "0" in ids and all(name.isdecimal() and len(name) < 10 for name in ids):
        return [replace(output, id="", row=int(output.id), part_is_a_hint=True) for output in batch]
    is_foreign = ids.isdisjoint(pool.by_id) and all(output.question for output in batch)
    return [replace(output, id="") for output in batch] if is_foreign else batch


def _ambiguous(targets: Sequence[JoinableItem]) -> JoinFailure:
    names = [target.id for target in targets[:_NAMED]]
    return JoinFailure(JoinProblem.AMBIGUOUS, f"It fits {_some(names, len(targets))}.")


def _some(names: Sequence[str], total: int = 0, most: int = _NAMED) -> str:
    more = (total or len(names)) - most
    return ", ".join(names[:most]) + (f" and {more:,} more" if more > 0 else "")
