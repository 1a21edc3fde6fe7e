"""`seamline serve`: run the sidecar until SIGTERM or SIGINT."""

import argparse
import logging
import shlex
import shutil
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import TypeVar

from seamline.cli.announcement import announce
from seamline.cli.data_folder import add_record_flag
from seamline.otlp.address import Address, Destination
from seamline.service.config import Config, ExporterConfig, RecordConfig
from seamline.service.config_file import ConfigError, load_config
from seamline.service.log import LogFormat, log_to_stderr
from seamline.service.ports import PortError
from seamline.service.roster import write_roster
from seamline.service.sidecar import Sidecar, StartError

_log = logging.getLogger(__name__)

_T = TypeVar("_T")

_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    address = _argument(Address.parse)
    parser.add_argument("--config", type=Path, metavar="FILE", help="a YAML config; flags win over it")
    parser.add_argument("--grpc", type=address, metavar="HOST:PORT", help="OTLP over gRPC (127.0.0.1:4317)")
    parser.add_argument("--http", type=address, metavar="HOST:PORT", help="OTLP over HTTP (127.0.0.1:4318)")
    parser.add_argument("--data", type=Path, metavar="DIR", help="the data folder (./seamline-data)")
    add_record_flag(parser, dest="record")
    parser.add_argument(
        "--export",
        type=_argument(Destination.parse),
        action="append",
        default=[],
        metavar="URL",
        help="a backend, or several: grpc(s)://HOST:PORT, an http(s):// base URL, or file:PATH",
    )
    parser.add_argument("--log-format", choices=[each.value for each in LogFormat], help="of the log (text)")
    parser.add_argument(
        "--only-added",
        action="store_true",
        help="export only the spans that Seamline adds, because the backends get the originals another way",
    )


def run(arguments: argparse.Namespace) -> int:
    # A queue, because its `put` is safe inside a signal handler and an Event's `set` is not.
    stop: SimpleQueue[int] = SimpleQueue()
    for number in _STOP_SIGNALS:
        signal.signal(number, lambda received, _: stop.put(received))
    try:
        config = _configure(arguments)
        log_to_stderr(logging.getLevelNamesMapping()[config.log.level.upper()], config.log.format)
        sidecar = Sidecar(config)
    except (ConfigError, StartError, PortError) as error:
        for line in str(error).splitlines():
            print(f"error: {line}", file=sys.stderr)
        if isinstance(error, PortError):
            print(_way_out(arguments, error), file=sys.stderr)
        return 2
    with sidecar:
        _leave_roster(config)
        announce(config)
        _log.info("listening for OTLP: gRPC on %s, HTTP on %s", sidecar.grpc_address, sidecar.http_address)
        _wait(stop)
        for number in _STOP_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        first = "leaving open runs to other replicas" if config.journal.kafka else "settling open runs"
        _log.info("stopping: %s, then draining. A second signal stops at once.", first)
    _log.info("stopped")
    return 0


def _wait(stop: SimpleQueue[int]) -> None:
    # The system may hand a signal to any thread. Python runs the handler only once this one wakes.
    while True:
        with suppress(Empty):
            stop.get(timeout=0.5)
            return


def _argument(parse: Callable[[str], _T]) -> Callable[[str], _T]:
    """argparse hides the text of a ValueError."""

    def convert(text: str) -> _T:
        try:
            return parse(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return convert


def _configure(arguments: argparse.Namespace) -> Config:
    config = load_config(arguments.config) if arguments.config else Config()
    addresses = {name: address for name in ("grpc", "http") if (address := getattr(arguments, name))}
    exporters = list(config.exporters)
    for url in arguments.export:
        if all(url != exporter.url for exporter in exporters):
            exporters.append(ExporterConfig(url=url))
    if arguments.only_added:
        exporters = [exporter.model_copy(update={"only_added": True}) for exporter in exporters]
    return config.model_copy(
        update={
            "receivers": config.receivers.model_copy(update=addresses),
            "exporters": tuple(exporters),
            "data": arguments.data or config.data,
            "record": RecordConfig(url=arguments.record) if arguments.record else config.record,
            "log": config.log.model_copy(
                update={"format": LogFormat(arguments.log_format or config.log.format)}
            ),
        }
    )


def _leave_roster(config: Config) -> None:
    try:
        write_roster(config)
    except OSError as error:
        _log.warning("cannot list the exporters in the data folder: %s", error)


def _way_out(arguments: argparse.Namespace, error: PortError) -> str:
    words = [*_program(), "serve"]
    if arguments.config:
        words += ["--config", str(arguments.config)]
    words += ["--grpc", str(error.grpc), "--http", str(error.http)]
    if arguments.data:
        words += ["--data", str(arguments.data)]
    if arguments.record:
        words += ["--record", arguments.record.without_password]
    for url in arguments.export:
        words += ["--export", url.url]
    if arguments.only_added:
        words.append("--only-added")
    if arguments.log_format:
        words += ["--log-format", arguments.log_format]
    lines = ["", "Run Seamline on free ports:", "", f"    {shlex.join(words)}", ""]
    lines += ["and point your app at it:", ""]
    for protocol, address in (("gRPC", error.grpc), ("HTTP", error.http)):
        endpoint = f"http://{address.reachable()}" if address.port else "<the address that it logs>"
        lines.append(f"    OTEL_EXPORTER_OTLP_ENDPOINT={endpoint}    # if it exports over {protocol}")
    return "\n".join(lines)


def _program() -> list[str]:
    """How to start Seamline from the user's shell, where it may not be on the PATH."""
    started = Path(sys.argv[0])
    if started.stem != "seamline":
        return [sys.executable, "-m", "seamline"]
    found = shutil.which("seamline")
    return ["seamline" if found and started.resolve() == Path(found).resolve() else sys.argv[0]]
