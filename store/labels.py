"""Whose a step is, and which run's: what a trace is found by when it is to be erased."""

from collections.abc import Iterable

from opentelemetry.proto.common.v1.common_pb2 import KeyValue
from opentelemetry.proto.resource.v1.resource_pb2 import Resource

from seamline.processor.masking import Masker
from seamline.processor.spans import plain_value
from seamline.processor.steps import Step

USER, RUN, LINK, FORK = "user:", "id:", "link:", "fork:"

_USER_KEYS = {"user.id", "enduser.id", "enduser.pseudo.id", "user.hash", "user.email"}


def step_labels(step: Step, masker: Masker) -> set[str]:
    named = [
        (USER, step.user),
        (RUN, step.correlation_id),
        (RUN, step.conversation_id),
        (FORK, step.forked_from),
    ]
    labels = {kind + name for kind, name in (*named, *((LINK, link) for link in step.links)) if name}
    if b"user." in step.source.resource:
        labels |= user_labels(Resource.FromString(step.source.resource).attributes, masker)
    return labels


def user_labels(attributes: Iterable[KeyValue], masker: Masker) -> set[str]:
    users = (plain_value(pair.value) for pair in attributes if pair.key in _USER_KEYS)
    return {USER + masker.digest(str(user)) for user in users if user}
