import base64

from django.db import models

from annotation.models.fields import ExactJSONField


class Asset(models.Model):
    """A media file, stored once by content hash."""

    class State(models.TextChoices):
        PENDING = "pending"
        READY = "ready"
        BROKEN = "broken"

    sha256 = models.CharField(max_length=64, primary_key=True)
    size = models.BigIntegerField()
    crc32 = models.BigIntegerField(help_text="So that a zip can be sent from any point without reading it first.")
    state = models.CharField(max_length=10, choices=State, default=State.PENDING, db_index=True)
    fault = models.TextField(blank=True)
    warnings = ExactJSONField(default=dict, help_text="By finding id, what is wrong with a usable file.")
    type = models.CharField(max_length=10, blank=True)
    content_type = models.CharField(max_length=40, blank=True)
    codec = models.CharField(max_length=40, blank=True)
    duration = models.FloatField(null=True)
    sample_rate = models.PositiveIntegerField(null=True)
    channels = models.PositiveSmallIntegerField(null=True)
    width = models.PositiveIntegerField(null=True)
    height = models.PositiveIntegerField(null=True)
    peaks = models.BinaryField(default=b"")
    likeness = models.BinaryField(default=b"", help_text="An image's miniature, for finding near-duplicates.")
    playback_size = models.BigIntegerField(default=0, help_text="0 when browsers get the original.")
    playback_content_type = models.CharField(max_length=40, blank=True)
    playback_note = models.TextField(blank=True, help_text="How the playback copy differs from the original.")
    thumbnail_size = models.PositiveIntegerField(default=0, help_text="0 when there is none.")

    @property
    def stored_name(self) -> str:
        return f"assets/{self.sha256[:2]}/{self.sha256}"

    @property
    def playback_name(self) -> str:
        return f"playback/{self.sha256[:2]}/{self.sha256}"

    @property
    def thumbnail_name(self) -> str:
        return f"thumbnails/{self.sha256[:2]}/{self.sha256}"

    @property
    def stored_names(self) -> list[str]:
        """The names in storage of the original and of each copy that exists."""
        sizes = {self.stored_name: 1, self.playback_name: self.playback_size, self.thumbnail_name: self.thumbnail_size}
        return [name for name, size in sizes.items() if size]

    @property
    def is_clip(self) -> bool:
        return self.type in ("audio", "video")

    @property
    def peaks_base64(self) -> str:
        return base64.b64encode(self.peaks).decode()


class OrphanedFile(models.Model):
    """A file that a deletion left in storage. The row stays until the file is gone, or found to be in use."""

    name = models.TextField(help_text="A stored file's, or an asset's hash.")
    is_asset = models.BooleanField(default=False)
