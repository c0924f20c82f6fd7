from typing import Any

from django import forms

from annotation.domain.edits import Edit
from annotation.domain.languages import direction_of
from annotation.domain.text import letter
from annotation.models import Item
from annotation.services.items.decisions import last_decision_id
from annotation.services.items.editing import BLANK_CLIP, Files, lacks_clip
from annotation.web.common.decision_forms import DecisionForm

_NEW_OPTION = "new"


class ItemForm(DecisionForm):
    key = forms.CharField(required=False)

    def __init__(self, item: Item, data: Any = None, files: Any = None) -> None:
        self.content = content = item.current.content
        initial = {"base": item.current.number, "after": last_decision_id(item), "key": content.key}
        super().__init__(data, files, initial=initial)
        self._language = item.language
        self._paths = list(dict.fromkeys(media.path for media in content.all_media()))
        self._paths = [BLANK_CLIP] * lacks_clip(item) + self._paths
        for number, turn in enumerate(content.turns):
            self._add_text(f"turn-{number}", f"Turn {number + 1}" if len(content.turns) > 1 else "Question", turn.text)
        for position, option in enumerate(content.options):
            self._add_text(f"option-{option.id}", f"Option {letter(position)}", option.text)
            self.fields[f"remove-{option.id}"] = forms.BooleanField(label="Remove", required=False)
        if not content.options:
            self._add_text("reference", "Reference answer", content.reference)
        if not content.reference:
            self._add_text(f"option-{_NEW_OPTION}", "Another option", "")
            self.fields[f"option-{_NEW_OPTION}"].widget.attrs["placeholder"] = "Add an option"
        for number, (name, value) in enumerate(content.tags.items()):
            self._add_text(f"tag-{number}", name, value)
        for number, path in enumerate(self._paths):
            label = f"Replace {path}" if path.strip() else "Upload the clip, which is blank"
            self.fields[f"file-{number}"] = forms.FileField(label=label, required=False)

    def has_blank_clip(self) -> bool:
        return not all(path.strip() for path in self._paths)

    def turn_fields(self) -> list[forms.BoundField]:
        return [self[f"turn-{number}"] for number in range(len(self.content.turns))]

    def option_rows(self) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = [
            {"id": o.id, "letter": letter(n), "text": self[f"option-{o.id}"], "remove": self[f"remove-{o.id}"]}
            for n, o in enumerate(self.content.options)
        ]
        return [*rows, {"id": _NEW_OPTION, "letter": "+", "text": self[f"option-{_NEW_OPTION}"]}]

    def tag_fields(self) -> list[forms.BoundField]:
        return [self[f"tag-{number}"] for number in range(len(self.content.tags))]

    def file_fields(self) -> list[forms.BoundField]:
        return [self[f"file-{number}"] for number in range(len(self._paths))]

    def edit(self) -> Edit:
        # A field that was not sent is unchanged, not emptied.
        given = {name: value for name, value in self.cleaned_data.items() if name in self.data or value}
        option_ids = [*(option.id for option in self.content.options), _NEW_OPTION]
        return Edit(
            turns=[given.get(f"turn-{n}") for n in range(len(self.content.turns))],
            options={id_: given[f"option-{id_}"] for id_ in option_ids if f"option-{id_}" in given},
            removed=[id_ for id_ in option_ids if given.get(f"remove-{id_}")],
            key=given.get("key") or None,
            reference=given.get("reference"),
            tags={name: given[f"tag-{n}"] for n, name in enumerate(self.content.tags) if f"tag-{n}" in given},
        )

    def replacements(self) -> Files:
        return {path: file for n, path in enumerate(self._paths) if (file := self.cleaned_data[f"file-{n}"])}

    def start_from(self, edit: Edit) -> None:
        """Fill the form with a reviewer's proposal."""
        tags = {f"tag-{n}": edit.tags[name] for n, name in enumerate(self.content.tags) if name in edit.tags}
        self.initial = {
            **self.initial,
            **{f"turn-{n}": text for n, text in enumerate(edit.turns) if text is not None},
            **{f"option-{id_}": text for id_, text in edit.options.items()},
            **{f"remove-{id_}": True for id_ in edit.removed},
            **tags,
            "key": edit.key or self.content.key,
            "ruling": "edit",
        }

    def _add_text(self, name: str, label: str, text: str) -> None:
        # Always a textarea: an input would drop line breaks, and so edit what nobody touched.
        widget = forms.Textarea(
            {"rows": 1 + len(text) // 70, "dir": direction_of(self._language), "lang": self._language}
        )
        self.fields[name] = forms.CharField(label=label, initial=text, required=False, strip=False, widget=widget)
