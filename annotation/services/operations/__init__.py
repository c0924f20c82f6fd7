"""Running an installation: the worker, backups, deletion, erasing a name, and tidying up."""
