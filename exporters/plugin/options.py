"""What can be set about analysis in process."""

from collections.abc import Callable
from dataclasses import dataclass, field

from seamline.processor.extension import NO_EXTENSIONS, Extensions
from seamline.processor.report import Finding, Report
from seamline.processor.settings import Content, Settings


@dataclass(frozen=True)
class Options:
    settings: Settings = field(default_factory=Settings)
    extensions: Extensions = NO_EXTENSIONS
    on_finding: Callable[[Finding], object] | None = None
    on_report: Callable[[Report], object] | None = None
    add_spans: bool = True
    content: Content = Content.FULL

    max_queue: int = 8192
    """Spans and log records that wait for analysis. At 6 KB a span, they hold 50 MB."""

    history_mib: float = 64.0

    settle_seconds: float = 15.0
    """How long the end of the process waits for analysis."""

    def __post_init__(self) -> None:
        for name in ("max_queue", "history_mib"):
            if not getattr(self, name) > 0:
                raise ValueError(f"{name} must be more than zero")
        for name in ("on_finding", "on_report"):
            if getattr(self, name) is not None and not callable(getattr(self, name)):
                raise TypeError(f"{name} must be a function")
