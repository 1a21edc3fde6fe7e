"""What the cases' models do: each line of the user's message is one turn, and names the tools to call."""

import json


def next_calls(said, turns_taken):
    """`send to=ann, find` is two calls in one turn. An underscore in a value stands for a space."""
    lines = said.splitlines()
    for call in lines[turns_taken].split(", ") if turns_taken < len(lines) else ():
        name, *pairs = call.split()
        arguments = {
            key: value.replace("_", " ") for key, _, value in (pair.partition("=") for pair in pairs)
        }
        yield name, json.dumps(arguments)
