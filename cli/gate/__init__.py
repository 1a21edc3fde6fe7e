"""A gate for CI: the pytest plugin, JUnit XML and baselines."""
