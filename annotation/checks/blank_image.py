from annotation.checks.media_warning import media_warning

CHECK = media_warning("blank-image", "Blank image", "Replace the image, unless it is meant to be blank.")
