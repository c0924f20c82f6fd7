"""What can be asked of an import."""

from dataclasses import dataclass, field, replace

from annotation.domain.errors import Refusal
from annotation.domain.languages import clean_language
from annotation.domain.text import MAX_NAME_LENGTH, clean_name, require_storable, tidy
from annotation.files.text import clean_encoding
from annotation.formats import format_named

DEFAULT_LANGUAGE = "en"


@dataclass(frozen=True)
class ImportChoices:
    name: str
    format: str = ""
    """The file's format. It is detected when empty, as is the sheet."""
    language: str = ""
    """The items' language. When empty, that of the version before, or the benchmark's, or English."""
    dry_run: bool = False
    mapping: dict[str, list[str]] = field(default_factory=dict)
    encoding: str = ""
    sheet: str = ""
    zip_encoding: str = ""
    confirm: str = ""
    """The name again, which a version needs if it would remove or replace most items."""
    add: bool = False
    """The file is another source of the benchmark, and not a new version of one that it has."""
    source: str = ""
    """The name of the source. When empty, a new source is named after its tag or file, and an old one is detected."""
    tags: dict[str, str] = field(default_factory=dict)
    """Tags for all the source's items."""
    prefix: str = ""
    """A text to put before the ids and groups of a new source."""
    even_if_exported: bool = False
    """Take the file as a new version even if it is one of the benchmark's own exports."""

    def cleaned(self) -> "ImportChoices":
        require_storable(
            "".join([self.sheet, self.confirm, *map("".join, self.mapping.values())]), "The sheet, mapping or name"
        )
        tags = {_short(name, "tag", "tags"): _short(value, "tag", "tags") for name, value in self.tags.items()}
        if not all([*tags, *tags.values()]):
            raise Refusal("A tag needs a name and a value, as in source=mmar.", field="tags")
        return replace(
            self,
            name=clean_name(self.name, "benchmark", in_urls=True),
            format=self.format and format_named(self.format).name,
            language=self.language and clean_language(self.language),
            encoding=clean_encoding(self.encoding),
            source=self.source and clean_name(self.source, "source", in_urls=True),
            tags=tags,
            prefix=_short(self.prefix, "prefix", "prefix"),
        )


def _short(text: str, what: str, form_field: str) -> str:
    if len(text := tidy(require_storable(text, f"The {what}", form_field))) > MAX_NAME_LENGTH:
        raise Refusal(f"A {what} can have at most {MAX_NAME_LENGTH} characters.", field=form_field)
    return text
