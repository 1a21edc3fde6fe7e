"""The caterer in three processes. From the examples folder: `python -m across_processes healthy`."""
