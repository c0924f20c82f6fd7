from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connection


@contextmanager
def side_connection() -> Iterator[Any]:
    """Open a connection outside the caller's transaction and the pool. Closing it ends whatever it holds."""
    side: Any = connection.copy()
    side.settings_dict["OPTIONS"].pop("pool", None)
    side.settings_dict["CONN_HEALTH_CHECKS"] = False
    # A download may be closed by another thread than the one that began it.
    side.inc_thread_sharing()
    try:
        side.ensure_connection()
        if side.vendor == "postgresql":
            side.connection.execute("SET statement_timeout = 0; SET idle_in_transaction_session_timeout = 0")
        yield side
    finally:
        if side.connection:
            side.connection.close()
