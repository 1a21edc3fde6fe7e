"""Dialects turn a span into a step. They alone know the names that frameworks use.

Each is a function that fills in what it recognises. They run in order, the shared vocabularies first,
so a framework's dialect only has to correct what those get wrong for it.
"""

from collections.abc import Callable

from seamline.processor.dialects import (
    a2a,
    adk,
    agent_framework,
    autogen,
    ceilings,
    core,
    crewai,
    declared,
    evaluations,
    events,
    genai,
    habits,
    langgraph,
    model_request,
    monocle,
    openai_agents,
    openinference,
    openllmetry,
    pydantic_ai,
    strands,
    usage,
    vercel_ai,
)
from seamline.processor.spans import Span
from seamline.processor.steps import Step
from seamline.semconv.attributes import OPERATION_NAME

Dialect = Callable[[Span, Step], None]

DIALECTS: tuple[Dialect, ...] = (
    core.read,
    ceilings.read,
    genai.read,
    openinference.read,
    openllmetry.read,
    events.read,
    habits.read,
    a2a.read,
    adk.read,
    agent_framework.read,
    autogen.read,
    crewai.read,
    langgraph.read,
    monocle.read,
    openai_agents.read,
    pydantic_ai.read,
    strands.read,
    vercel_ai.read,
    model_request.read,
    usage.read,
    evaluations.read,
    declared.read,
)

MARKERS = (
    b"gen_ai.",
    b"openinference.",
    b"traceloop.",
    b"gcp.vertex.agent.",
    b"monocle_apptrace",
    b"ai.operationId",
    OPERATION_NAME.encode(),
)
"""A request that holds none of these has no agent span, and its attributes are not read."""
