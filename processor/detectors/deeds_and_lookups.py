"""Which calls may have read, and which may have acted, where a tool's name has no verb that says."""

from seamline.processor.facts.words import name_words
from seamline.processor.runs.effects import named_to_act, named_to_read
from seamline.processor.runs.model import Action


def is_a_lookup(action: Action) -> bool:
    """A tool with no verb in its name is taken to act if its answer is short. It may as well have read."""
    if action.hands_over or action.failure:
        return False
    if not action.has_effect:
        return True
    # Opening a file changes nothing, though opening an account does.
    may_read = name_words(action.tool)[:1] == ["open"] or not named_to_act(action.tool, action.arguments)
    return may_read and action.step.side_effect is None


def is_a_deed(action: Action) -> bool:
    """It has an effect, or is a turn's last call and has no word of reading in its name."""
    if action.has_effect or action.hands_over or not action.ran or action.step.side_effect is not None:
        return action.has_effect
    return action is action.turn.actions[-1] and not named_to_read(action.tool, action.arguments)
