from typing import Any

from django.urls import reverse

from annotation.management.base import EarmarkCommand, Result, site_address
from annotation.services import credentials
from annotation.services.access import COMMAND


class Command(EarmarkCommand):
    help = "Print a one-time admin sign-in link"

    def run(self, **options: Any) -> Result:
        return {"link": site_address() + reverse("sign-in", args=[credentials.issue_sign_in(COMMAND)])}

    def describe(self, result: Result) -> list[str]:
        return [result["link"]]
