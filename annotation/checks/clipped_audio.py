from annotation.checks.media_warning import media_warning

CHECK = media_warning("clipped-audio", "Clipped (distorted) audio")
