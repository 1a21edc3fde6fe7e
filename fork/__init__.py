"""Run a recorded run again from one of its handoffs. See docs/fork.md."""
