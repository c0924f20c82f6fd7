"""Locks, batches and consistent reads: how the other services use the database."""
