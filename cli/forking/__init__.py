"""The parts of `seamline fork`."""
