"""Running an installation: the worker, backups, deletion and tidying up."""
