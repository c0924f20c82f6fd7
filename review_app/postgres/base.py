"""Django's pooled PostgreSQL backend, which keeps plans, and is quick to notice that the server has gone or is back."""

import time
from typing import Any, Self
from weakref import WeakKeyDictionary

import psycopg
from django.db.backends.postgresql import base, operations
from psycopg_pool import ConnectionPool, PoolTimeout

_SECONDS_FOR_A_BUSY_POOL = 20
SECONDS_FOR_A_PLAN = 20

_planned_at: WeakKeyDictionary[psycopg.Connection[Any], float] = WeakKeyDictionary()


class _PlanKeepingCursor(psycopg.Cursor[Any]):
    def execute(self, *arguments: Any, **options: Any) -> Self:
        # Were it left on, psycopg would also remember the text of the last hundred bulk inserts.
        self.connection.prepare_threshold = 0
        try:
            return super().execute(*arguments, **options)
        finally:
            self.connection.prepare_threshold = None


class _Operations(operations.DatabaseOperations):
    def last_executed_query(self, cursor: Any, sql: str, params: Any) -> Any:
        """Return the last query's text for the query log, which would otherwise have none for a prepared statement."""
        if isinstance(cursor, _PlanKeepingCursor):
            return self.compose_sql(sql, params)
        return super().last_executed_query(cursor, sql, params)


class DatabaseWrapper(base.DatabaseWrapper):
    ops_class = _Operations
    pool: ConnectionPool | None

    def plan_keeping_cursor(self) -> Any:
        """Return a cursor that uses prepared statements. An answer's queries take longer to plan than to run."""
        cursor = self.cursor()
        # A plan made for an empty table reads all of it, and would last until the table is next analysed.
        if time.monotonic() - _planned_at.setdefault(self.connection, time.monotonic()) > SECONDS_FOR_A_PLAN:
            with self.wrap_database_errors:
                self.connection.execute("DISCARD PLANS")
            del _planned_at[self.connection]
        cursor.cursor = _PlanKeepingCursor(self.connection)
        return cursor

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
        """Set up a new connection, and return whether there is something to commit."""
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
