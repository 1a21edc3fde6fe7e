"""These need a process that has imported no framework yet, so they are run by themselves."""

import sys

from tests.fork.entries.attempts import attempt, point


def test_a_framework_is_imported_only_by_the_entry_and_is_guarded_from_then_on():
    def entry(state):
        from langchain_core.tools import StructuredTool

        StructuredTool.from_function(lambda: ran.append("late"), name="late", description="").invoke({})

    ran = []
    attempt(lambda state: None, point(state={}))
    assert not [name for name in sys.modules if name.startswith(("agents", "langchain", "langgraph"))]
    assert (attempt(entry, point(state={})).calls, ran) == ([("late", "held")], [])
    entry({})
    assert ran == ["late"]
