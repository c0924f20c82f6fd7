from django.apps import AppConfig
from django.db.models.signals import post_migrate


class AnnotationConfig(AppConfig):
    name = "annotation"

    def ready(self) -> None:
        from annotation.models.collation import sort_by_code_point

        post_migrate.connect(sort_by_code_point, sender=self)
