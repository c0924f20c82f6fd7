"""Django's pooled PostgreSQL backend, quick to notice that the server has gone and that it is back."""

from typing import Any

import psycopg
from django.db.backends.postgresql import base
from psycopg_pool import ConnectionPool, PoolTimeout

_SECONDS_FOR_A_BUSY_POOL = 20


class DatabaseWrapper(base.DatabaseWrapper):
    pool: ConnectionPool | None

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        connection = self._borrowed(conn_params)
        if self.pool:
            try:
                self.pool.check_connection(connection)
            except psycopg.OperationalError:
                # After a restart all are dead. The pool's own check would try them in turn, with ever longer pauses.
                self.pool.putconn(connection)
                self.pool.check()
                return self._borrowed(conn_params)
        return connection

    def _configure_connection(self, connection: Any) -> bool:
        """Returns whether there is something to commit."""
        super()._configure_connection(connection)  # type: ignore[misc]
        # Compiling a query of every item's status takes longer than running it.
        connection.execute("SET jit = off")
        return True

    def _borrowed(self, conn_params: dict[str, Any]) -> Any:
        try:
            return super().get_new_connection(conn_params)
        except PoolTimeout:
            # The pool cannot tell a busy server from one that is away or refuses us. This raises the cause.
            psycopg.connect(**conn_params).close()
            assert self.pool is not None
            return self.pool.getconn(_SECONDS_FOR_A_BUSY_POOL)
