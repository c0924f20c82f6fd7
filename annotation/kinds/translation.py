"""Translation review: a speaker reads source and translation side by side, and accepts, edits or rejects."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import asdict, replace
from statistics import fmean
from typing import Any

from annotation.checks.translation import all_translation_checks
from annotation.domain.errors import Refusal
from annotation.domain.item import Aspect, Content, Texts, Turn
from annotation.domain.text import gettext_noop
from annotation.kinds import translation_form as forms
from annotation.kinds import verdicts
from annotation.kinds.base import (
    LISTEN_FREELY,
    WAVEFORM,
    Figures,
    Kind,
    Listing,
    Protocol,
    Response,
    Screen,
    Setting,
    View,
)
from annotation.kinds.gists import Gist
from annotation.kinds.translation_form import CATEGORIES, GRADES, RATINGS, SEVERITIES
from annotation.kinds.verdicts import VERDICTS, verdict_of
from annotation.stats import choices, mqm
from annotation.stats.means import Mean, mean_score
from annotation.stats.ratings import Level, Rated, Scale

MARKING = Setting(
    "marking",
    "Errors",
    {"optional": "An edit may go unmarked", "required": "Every edit must mark an error"},
    "Require them if you will quote the MQM score.",
)

INSTRUCTIONS = gettext_noop("""\
Read the translation beside its source. Play the clip if the wording depends on it.

