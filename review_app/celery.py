import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "review_app.settings")

app = Celery("earmark", broker=os.environ.get("REDIS_URL"), include=["annotation.tasks"])
app.conf.update(
    task_ignore_result=True,
    worker_prefetch_multiplier=1,
    broker_connection_retry_on_startup=True,
    beat_schedule={"sweep": {"task": "earmark.sweep", "schedule": 30, "options": {"expires": 30}}},
)
