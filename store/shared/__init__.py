"""What replicas share in a PostgreSQL record, so that together they analyse as one sidecar does."""
