"""A fork, written as a pytest test that needs neither the recording nor a sidecar."""

from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass, replace
from enum import Enum
from pprint import pformat
from typing import Any

from seamline.fork.attempt import Attempt
from seamline.fork.errors import ForkError
from seamline.fork.guard import same_arguments
from seamline.fork.point import Point, RecordedCall
from seamline.fork.snapshot_file import to_text
from seamline.fork.testing import mask, shared_arguments
from seamline.fork.trials import has_run
from seamline.processor.facts.values import values

_MOST_VALUES = 8
_TEST = '''"""What an agent should do with one handoff. Written by `seamline fork`, and yours to change."""

from seamline.fork.testing import fork

SNAPSHOT = """\\
{snapshot}"""


def test_{name}():
    done = fork(
        SNAPSHOT,
{options}    )
    assert done.stop == {stop!r}, done.error
{assertions}'''


def regression_test(
    point: Point, attempt: Attempt, options: Mapping[str, Any], read_with: Callable[[str], str]
) -> str:
    """It holds the receiver to what it did in this attempt. A test is shared, so its text is masked.

    `read_with` is the mask of the recording.
    """
    if not has_run(attempt):
        raise ForkError("no test is written, since the fork did not run to an end.")
    point = _masked(_as_called(point, attempt, read_with))
    calls = [(call.tool, shared_arguments(call)) for call in attempt.calls]
    lines = ["assert done.calls == [", *(f"    {_literal(call, 8)}," for call in calls), "]"]
    if not calls:
        # The wording of an answer varies from run to run, and the values in it should not.
        said = dict.fromkeys(value.text for value in values(mask(attempt.result.answer)))
        lines = [
            "assert done.calls == []",
            *(f"assert {text!r} in done.answer" for text in [*said][:_MOST_VALUES]),
        ]
    words = "".join(each if each.isascii() and each.isalnum() else " " for each in point.origin.receiver)
    return _TEST.format(
        snapshot=to_text(point).replace("\\", "\\\\").replace('"""', r"\"\"\""),
        name="_".join([*(words.lower().split()[:6] or ["the_receiver"]), "acts_on_its_handoff"]),
        options="".join(
            f"        {key}={_literal(_masked(value), 12)},\n" for key, value in options.items() if value
        ),
        stop=attempt.result.stop.value,
        assertions="".join(f"    {line}\n" for line in lines),
    )


def _as_called(point: Point, attempt: Attempt, read_with: Callable[[str], str]) -> Point:
    """A test cannot make a record's stand-ins, so a recorded call is spelled as the fork made it."""

    def called(recorded: RecordedCall) -> RecordedCall:
        made = (call.arguments for call in attempt.calls if call.tool == recorded.tool)
        same = (each for each in made if same_arguments(read_with(each), recorded.arguments))
        return replace(recorded, arguments=next(same, recorded.arguments))

    return replace(point, earlier=tuple(map(called, point.earlier)), later=tuple(map(called, point.later)))


def _literal(value: Any, indent: int) -> str:
    return pformat(value, width=100 - indent, sort_dicts=False).replace("\n", "\n" + " " * indent)


def _masked(value: Any) -> Any:
    if isinstance(value, str) and not isinstance(value, Enum):
        return mask(value)
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{each.name: _masked(getattr(value, each.name)) for each in fields(value)})
    if isinstance(value, Mapping):
        # A secret may be known only by the key beside it.
        labelled = {key: mask(f'"{key}": "{each}"') for key, each in value.items() if isinstance(each, str)}
        return {
            _masked(key): labelled[key][len(mask(f'"{key}": "')) : -1] if key in labelled else _masked(each)
            for key, each in value.items()
        }
    if isinstance(value, tuple | list):
        items = [_masked(each) for each in value]
        return getattr(value, "_make", type(value))(items)
    return value