- If it is correct, fluent and appropriate, **accept** it.
- Otherwise **edit** it in place, and mark the errors that you found.
- Each option stays in its place. Words that are heard in the clip stay as they are spoken.
- **Reject** it only if it must be translated anew. If the source itself is wrong, **flag** that.
""")


class TranslationReview(Kind):
    name = "translation"
    title = gettext_noop("Translation review")
    summary = "Speakers accept, edit or reject each translation. It is accepted when all accept it."
    aspect = Aspect.TRANSLATION
    settings = (LISTEN_FREELY, WAVEFORM, MARKING)
    default_instructions = INSTRUCTIONS
    default_answers = 1
    objections = verdicts.OBJECTIONS
    is_blind = False
    asks_translations = True
    categories, severities, ratings, grades = CATEGORIES, SEVERITIES, RATINGS, GRADES
    checks = tuple(all_translation_checks().values())

    def as_shown(self, source: Content, texts: Texts | None) -> Content:
        return source

    def screen(self, view: View) -> Screen:
        source, texts = view.content, _texts(view)
        translated = texts.applied_to(source)
        revealed = {
            "key": source.key_position,
            "source": [part.text for part in source.parts],
            "spare": [*texts.turns[len(source.turns) :], *texts.option_list(source)[len(source.options) :]],
            "must_mark": view.protocol.settings[MARKING.name] == "required",
        }
        return Screen(translated.turns, [Turn(o.text, o.media) for o in translated.options], revealed=revealed)

    def read_answer(self, body: Mapping[str, Any], view: View) -> dict[str, Any]:
        verdict, source, shown = verdicts.read_verdict(body), view.content, _texts(view)
        errors = forms.read_errors(body.get("errors", []), shown.rows(source))
        form: dict[str, Any] = {
            "verdict": verdict,
            "errors": errors,
            "ratings": forms.read_ratings(body.get("ratings", {})),
            "dismissed": forms.read_dismissed(body.get("dismissed", [])),
        }
        must_mark = verdict == "reject" or (verdict == "edit" and view.protocol.settings[MARKING.name] == "required")
        if must_mark and not errors:
            raise Refusal("Mark at least one error.", field="errors")
        if (
            verdict != "edit"
            and "rows" in body
            and forms.read_rows(body["rows"], source, shown).rows(source) != shown.rows(source)
        ):
            raise Refusal("Changed 'rows' need the verdict 'edit'.", field="verdict")
        if verdict == "reject":
            return {"form": form}
        if verdict == "accept":
            if any(error["severity"] == "major" for error in errors):
                raise Refusal(
                    "A translation with a major error cannot be accepted. Edit or reject it.", field="verdict"
                )
            forms.require_unblocked(source, shown, view.language)
            return {"form": form}
        texts = forms.read_rows(body.get("rows"), source, shown)
        if texts == shown:
            raise Refusal("The edit changes nothing. Change something, or accept the translation.", field="rows")
        forms.require_unblocked(source, texts, view.language)
        return {"form": form | {"rows": texts.rows(source)}, "texts": asdict(texts) | {"turns": list(texts.turns)}}

    def recall(self, data: Mapping[str, Any]) -> dict[str, Any]:
        return dict(data["form"])

    def retranslation(self, data: Mapping[str, Any]) -> Texts | None:
        return Texts(tuple(data["texts"]["turns"]), data["texts"]["options"]) if "texts" in data else None

    def dismissals(self, data: Mapping[str, Any]) -> Collection[str]:
        return list(data["form"]["dismissed"])

    def objection(self, responses: Sequence[Response]) -> str | None:
        return verdicts.objection_among(responses)

    def gist(self, response: Response) -> Gist:
        form, rows = response.data["form"], response.texts.rows(response.content) if response.texts else []
        errors = sorted((error["category"], error["severity"]) for error in form["errors"])
        return Gist(verdicts.verdict_facts(response) | {"errors": errors, "ratings": form["ratings"]}, "\0".join(rows))

    def scales(self, responses: Sequence[Response]) -> list[Scale]:
        same_things = verdicts.on_the_same_thing(responses)

        def rated(label_of: Callable[[Response], object]) -> list[Rated]:
            labels = ((same[0].unit, [(r.person, label_of(r)) for r in same]) for same in same_things)
            every = (Rated(unit, {who: str(x) for who, x in given if x is not None}) for unit, given in labels)
            return [each for each in every if each.votes]

        def graded(name: str) -> Scale:
            grades = rated(lambda response: response.data["form"]["ratings"].get(name))
            return Scale(name, RATINGS[name], grades, Level.ORDINAL, {str(grade): str(grade) for grade in GRADES})

        # An edit without marks does not say how bad the error was.
        worst = rated(lambda response: None if _is_unmarked(response) else _worst(response))
        penalties = rated(lambda response: None if _is_unmarked(response) else round(_penalty(response), 1))
        scales = [
            verdicts.verdict_scale(responses),
            Scale("severity", "Worst error", worst, Level.ORDINAL, {"none": "None", **SEVERITIES}),
            Scale("mqm", "MQM penalty", penalties, Level.INTERVAL),
            *map(graded, RATINGS),
        ]
        return [replace(scale, noun="translation") for scale in scales]

    def figures(self, responses: Sequence[Response]) -> Figures:
        return self.breakdown(responses)

    def breakdown(self, responses: Sequence[Response]) -> Figures:
        polls = verdicts.verdict_polls(responses)
        others = choices.agreement_by_rater(polls)
        own: dict[int, list[Response]] = defaultdict(list)
        for response in responses:
            own[response.person].append(response)
        marked = Counter((error["category"], error["severity"]) for r in responses for error in _errors(r))
        extras = {
            **{f"{verdict}_share": verdicts.verdict_share(responses, verdict) for verdict in VERDICTS},
            "mqm": _mean(responses, _penalty, 0),
            "unmarked_edits": sum(map(_is_unmarked, responses)),
            "errors": {
                category: counts
                for category in CATEGORIES
                if any((counts := {severity: marked[category, severity] for severity in SEVERITIES}).values())
            },
            **{name: _mean_grade(responses, name) for name in RATINGS},
        }
        people = {pk: {"mqm": _mean(theirs, _penalty, 0), "agreement": others[pk]} for pk, theirs in own.items()}
        return Figures(choices.agreement_of(polls), people=people, extras=extras)

    def listings(self, responses: Sequence[Response], protocol: Protocol) -> dict[str, Listing]:
        labels = {"accept": "Accepted", "edit": "Edited", "reject": "Rejected"}
        return {
            **{
                name: Listing(text, {r.unit for r in responses if verdict_of(r) == name})
                for name, text in labels.items()
            },
            "unmarked": Listing("Edited with no error marked", {r.unit for r in responses if _is_unmarked(r)}),
            **{
                name: Listing(text, {r.unit for r in responses for error in _errors(r) if error["category"] == name})
                for name, text in CATEGORIES.items()
            },
        }


def _texts(view: View) -> Texts:
    assert view.texts is not None
    return view.texts


def _errors(response: Response) -> list[dict[str, Any]]:
    return list(response.data["form"]["errors"])


def _is_unmarked(response: Response) -> bool:
    return verdict_of(response) == "edit" and not _errors(response)


def _worst(response: Response) -> str:
    found = {error["severity"] for error in _errors(response)}
    return next((severity for severity in reversed(SEVERITIES) if severity in found), "none")


def _penalty(response: Response) -> float:
    return mqm.score((error["category"], error["severity"]) for error in _errors(response))


def _mean_grade(responses: Sequence[Response], name: str) -> Mean:
    graded = [response for response in responses if name in response.data["form"]["ratings"]]
    return _mean(graded, lambda response: response.data["form"]["ratings"][name], GRADES[0], GRADES[-1])


def _mean(responses: Sequence[Response], score_of: Callable[[Response], float], *bounds: float) -> Mean:
    """Over units, each with the mean of its reviews. An item's languages and rounds are one cluster."""
    scores: dict[tuple[int, Hashable], list[float]] = defaultdict(list)
    for response in responses:
        scores[response.unit, response.group].append(score_of(response))
    return mean_score(list(map(fmean, scores.values())), [group for _, group in scores], *bounds)


KIND = TranslationReview()
