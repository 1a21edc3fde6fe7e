"""The errors with which frameworks stop a task at a limit of their own."""

from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.spans import Span
from seamline.processor.steps import Ending, Step

_LIMITS = {
    "turns": r"MaxTurnsExceeded|(?:^|')Max turns (?:\(\d+\) )?exceeded|^Reached maximum number of turns",
    "steps": r"GraphRecursionError|^Recursion limit of \d+ reached|AgentMaxStepsError|^Reached max steps"
    r"|^(?:\w+: )?(?:Max iterations of \d+ reached|Runner did not converge after \d+ iterations)",
    "model calls": r"(?:LlmCalls|ModelCall)LimitExceeded|^Max number of llm calls limit",
    "tool calls": r"ToolCallLimitExceeded",
    "usage": r"\bUsageLimitExceeded\b|^(?:The next [\w ()]{1,20} would exceed|Exceeded) the \w+_limit of",
}
_PATTERNS = {name: lazy_regex(pattern) for name, pattern in _LIMITS.items()}


def read(span: Span, step: Step) -> None:
    if step.ending is not Ending.FAILED:
        return
    raised = (str(event.attributes.get("exception.type", "")) for event in span.events)
    signs = (span.status_message[:200], span.text("error.type"), *raised)
    step.ceiling = next((name for name, pattern in _PATTERNS.items() if any(map(pattern.search, signs))), "")
