"""The trace ids of a serialized request, without building its spans.

Protobuf merges the repeats of a field that is declared once. So a schema that declares one resource, one
scope and one span, with a list for the trace id, reads any request into a single list, all in native code.
"""

from functools import cache
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

# Each message of a request, and the number of the field that holds the next.
_PATH = (("Request", 1), ("Resource", 2), ("Scope", 2), ("Span", 1))


def skimmed_trace_ids(body: bytes) -> list[bytes]:
    """One for each span that has one. Raises DecodeError, but not for damage deep within a span."""
    ids: list[bytes] = _skimmer().FromString(body).inner.inner.inner.inner[:]
    return ids


@cache
def _skimmer() -> Any:
    file = descriptor_pb2.FileDescriptorProto(name="skim.proto", syntax="proto3")
    for (name, number), below in zip(_PATH, [*_PATH[1:], None], strict=True):
        field = file.message_type.add(name=name).field.add(name="inner", number=number)
        if below:
            field.type, field.label, field.type_name = field.TYPE_MESSAGE, field.LABEL_OPTIONAL, below[0]
        else:
            field.type, field.label = field.TYPE_BYTES, field.LABEL_REPEATED
    pool = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(file.SerializeToString())
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Request"))
