"""Runs an example, in the examples' environment, and prints the usage that its framework counted."""

import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "examples"))

import catering
import scripted_model
import tracing


def openai_agents(url, provider, instrumentation):
    import agents
    import with_openai_agents as example

    agents.set_trace_processors([])
    getattr(example, f"instrument_with_{instrumentation}")(provider)
    usage = agents.Runner.run_sync(example.build("healthy", url), catering.CONVERSATION).context_wrapper.usage
    return usage.input_tokens, usage.output_tokens, usage.total_tokens


def langgraph(url, provider, _):
    import with_langgraph as example
    from langchain_core.callbacks import get_usage_metadata_callback

    example.LangChainInstrumentor().instrument(tracer_provider=provider)
    with get_usage_metadata_callback() as counter:
        example.build("healthy", url).invoke({"messages": catering.CONVERSATION})
    (usage,) = counter.usage_metadata.values()
    return usage["input_tokens"], usage["output_tokens"], usage["total_tokens"]


if __name__ == "__main__":
    run = {"openai-agents": openai_agents, "langgraph": langgraph}[sys.argv[1]]
    with scripted_model.serving() as url, tracing.exporting() as provider:
        print(json.dumps(run(url, provider, sys.argv[2])))
