"""How an audit's sample was drawn. Written once, so that later imports cannot change its weights."""

from django.db import models

from annotation.models.fields import ExactJSONField
from annotation.models.runs import Run
from annotation.models.studies import Study, Unit


class AuditedRun(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="audited_runs", db_index=False)
    run = models.ForeignKey(Run, models.RESTRICT, related_name="audits")
    judge = models.CharField(max_length=80, help_text="Or a rule scorer. The same for all of a study's runs.")
    population = ExactJSONField(help_text="By stratum, the number of outputs that could have been drawn.")
    score = ExactJSONField(help_text="The judge's, on those outputs, with its interval.")
    pooled_score = ExactJSONField(help_text="Likewise on all of the study's runs, and so the same for each.")
    left_out = ExactJSONField(help_text="By reason, the number that could not.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "run"], name="one_population_per_run")]


class Draw(models.Model):
    unit = models.OneToOneField(Unit, models.CASCADE, primary_key=True, related_name="draw")
    stratum = models.CharField(max_length=10, help_text="The judge's verdict: correct, incorrect or none.")
    probability = models.FloatField(help_text="Of being in the sample.")
