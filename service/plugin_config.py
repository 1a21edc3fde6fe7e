"""The plugin's options and inner exporter, from arguments, the environment and the YAML config."""

import logging
import os
from collections.abc import Callable
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, Literal, TypedDict

from seamline.exporters.plugin.options import Options
from seamline.processor.report import Finding, Report
from seamline.processor.settings import Content
from seamline.service.config import Config
from seamline.service.config_file import ConfigError, load_parts
from seamline.service.extensions import installed_extensions
from seamline.service.kinds import doubts_on_rules

_log = logging.getLogger("seamline.plugin")

_OTLP = {"grpc": "otlp_proto_grpc", "http/protobuf": "otlp_proto_http"}
_SWITCH = {"true": True, "false": False}


class Arguments(TypedDict, total=False):
    config: str | os.PathLike[str]
    on_finding: Callable[[Finding], object]
    on_report: Callable[[Report], object]
    add_spans: bool
    content: str
    max_queue: int
    history_mib: float


# Each is also a variable: SEAMLINE_ and its name in capitals.
_VARIABLES: dict[str, tuple[Callable[[str], Any], str]] = {
    "add_spans": (_SWITCH.__getitem__, "true or false"),
    "content": (Content, "full, masked or none"),
    "max_queue": (lambda text: Options(max_queue=int(text)).max_queue, "a whole number above zero"),
    "history_mib": (lambda text: Options(history_mib=float(text)).history_mib, "a number above zero"),
}


def options_from(arguments: Arguments) -> Options | None:
    """A mistake in code raises. One in the environment turns analysis off, and leaves the telemetry on."""
    given: dict[str, Any] = dict(arguments)
    path = given.pop("config", None)
    if "content" in given:
        given["content"] = Content(given["content"])
    Options(**given)
    config = None if path is None else _config(path)
    try:
        config = config or _config(os.environ.get("SEAMLINE_CONFIG"))
        given |= {name: _variable(name) for name in _VARIABLES.keys() - given if _text(name)}
    except ConfigError as error:
        _log.error("Seamline only forwards spans, and analyses none: %s", error)
        return None
    for doubt in doubts_on_rules(config.analysis):
        _log.warning("Seamline: %s", doubt)
    return Options(
        config.analysis, installed_extensions(), settle_seconds=config.shutdown.settle_seconds, **given
    )


def exporter_maker(signal: Literal["traces", "logs"]) -> Callable[[], Any] | None:
    """The class that SEAMLINE_TRACES_EXPORTER or SEAMLINE_LOGS_EXPORTER names, as the SDK would find it."""
    variable = f"SEAMLINE_{signal.upper()}_EXPORTER"
    name = os.environ.get(variable, "").strip() or "otlp"
    if name.lower() == "none":
        return None
    if name == "otlp":
        choices = (f"OTEL_EXPORTER_OTLP_{signal.upper()}_PROTOCOL", "OTEL_EXPORTER_OTLP_PROTOCOL")
        chosen = next((each for each in choices if os.environ.get(each, "").strip()), "")
        protocol = os.environ[chosen].strip() if chosen else "grpc"
        if protocol not in _OTLP:
            raise ValueError(f"{chosen} is {protocol!r}, but must be grpc or http/protobuf")
        name = _OTLP[protocol]
    points = entry_points(group=f"opentelemetry_{signal}_exporter")
    known = sorted(points.names - {"seamline"} | {"none"})
    if name not in known:
        raise ValueError(f"{variable} is {name!r}, but must be one of {', '.join(known)}")
    maker: Callable[[], Any] = points[name].load()
    return maker


def _config(path: str | os.PathLike[str] | None) -> Config:
    return load_parts(Path(path), "analysis", "shutdown") if path else Config()


def _text(name: str) -> str:
    return os.environ.get(f"SEAMLINE_{name.upper()}", "").strip()


def _variable(name: str) -> Any:
    parse, wanted = _VARIABLES[name]
    try:
        return parse(_text(name).lower())
    except (KeyError, ValueError):
        raise ConfigError(f"SEAMLINE_{name.upper()} is {_text(name)!r}, but must be {wanted}") from None
