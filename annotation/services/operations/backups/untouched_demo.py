"""Tell a demo that was only looked at from one that someone has worked in."""

from django.apps import apps
from django.db.models import Q

from annotation.models import Benchmark, Credential, Intervention, Job, LogEntry, OpenLink

# Looking around makes links, and jobs that build exports.
_NO_WORK = (Benchmark, Credential, OpenLink, Job)


def is_untouched(demo: Benchmark) -> bool:
    """Tell whether nothing was stored since the demo was made. Only for an installation with no other benchmark."""
    # Making the demo ends with the exclusion of a simulated participant.
    end = Intervention.objects.filter(enrolment__study__benchmark=demo).order_by("pk").first()
    changes = LogEntry.objects.filter(benchmark_number=demo.pk).exclude(
        action__in=[LogEntry.Action.EXPORT, LogEntry.Action.ACCOUNT]
    )
    if end is None or changes.filter(Q(at__gt=end.created_at) | Q(action=LogEntry.Action.DELETION)).exists():
        return False
    return not any(
        model._base_manager.filter(created_at__gt=end.created_at).exists()
        for model in apps.get_app_config("annotation").get_models()
        if model not in _NO_WORK and hasattr(model, "created_at")
    )
