"""Three agents on LangGraph: concierge transfers to kitchen, which delegates to billing."""

import argparse
import uuid
from collections.abc import Iterator
from contextlib import contextmanager

import catering
import counting
import scripted_model
import tracing
from langchain.agents import create_agent
from langchain.messages import AnyMessage, HumanMessage, ToolMessage
from langchain.tools import ToolRuntime, tool
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command, Send
from openinference.instrumentation.langchain import LangChainInstrumentor
from opentelemetry.sdk.trace import TracerProvider


def since_latest_request(messages: list[AnyMessage]) -> list[AnyMessage]:
    """Save tokens by forgetting earlier messages, and with them whatever the customer asked for there."""
    latest = max(index for index, message in enumerate(messages) if isinstance(message, HumanMessage))
    return messages[latest:]


def build(scenario: str, model_url: str) -> CompiledStateGraph:
    careful = ChatOpenAI(model=scripted_model.CAREFUL, base_url=model_url, api_key="unused")
    careless = ChatOpenAI(model=scripted_model.CARELESS, base_url=model_url, api_key="unused")

    @tool
    def transfer_to_kitchen(runtime: ToolRuntime) -> Command:
        """Hand the customer over to the kitchen."""
        receipt = ToolMessage("Transferred to kitchen.", tool_call_id=runtime.tool_call_id)
        messages = [*runtime.state["messages"], receipt]
        if scenario == "dropped-constraint":
            messages = since_latest_request(messages)
        return Command(graph=Command.PARENT, goto=Send("kitchen", {"messages": messages}))

    @tool
    def ask_billing(input: str) -> str:
        """Give billing a task."""
        return billing.invoke({"messages": [HumanMessage(input)]})["messages"][-1].text

    billing = create_agent(careful, [catering.charge_deposit], system_prompt=catering.BILLING, name="billing")
    kitchen = create_agent(
        careless if scenario == "retyped-amount" else careful,
        [catering.list_menus, catering.order_menu, ask_billing],
        system_prompt=catering.KITCHEN,
        name="kitchen",
    )
    concierge = create_agent(
        careful,
        [catering.look_up_booking, transfer_to_kitchen],
        system_prompt=catering.CONCIERGE,
        name="concierge",
    )
    graph = StateGraph(MessagesState)
    graph.add_node("concierge", concierge, destinations=("kitchen",))
    graph.add_node("kitchen", kitchen)
    graph.add_edge(START, "concierge")
    return graph.compile(name="catering")


@contextmanager
def catering_graph() -> Iterator[CompiledStateGraph]:
    """The entry for `seamline fork`, which captures the spans of any provider."""
    LangChainInstrumentor().instrument(tracer_provider=TracerProvider())
    try:
        with counting.counted_model() as model_url:
            yield build("dropped-constraint", model_url)
    finally:
        LangChainInstrumentor().uninstrument()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenario", choices=catering.SCENARIOS)
    arguments = parser.parse_args()

    with scripted_model.serving() as model_url, tracing.exporting() as provider:
        LangChainInstrumentor().instrument(tracer_provider=provider)
        state = build(arguments.scenario, model_url).invoke(
            {"messages": catering.CONVERSATION}, {"configurable": {"thread_id": str(uuid.uuid4())}}
        )
        print(state["messages"][-1].text)


if __name__ == "__main__":
    main()
