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
_OWN_ENTRY = lazy_regex(r"(?:^|,)[ \t]{0,8}(ot=[\w.:;-]{1,256})[ \t]{0,8}(?:,|$)", re.A)


def is_unsampled(flags: int, attributes: Attributes, resource: Attributes) -> bool:
    priority = attributes.get("sampling.priority")
    if type(priority) in (int, float, str) and priority in (0, "0"):
        return True
    if flags & _SAMPLED:
        return False
    sdk = resource.get("telemetry.sdk.name"), resource.get("telemetry.sdk.language")
    has_flags = flags & SpanFlags.SPAN_FLAGS_CONTEXT_HAS_IS_REMOTE_MASK
    return bool(
        flags & SpanFlags.SPAN_FLAGS_TRACE_FLAGS_MASK or (has_flags and sdk == ("opentelemetry", "java"))
    )


def sampler_state(trace_state: str) -> str:
    """The threshold and randomness by which a sampler treats a trace's spans alike.

    Other vendors' entries describe the span that they came on, and can hold a user's id.
    """
    found = _OWN_ENTRY.search(trace_state)
    return found[1] if found else ""
