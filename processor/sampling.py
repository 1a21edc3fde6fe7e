"""What a span says about its own sampling.

A clear sampled bit alone says nothing. Old SDKs write no flags at all, and the Python SDK, like Go's until
late 2025, writes only the bits that say whether the parent is remote. So the bit counts only where the trace
flags are known to have been written: another of them is set, or the SDK is Java's, which always writes them.
"""

import re

from opentelemetry.proto.trace.v1.trace_pb2 import SpanFlags

from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.spans import Attributes

_SAMPLED = 0x01
# Looked up once, since protobuf's enums are slow to ask.
_HAS_IS_REMOTE = SpanFlags.SPAN_FLAGS_CONTEXT_HAS_IS_REMOTE_MASK
_TRACE_FLAGS = SpanFlags.SPAN_FLAGS_TRACE_FLAGS_MASK
_OWN_ENTRY = lazy_regex(r"(?:^|,)[ \t]{0,8}(ot=[\w.:;-]{1,256})[ \t]{0,8}(?:,|$)", re.A)


def is_unsampled(flags: int, attributes: Attributes, resource: Attributes) -> bool:
    priority = attributes.get("sampling.priority")
    if type(priority) in (int, float, str) and priority in (0, "0"):
        return True
    if flags & _SAMPLED:
        return False
    sdk = resource.get("telemetry.sdk.name"), resource.get("telemetry.sdk.language")
    return bool(flags & _TRACE_FLAGS or (flags & _HAS_IS_REMOTE and sdk == ("opentelemetry", "java")))


def sampler_state(trace_state: str) -> str:
    """The threshold and randomness by which a sampler treats a trace's spans alike.

    Other vendors' entries describe the span that they came on, and can hold a user's id.
    """
    found = trace_state and _OWN_ENTRY.search(trace_state)
    return found[1] if found else ""
