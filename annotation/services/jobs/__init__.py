"""Background jobs: their queue, leases and uploads, and which workers are alive."""
