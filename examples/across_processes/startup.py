"""What the three processes share: their options, their tracing, and how one starts the next."""

import argparse
import asyncio
import importlib
import os
import socket
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import scripted_model
import tracing
import uvicorn
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider

if TYPE_CHECKING:
    from agents import Model

Options = argparse.Namespace
Metadata = Mapping[str, Any]
"""The `metadata` of an A2A message, or the `_meta` of an MCP request or result."""


def options(description: str) -> Options:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("scenario", choices=("healthy", "retyped-amount", "misread-amount"))
    parser.add_argument(
        "--context",
        choices=("plugin", "http", "none"),
        default="plugin",
        help="what carries trace context over A2A: the a2a-sdk's plugin, HTTP instrumentation, or nothing",
    )
    parser.add_argument("--billing", choices=("a2a", "mcp"), default="a2a", help="how billing is reached")
    parser.add_argument("--mcp", choices=("stdio", "http"), default="stdio", help="how payments is reached")
    parser.add_argument("--declare", action="store_true", help="declare the handoffs with seamline.sdk")
    parser.add_argument("--instrumentation", choices=("openinference", "genai"), default="openinference")
    parsed = parser.parse_args()
    parsed.declared = importlib.import_module("across_processes.declared") if parsed.declare else None
    return parsed


def show(service: str, metadata: Metadata) -> None:
    if "baggage" in metadata:
        print(f"{service} got the baggage {metadata['baggage']}", file=sys.stderr)


@contextmanager
def traced(service: str, options: Options) -> Iterator[TracerProvider]:
    os.environ["OTEL_SERVICE_NAME"] = service
    with tracing.exporting() as provider:
        # The a2a-sdk and mcp packages trace through the global provider.
        trace.set_tracer_provider(provider)
        if options.declared:
            provider.add_span_processor(options.declared.CorrelationSpanProcessor())
        yield provider
        if service != "front":
            # The trace ids are printed next, and over stdio standard output is the MCP connection.
            sys.stdout = sys.stderr


def instrument_agents(provider: TracerProvider, options: Options) -> None:
    # Imported here, so that the MCP server starts without an agent framework.
    import with_openai_agents
    from a2a import plugins
    from a2a.plugins.otel import OpenTelemetryPlugin
    from agents import set_trace_processors
    from opentelemetry.instrumentation.httpx import HTTPX2ClientInstrumentor, HTTPXClientInstrumentor

    set_trace_processors([])
    if options.instrumentation == "genai":
        with_openai_agents.instrument_with_genai(provider)
    else:
        with_openai_agents.instrument_with_openinference(provider)
    if options.context == "plugin":
        plugins.set_global(plugins.sequential(OpenTelemetryPlugin()))
    elif options.context == "http":
        HTTPXClientInstrumentor().instrument()
        HTTPX2ClientInstrumentor().instrument()


def model(url: str, *, careless: bool = False) -> "Model":
    from agents import OpenAIChatCompletionsModel
    from openai import AsyncOpenAI

    name = scripted_model.CARELESS if careless else scripted_model.CAREFUL
    return OpenAIChatCompletionsModel(name, AsyncOpenAI(base_url=url, api_key="unused"))


def _arguments(module: str) -> list[str]:
    return ["-m", f"across_processes.{module}", *sys.argv[1:]]


def stdio_parameters(module: str) -> dict[str, Any]:
    # An MCP client passes on few variables unless told. Without OTEL_*, the server exports to the default.
    return {"command": sys.executable, "args": _arguments(module), "env": dict(os.environ)}


@contextmanager
def launched(module: str) -> Iterator[str]:
    """Start a server on a free port, and yield its URL. It stops when its standard input closes."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        process = subprocess.Popen(
            [sys.executable, *_arguments(module)],
            env=os.environ | {"OWN_URL": url, "OWN_SOCKET": str(listener.fileno())},
            pass_fds=[listener.fileno()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
    with process:
        if not process.stdout.readline():
            sys.exit(f"{module} did not start")
        yield url
        process.communicate()


def own_url() -> str:
    return os.environ["OWN_URL"]


async def serve(app: Any) -> None:
    """The other end of `launched`."""
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
    serving = asyncio.create_task(server.serve([socket.socket(fileno=int(os.environ["OWN_SOCKET"]))]))
    print("ready", flush=True)
    await asyncio.to_thread(sys.stdin.read)
    server.should_exit = True
    await serving
