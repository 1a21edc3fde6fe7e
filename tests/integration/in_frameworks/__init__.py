"""Cases that need the real frameworks. test_fork_frameworks.py runs them in the examples' environment."""
