from django.db import models


class OrphanedFile(models.Model):
    """A file that a deletion left in storage. The row stays until the file is gone, or found to be in use."""

    name = models.TextField(help_text="A stored file's, or an asset's hash.")
    is_asset = models.BooleanField(default=False)
