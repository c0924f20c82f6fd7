"""The Django project: settings, the `earmark` entry point, and the web and Celery applications."""
