"""Reads and analyses telemetry files, showing progress."""

from collections.abc import Iterable, Iterator, Sequence

from seamline.cli.census import Census
from seamline.cli.inputs import UnusableError, tenants
from seamline.cli.progress import Progress
from seamline.processor.detectors.accusation import Accusation, Case
from seamline.processor.extension import Extensions
from seamline.processor.settings import Settings
from seamline.receivers.files import NOTHING_READ, Telemetry, read_paths
from seamline.service.archive import AnalysedRuns
from seamline.service.extensions import installed_extensions


def analysed_files(
    paths: Sequence[str], settings: Settings, tenant_attribute: str | None, *, failed: bool = False
) -> tuple[AnalysedRuns, Census]:
    census, installed = Census(), installed_extensions()
    with Progress("reading spans") as progress:

        def counted(requests: Iterable[Telemetry]) -> Iterator[Telemetry]:
            before = 0
            for request in census.watch(requests):
                progress.advance(census.originals - before)
                before = census.originals
                yield request
            progress.begin(f"checking the runs in {before:,} spans")

        def count_run(_: Case) -> Iterator[Accusation]:
            """A detector is what is called for each run."""
            progress.advance()
            return iter(())

        parts = tenants(counted(read_paths(paths, progress.warn)), tenant_attribute, progress.warn)
        extensions = Extensions(installed.dialects, {**installed.detectors, __name__: count_run})
        runs = AnalysedRuns(parts, settings, extensions, failed=failed)
    if not census.requests:
        raise UnusableError(NOTHING_READ)
    return runs, census
