"""An MCP server with one tool. The `mcp` package traces it, and reads the caller's context from `_meta`."""

import asyncio

import catering
from mcp.server import MCPServer

from across_processes import startup


def main() -> None:
    options = startup.options(__doc__)
    server = MCPServer("payments", log_level="WARNING")
    server.add_tool(catering.charge_deposit)
    with startup.traced("payments", options):
        if options.mcp == "http":
            asyncio.run(startup.serve(server.streamable_http_app()))
        else:
            server.run("stdio")


if __name__ == "__main__":
    main()
