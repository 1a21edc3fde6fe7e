"""An MCP server with one tool. The `mcp` package traces it, and reads the caller's context from `_meta`."""

import asyncio

import catering
from mcp.server import MCPServer
from mcp.server.mcpserver import Context

from across_processes import startup


def charge_deposit(booking_id: str, amount: float, context: Context) -> str:
    """Charge a deposit, in dollars, to the card held for a booking."""
    startup.show("payments", context.request_context.meta)
    return catering.charge_deposit(booking_id, amount)


def main() -> None:
    options = startup.options(__doc__)
    server = MCPServer("payments", log_level="WARNING")
    server.add_tool(charge_deposit)
    with startup.traced("payments", options):
        if options.mcp == "http":
            asyncio.run(startup.serve(server.streamable_http_app()))
        else:
            server.run("stdio")


if __name__ == "__main__":
    main()
