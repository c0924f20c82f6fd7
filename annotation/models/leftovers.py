from django.db import models


class Leftover(models.Model):
    """What a deletion left in the store. The row stays until the files are gone, or found to be in use."""

    name = models.TextField(help_text="A stored file's, or an asset's hash.")
    is_asset = models.BooleanField(default=False)
