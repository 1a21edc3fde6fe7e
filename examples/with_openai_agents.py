"""Three agents on the OpenAI Agents SDK: concierge transfers to kitchen, which delegates to billing."""

import argparse
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager

import catering
import counting
import scripted_model
import tracing
from agents import (
    Agent,
    HandoffInputData,
    OpenAIChatCompletionsModel,
    RunConfig,
    Runner,
    function_tool,
    handoff,
    set_trace_processors,
)
from openai import AsyncOpenAI
from openinference.instrumentation import using_session
from opentelemetry.sdk.trace import TracerProvider


def latest_message_only(data: HandoffInputData) -> HandoffInputData:
    """Save tokens by forgetting earlier messages, and with them whatever the customer asked for there."""
    return data.clone(input_history=data.input_history[-1:])


def build(scenario: str, model_url: str) -> Agent:
    client = AsyncOpenAI(base_url=model_url, api_key="unused")
    careful = OpenAIChatCompletionsModel(scripted_model.CAREFUL, client)
    careless = OpenAIChatCompletionsModel(scripted_model.CARELESS, client)
    billing = Agent(
        name="billing",
        instructions=catering.BILLING,
        model=careful,
        tools=[function_tool(catering.charge_deposit)],
    )
    kitchen = Agent(
        name="kitchen",
        instructions=catering.KITCHEN,
        model=careless if scenario == "retyped-amount" else careful,
        tools=[
            function_tool(catering.list_menus),
            function_tool(catering.order_menu),
            billing.as_tool("ask_billing", "Give billing a task."),
        ],
    )
    history_filter = latest_message_only if scenario == "dropped-constraint" else None
    return Agent(
        name="concierge",
        instructions=catering.CONCIERGE,
        model=careful,
        tools=[function_tool(catering.look_up_booking)],
        handoffs=[handoff(kitchen, input_filter=history_filter)],
    )


def instrument_with_openinference(provider: TracerProvider) -> None:
    from openinference.instrumentation.openai_agents import OpenAIAgentsInstrumentor

    OpenAIAgentsInstrumentor().instrument(tracer_provider=provider)


def instrument_with_genai(provider: TracerProvider) -> None:
    from opentelemetry.instrumentation.genai.openai import OpenAIInstrumentor
    from opentelemetry.instrumentation.genai.openai_agents import OpenAIAgentsInstrumentor

    # This instrumentation leaves messages out unless it is asked.
    os.environ.setdefault("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "SPAN_ONLY")
    OpenAIAgentsInstrumentor().instrument(tracer_provider=provider)
    OpenAIInstrumentor().instrument(tracer_provider=provider)


@contextmanager
def concierge() -> Iterator[Agent]:
    """The entry for `seamline fork`. With no instrumentation here, the fork writes the spans itself."""
    with counting.counted_model() as model_url:
        yield build("dropped-constraint", model_url)


def main() -> None:
    instrumentations = {"openinference": instrument_with_openinference, "genai": instrument_with_genai}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenario", choices=catering.SCENARIOS)
    parser.add_argument("--instrumentation", choices=instrumentations, default="openinference")
    arguments = parser.parse_args()

    # By default the SDK also uploads its traces to OpenAI.
    set_trace_processors([])
    session = str(uuid.uuid4())
    with scripted_model.serving() as model_url, tracing.exporting() as provider, using_session(session):
        instrumentations[arguments.instrumentation](provider)
        result = Runner.run_sync(
            build(arguments.scenario, model_url),
            catering.CONVERSATION,
            run_config=RunConfig(workflow_name="catering", group_id=session),
        )
        print(result.final_output)


if __name__ == "__main__":
    main()
