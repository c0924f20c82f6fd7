from django.db import models


class Benchmark(models.Model):
    name = models.CharField(max_length=80, unique=True)
    format = models.CharField(max_length=40)
    scorer = models.CharField(max_length=20, blank=True, help_text="How its authors score replies: mmau, letter.")
    language = models.CharField(max_length=35)
    file_name = models.TextField()
    layout = models.JSONField(help_text="The text around the file's records.")
    origin = models.TextField(blank=True, help_text="The file a command imported, which no export may overwrite.")
    source_is_sound = models.BooleanField(default=False, help_text="Questions need no review to be validated.")
    is_demo = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)
