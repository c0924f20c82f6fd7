from annotation.checks.media_warning import media_warning

CHECK = media_warning("truncated-audio", "Truncated or damaged clip")
