"""What every feature's pages share: paging, errors, middleware and the health check."""
