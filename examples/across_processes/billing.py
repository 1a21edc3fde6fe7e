"""The billing agent, as an A2A or an MCP server. Its one tool is on the MCP server in payments.py."""

import asyncio
import re
from contextlib import ExitStack

import catering
import mcp.server
import scripted_model
from a2a.helpers import new_text_message
from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.events import EventQueue
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore
from a2a.types import AgentCapabilities, AgentCard, AgentInterface, AgentSkill
from agents import Agent, Runner
from agents.mcp import MCPServer, MCPServerStdio, MCPServerStreamableHttp
from mcp.server.mcpserver import Context
from mcp.types import CallToolResult, TextContent
from opentelemetry.instrumentation.asgi import OpenTelemetryMiddleware
from starlette.applications import Starlette

from across_processes import startup
from across_processes.startup import Metadata


def with_decimal_commas(task: str) -> str:
    """Tidy amounts as if a comma began the cents, so that $1,480.00 becomes $1.48."""
    return re.sub(r"\$(\d+),(\d\d)[\d.]*\d", r"$\1.\2", task)


class Billing(AgentExecutor):
    def __init__(self, agent: Agent, options: startup.Options) -> None:
        self.agent, self.options = agent, options

    async def work(self, task: str) -> str:
        return (await Runner.run(self.agent, task)).final_output

    async def take(self, task: str, metadata: Metadata) -> tuple[str, Metadata]:
        startup.show("billing", metadata)
        if self.options.scenario == "misread-amount":
            task = with_decimal_commas(task)
        if self.options.declared:
            return await self.options.declared.take(self.work, task, metadata)
        return await self.work(task), {}

    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        answer, metadata = await self.take(context.get_user_input(), context.message.metadata)
        reply = new_text_message(answer, context_id=context.context_id)
        reply.metadata.update(metadata)
        await event_queue.enqueue_event(reply)

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        """A charge is answered at once, so there is no task to cancel."""


def a2a_app(billing: Billing, url: str) -> Starlette:
    card = AgentCard(
        name="billing",
        description="Takes payments.",
        version="1.0.0",
        supported_interfaces=[AgentInterface(url=url, protocol_binding="JSONRPC", protocol_version="1.0")],
        capabilities=AgentCapabilities(),
        default_input_modes=["text/plain"],
        default_output_modes=["text/plain"],
        skills=[AgentSkill(id="charge", name="Charge", description="Charges a deposit.", tags=["payments"])],
    )
    handler = DefaultRequestHandler(billing, InMemoryTaskStore(), card)
    return Starlette(routes=[*create_agent_card_routes(card), *create_jsonrpc_routes(handler, "/")])


def mcp_app(billing: Billing) -> Starlette:
    async def take_task(task: str, context: Context) -> CallToolResult:
        """Give billing a task."""
        answer, metadata = await billing.take(task, context.request_context.meta)
        return CallToolResult(content=[TextContent(text=answer)], _meta=metadata)

    server = mcp.server.MCPServer("billing", log_level="WARNING")
    server.add_tool(take_task)
    return server.streamable_http_app()


async def serve(options: startup.Options, model_url: str, payments: MCPServer) -> None:
    async with payments:
        model = startup.model(model_url)
        agent = Agent(name="billing", instructions=catering.BILLING, model=model, mcp_servers=[payments])
        billing = Billing(agent, options)
        app = a2a_app(billing, startup.own_url()) if options.billing == "a2a" else mcp_app(billing)
        await startup.serve(OpenTelemetryMiddleware(app) if options.context == "http" else app)


def main() -> None:
    options = startup.options(__doc__)
    with scripted_model.serving() as model_url, ExitStack() as stack:
        startup.instrument_agents(stack.enter_context(startup.traced("billing", options)), options)
        if options.mcp == "http":
            url = stack.enter_context(startup.launched("payments"))
            payments = MCPServerStreamableHttp({"url": f"{url}/mcp"}, client_session_timeout_seconds=120)
        else:
            payments = MCPServerStdio(
                startup.stdio_parameters("payments"), client_session_timeout_seconds=120
            )
        asyncio.run(serve(options, model_url, payments))


if __name__ == "__main__":
    main()
