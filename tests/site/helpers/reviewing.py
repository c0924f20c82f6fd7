"""What the tests of translations share."""

from annotation.models import Translation
from tests.site.helpers.driving import Annotator, command, item


class Speaker(Annotator):
    def __init__(self, name, languages="de:native", study="t"):
        command("invite", study, name, *(["--language", languages] if languages else []))
        super().__init__(name, study)

    def review(self, verdict="accept", seat=None, expect=200, **body):
        reply = self.post(seat or self.next(), verdict=verdict, **body)
        assert reply.status_code == expect, reply.content
        return reply.json()

    def edit(self, changes, seat=None, **body):
        seat = seat or self.next()
        return self.review("edit", seat, rows=[changes.get(n, text) for n, text in enumerate(rows_of(seat))], **body)

    def accept_all(self):
        seat = self.next()
        while seat["seat"]:
            seat = self.review(seat=seat)

    def check(self, seat, rows):
        return self.client.post(f"/api/v1/seats/{seat['seat']}/check/", {"rows": rows}, "application/json")


def rows_of(seat):
    return [part["text"] for part in seat["turns"] + seat["options"]]


def error(category="accuracy/mistranslation", severity="major", row=0, start=0, end=3):
    return {"row": row, "start": start, "end": end, "category": category, "severity": severity}


def translation(language="de", number=0):
    return Translation.objects.present().with_state().get(item=item(number), language=language)


def state(language="de", number=0):
    return translation(language, number).state


def review_study(name="t", answers=1, *options):
    return command("study", name, "--benchmark=b", "--kind=translation", f"--answers={answers}", *options)
