"""The caterer in three processes: kitchen asks billing over A2A, and billing charges the card over MCP."""

import asyncio
import uuid
from contextlib import nullcontext
from functools import partial

import catering
import mcp
import scripted_model
from a2a.client import create_client
from a2a.helpers import get_message_text, new_text_message
from a2a.types import Role, SendMessageRequest
from agents import Agent, RunConfig, Runner, function_tool
from openinference.instrumentation import using_session

from across_processes import startup
from across_processes.startup import Metadata


async def over_a2a(url: str, task: str, metadata: Metadata) -> tuple[str, Metadata]:
    message = new_text_message(task, role=Role.ROLE_USER)
    message.metadata.update(metadata)
    async with await create_client(url) as client:
        [response] = [each async for each in client.send_message(SendMessageRequest(message=message))]
    return get_message_text(response.message), response.message.metadata


async def over_mcp(url: str, task: str, metadata: Metadata) -> tuple[str, Metadata]:
    async with mcp.Client(f"{url}/mcp") as client:
        result = await client.call_tool("take_task", {"task": task}, meta=metadata)
    return result.content[0].text, result.meta


async def cater(options: startup.Options, model_url: str, billing_url: str) -> str:
    ask = partial(over_a2a if options.billing == "a2a" else over_mcp, billing_url)

    async def ask_billing(input: str) -> str:
        """Give billing a task."""
        if options.declared:
            return await options.declared.delegate(ask, input)
        return (await ask(input, {}))[0]

    kitchen = Agent(
        name="kitchen",
        instructions=catering.KITCHEN,
        model=startup.model(model_url, careless=options.scenario == "retyped-amount"),
        tools=[function_tool(each) for each in (catering.list_menus, catering.order_menu, ask_billing)],
    )
    concierge = Agent(
        name="concierge",
        instructions=catering.CONCIERGE,
        model=startup.model(model_url),
        tools=[function_tool(catering.look_up_booking)],
        handoffs=[kitchen],
    )
    session = str(uuid.uuid4())
    with using_session(session), options.declared.task() if options.declared else nullcontext():
        config = RunConfig(workflow_name="catering", group_id=session)
        return (await Runner.run(concierge, catering.CONVERSATION, run_config=config)).final_output


def main() -> None:
    options = startup.options(__doc__)
    with (
        scripted_model.serving() as model_url,
        startup.launched("billing") as billing_url,
        startup.traced("front", options) as provider,
    ):
        startup.instrument_agents(provider, options)
        print(asyncio.run(cater(options, model_url, billing_url)))


if __name__ == "__main__":
    main()
