from annotation.checks.media_warning import media_warning

CHECK = media_warning("tiny-image", "Very small image", "Replace the image with a larger one.")
