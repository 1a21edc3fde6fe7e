"""What a handoff must carry, and the pure check of it."""
