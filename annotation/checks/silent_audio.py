from annotation.checks.media_warning import media_warning

CHECK = media_warning("silent-audio", "Silent audio")
