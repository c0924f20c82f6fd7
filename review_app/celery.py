import os
import ssl
from typing import Any

from celery import Celery, signals

from review_app.secret_settings import service_url

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "review_app.settings")
# Django's checks would load every page's code into each worker.
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")

_broker = service_url("REDIS_URL", "EARMARK_REDIS_PASSWORD")
app = Celery("earmark", broker=_broker, include=["annotation.tasks"])
app.conf.update(
    # Left to itself, kombu accepts any certificate. The address's own ssl_ options, if it has any, replace this.
    broker_use_ssl=_broker.lower().startswith("rediss:") and {"ssl_cert_reqs": ssl.CERT_REQUIRED},
    task_ignore_result=True,
    # Together, these keep a busy worker from taking a message that a free one could have had.
    task_acks_late=True,
    worker_prefetch_multiplier=1,
    worker_cancel_long_running_tasks_on_connection_loss=False,
    worker_enable_prefetch_count_reduction=False,
    worker_enable_remote_control=False,
    # In kilobytes. A process that a large job has grown is replaced afterwards.
    worker_max_memory_per_child=300_000,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
)


@signals.setup_logging.connect
def _keep_the_sites_logging(**_: Any) -> None:
    """Stop Celery from setting up its own logging, which it does unless this signal has a receiver."""
