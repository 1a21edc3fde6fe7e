"""rotel, a collector in Rust, from its makers' Python package."""

from contextlib import contextmanager

from tests.integration.components import cache
from tests.integration.components.process import free_ports, serving


def install():
    environment = cache.virtual_environment("rotel", cache.PINS / "rotel.txt").parent
    return next(environment.glob("lib/*/site-packages/rotel/rotel-agent"))


@contextmanager
def running(folder, backend, *flags):
    """Forward to the gRPC address `backend`. Yield the process, and the address of its gRPC receiver."""
    ports = grpc, http = free_ports(2)
    command = [
        install(),
        "start",
        f"--otlp-grpc-endpoint=127.0.0.1:{grpc}",
        f"--otlp-http-endpoint=127.0.0.1:{http}",
        f"--otlp-exporter-endpoint=http://{backend}",
        "--otlp-exporter-protocol=grpc",
        *flags,
    ]
    with serving(command, ports=ports, log=folder / "rotel.log") as process:
        yield process, f"127.0.0.1:{grpc}"
