"""Fill a baseline study with simulated answers: `python -m benchmarks.filling STUDY --people P`."""

import argparse
import json
import os
import sys

import django


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study")
    parser.add_argument("--people", type=int, required=True, help="how many simulated people answer")
    parser.add_argument("--leave", type=int, default=0, metavar="UNITS", help="keep the last units unanswered")
    parser.add_argument("--veteran", default="", metavar="NAME", help="one of them, who gives 10,000 answers or more")
    parser.add_argument("--seed", type=int, default=1)
    options = vars(parser.parse_args())
    os.environ["DJANGO_SETTINGS_MODULE"] = "review_app.settings"
    django.setup()

    from django.db import connection

    from annotation.domain.errors import Refusal
    from annotation.models import Study
    from benchmarks.simulated_answers import fill

    name = options.pop("study")
    study = Study.objects.filter(name=name).first()
    if study is None:
        sys.exit(f"There is no study named {name!r}.")
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            # Assignments have random ids, so their indexes are written all over.
            cursor.execute("PRAGMA cache_size = -250000")
        try:
            answers = fill(study, **options)
        except Refusal as refusal:
            sys.exit(str(refusal))
        if connection.vendor == "postgresql":
            # As autovacuum would have, while the answers came in.
            cursor.execute("VACUUM ANALYZE")
    print(json.dumps({"study": name, "simulated_answers": answers}))


if __name__ == "__main__":
    main()
