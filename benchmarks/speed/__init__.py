"""The parts of `make bench`. Each has a `measure` that yields rows of the table."""
