from typing import Any

from rest_framework import serializers as fields

from annotation.api.serializers import Shape
from annotation.domain.replies.run_variant import MAX_REPLIES, MODEL_INPUTS
from annotation.services.exports.choices import NATIVE, target_names
from annotation.services.exports.release_changes import KINDS
from annotation.stats.sampling import MAX_SEED


def _switch(meaning: str) -> fields.BooleanField:
    return fields.BooleanField(default=False, help_text=meaning)


def _text(meaning: str) -> fields.CharField:
    return fields.CharField(default="", help_text=meaning)


def _texts(meaning: str) -> fields.ListField:
    return fields.ListField(child=fields.CharField(), default=list, help_text=f"{meaning} May be repeated.")


class MediaQuery(Shape):
    media = _switch("Return a zip that also holds the media.")


class ExportQuery(MediaQuery):
    language = _text("A language's code, all, or random to choose one language at random for each item.")
    release = _text("A release's number, or latest. Without it, you get the items that are validated now.")
    only = _texts("TAG=VALUE. Only the items with this tag.")
    id = _texts("Only the item with this id.")
    status = _texts("Only the items with this status.")
    finding = _texts("Only the items with this finding.")
    selection = _text("The query in the address of an Items page, to export what it lists.")
    all = _switch("Export every item that is not dropped, even if it is not validated.")
    relative_paths = _switch("Rewrite media paths so that they point to the exported files.")
    paths_as_written = _switch("Keep even paths that a release cannot open.")
    skip = _switch("Leave out the items that the format cannot hold, instead of stopping.")
    withhold_keys = _switch("Leave out the answer keys, to make a hidden test split.")
    hidden_split = _texts("Withhold the keys of this split only, such as test.")
    keep = _texts("A column or tag to keep in the hidden split.")
    keep_credits = _switch("List the names of the clips' makers in a hidden split. Check that they reveal no key.")
    replace_hidden = _switch("Confirms that the last hidden split, which had other options, was never published.")
    inputs = fields.ChoiceField(
        list(MODEL_INPUTS),
        default="both",
        help_text="Which media to keep in the items, or silence or noise to replace each clip.",
    )
    options = fields.IntegerField(
        default=None,
        min_value=2,
        max_value=9,
        help_text="Keep only this many options in each item: the key and some of the others.",
    )
    balance = _switch("Reorder options so that each position is the key equally often.")
    orders = fields.IntegerField(
        default=1,
        min_value=1,
        max_value=MAX_REPLIES,
        help_text="Export each item this many times, with its options in different orders.",
    )
    repeats = fields.IntegerField(
        default=1,
        min_value=1,
        max_value=MAX_REPLIES,
        help_text="Export each item this many times, for a majority vote.",
    )
    seed = fields.IntegerField(
        default=1,
        min_value=0,
        max_value=MAX_SEED,
        help_text="The seed for all random choices. The same seed gives the same export.",
    )

    def get_fields(self) -> dict[str, fields.Field[Any, Any, Any, Any]]:
        return {"as": fields.CharField(default=NATIVE, help_text=", ".join(target_names())), **super().get_fields()}


class Building(Shape):
    detail = fields.CharField()
    location = fields.CharField()
    done = fields.IntegerField()
    total = fields.IntegerField()


class ReleaseSummary(Shape):
    release = fields.IntegerField()
    created_at = fields.DateTimeField()
    items = fields.IntegerField()
    languages = fields.DictField(
        child=fields.IntegerField(), help_text="The number of items that are validated in each language."
    )
    left_out = fields.DictField(
        child=fields.IntegerField(), help_text="The number of items that were left out for each reason."
    )
    checksum = fields.CharField()
    note = fields.CharField(allow_blank=True)


class ReleaseList(Shape):
    releases = ReleaseSummary(many=True)


class ChangesQuery(Shape):
    since = _text("What to compare with: import, or a release's number. The default is the previous release.")


class Difference(Shape):
    what = fields.CharField()
    before = fields.CharField(allow_blank=True)
    after = fields.CharField(allow_blank=True)


class ChangedItem(Shape):
    id = fields.CharField()
    kind = fields.ChoiceField(KINDS)
    changes = Difference(many=True)
    reasons = fields.ListField(child=fields.CharField())


class ChangesReply(Shape):
    added = fields.IntegerField()
    changed = fields.IntegerField()
    removed = fields.IntegerField()
    rekeyed = fields.IntegerField(help_text="How many of the changed items have a different key.")
    items = ChangedItem(many=True)
