"""What keeps jobs going: leases, heartbeats, the sweep, and telling admins how they stand."""
