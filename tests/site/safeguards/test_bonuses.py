"""Bonus lines for a crowdsourcing platform."""

from datetime import timedelta

import pytest
from django.core.management import CommandError
from django.db.models import F

from annotation.models import Assignment
from tests.site.helpers.driving import Annotator, command
from tests.site.helpers.safeguarding import Worker


def test_each_participant_gets_their_time_at_the_rate_less_the_reward(study, admin):
    study(1, 3)
    link = command("crowd", "s")["link"]
    Annotator("invited").answer()
    for name, minutes in (("slow123", 4), ("quick456", 1)):
        Worker().enter(link, name).answer()
        theirs = Assignment.objects.filter(enrolment__person__participant__platform_id=name)
        theirs.update(shown_at=F("shown_at") - timedelta(minutes=minutes))
    assert sorted(command("timesheet", "s", "--rate=1,20")["bonuses"]) == ["quick456,0.02", "slow123,0.08"]
    assert command("timesheet", "s", "--rate=1.2", "--paid=0.05")["bonuses"] == ["slow123,0.03"]
    assert ">slow123,0.03\n</textarea>" in admin.get("/studies/s/time/?rate=1.2&paid=0.05").text
    for wrong in ("--rate=£9", "--rate=-1", "--rate=nan", "--paid=3"):
        with pytest.raises(CommandError, match="'rate' must be an amount"):
            command("timesheet", "s", wrong)
