"""The list of background jobs, and each job's progress and result."""
