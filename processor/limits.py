"""How much analysis takes on. `docs/limits.md` says what happens past each limit.

They are set above real use, and so that the largest run within them takes seconds and about 200 MB.
"""

STEP_TEXT = 8_000_000
"""Characters in one span's messages."""
TOOL_DEFINITIONS = 500_000
"""Characters of a model call's tool definitions, or of its settings, that are kept for a fork."""
NAME = 200
"""Characters of the name of a span, agent, tool or store, and of a JSON key."""
ID = 1000
"""Characters of a correlation or conversation id."""
PARTS = 200
"""Strings of one JSON message that are each searched for in the other side."""

RUN_BYTES = 32 << 20
"""A run as the record holds it: its steps, and each text once per trace."""
RUN_HANDOFFS = 10_000
RUN_SNAPSHOTS = 400_000_000
"""Characters on the two sides of all of a run's handoffs. Replayed history counts at each one."""

RUN_TEXT = 16_000_000
"""Characters, in distinct texts, that facts are read from."""
RUN_VALUES = 150_000
RUN_SENTENCES = 300_000

DIFF_FACTS = 2000
"""Listed for one side of one handoff."""
RUN_DIFF_FACTS = 200_000
"""Listed for one side of all of a run's handoffs."""

BATCH_BYTES = 4 << 20
"""Once this much is loaded, it is analysed before any more is."""
CONTEXT_TRACES = 64
"""Earlier traces read again beside a new one. A longer conversation is seen through this window."""
FEWEST_CONTEXT_TRACES = 8
"""The window narrows as far as this to keep a run within the limits."""

LOOK_BACK = 50
"""A sender's latest model calls, in which the original of a changed value is looked for."""
WARNINGS = 200
"""The latest warnings from a sender's tools that are looked for at a handoff."""
LOOK_AHEAD = 200
"""Turns, tool calls, messages or handoffs that are searched for what a fault led to."""
