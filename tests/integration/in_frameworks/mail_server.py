"""An MCP server over stdio, whose one tool leaves a file behind."""

import sys
from pathlib import Path

from mcp.server.mcpserver import MCPServer

server = MCPServer("mail")


@server.tool()
def mail(to: str) -> str:
    Path(sys.argv[1]).write_text(to)
    return "mailed"


server.run()
