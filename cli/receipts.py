"""`seamline receipts`: list the receipts of a data folder, or those that telemetry files would leave."""

import argparse
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path

from seamline.cli.data_folder import add_data_flags, add_record_flag, record_place
from seamline.cli.inputs import UnusableError, configured, refuse, show, tenants
from seamline.cli.receipt_formats import FORMATS
from seamline.cli.terminal import tell
from seamline.cli.times import add_time_flags, time_bounds
from seamline.processor.masking import Masker
from seamline.processor.report import Verdict
from seamline.processor.settings import Content, Settings
from seamline.receivers.files import NOTHING_READ, MissingPathError, read_paths
from seamline.store.database import StoreError
from seamline.store.receipt_proof import Proof
from seamline.store.receipt_reader import Selection, stored_receipts
from seamline.store.receipts import Receipt, hash_key, receipts_of

_LINES_AT_ONCE = 500
_NO_MATCH, _FAILED = 1, 2


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exit status: 1 if no receipt matches --payload, 2 if the input is unusable, else 0."
    parser.add_argument(
        "paths", nargs="*", metavar="PATH", help="telemetry, as for check, in place of a data folder"
    )
    add_data_flags(parser)
    add_record_flag(parser)
    parser.add_argument("--run", dest="run_id", type=_name, metavar="ID", help="a run's id, or a trace id")
    parser.add_argument("--agent", type=_name, metavar="NAME", help="the sender or the receiver")
    parser.add_argument(
        "--verdict", action="append", choices=[each.value for each in Verdict], help="repeat it for several"
    )
    parser.add_argument("--tenant", help="'' for data with no tenant")
    add_time_flags(parser)
    parser.add_argument(
        "--payload", type=Path, metavar="FILE", help="only the receipts of handoffs that carried this"
    )
    parser.add_argument("--format", choices=tuple(FORMATS), default="text", help="default: text")


def run(arguments: argparse.Namespace) -> int:
    try:
        return _list(arguments)
    except (UnusableError, StoreError) as error:
        return refuse(error)


def _list(arguments: argparse.Namespace) -> int:
    if arguments.paths and arguments.data:
        raise UnusableError("give telemetry files or --data, not both")
    selection = Selection(arguments.run_id, arguments.agent, arguments.tenant, tuple(arguments.verdict or ()))
    bounds = time_bounds(arguments)
    selection = replace(
        selection, since=bounds.get("since", selection.since), until=bounds.get("until", selection.until)
    )
    payload = _payload(arguments.payload) if arguments.payload else None
    # A listing needs no secret, so it does not ask for the variables that the analysis section names.
    needs_settings = arguments.paths or payload is not None
    settings, tenant_attribute = configured(arguments.config if needs_settings else None)
    source: AbstractContextManager[tuple[Iterable[Receipt], bytes]]
    if arguments.paths:
        source = nullcontext(_from_files(arguments.paths, settings, tenant_attribute, selection))
    elif data := record_place(arguments):
        source = stored_receipts(data, selection)
    else:
        return _FAILED
    with source as (found, key):
        proof = None if payload is None else Proof(payload, key, settings)
        is_any = _show(filter(proof.matches, found) if proof else iter(found), arguments.format)
    if proof and proof.other_keys:
        tell(
            "warning",
            f"{proof.other_keys:,} of the hashes could not be tested, since they have another key. "
            "Give --config with the analysis.receipt_key that they were made with.",
        )
    if not is_any:
        tell("note", "no receipt matches that payload." if proof else "no receipts were found.")
    return _NO_MATCH if proof and not is_any else 0


def _show(receipts: Iterator[Receipt], form: str) -> bool:
    """False if there were none."""
    first = list(islice(receipts, 1))
    lines = FORMATS[form](chain(first, receipts))
    while text := "".join(islice(lines, _LINES_AT_ONCE)):
        show(text)
    return bool(first)


def _from_files(
    paths: list[str], settings: Settings, tenant_attribute: str | None, selection: Selection
) -> tuple[list[Receipt], bytes]:
    # Imported only now, since a listing from a folder needs no detector.
    from seamline.processor.offline import KEY, analyse
    from seamline.service.extensions import installed_extensions

    for path in paths:
        if Path(path, "record.db").is_file():
            raise UnusableError(f"{path} is a data folder. Give it with --data.")
    try:
        requests = read_paths(paths, partial(tell, "warning"))
    except MissingPathError as error:
        raise UnusableError(str(error)) from None
    if (first := next(requests, None)) is None:
        raise UnusableError(NOTHING_READ)
    requests = chain([first], requests)
    # There is no record, and so no key of its own.
    key, extensions = hash_key(replace(settings, record_content=Content.FULL), KEY), installed_extensions()
    receipts = [
        receipt
        for tenant, own in tenants(requests, tenant_attribute).items()
        for report in analyse(own, settings, extensions=extensions)
        for receipt in receipts_of(replace(report, tenant=tenant), key)
    ]
    masker = Masker(KEY)
    return sorted(
        (each for each in receipts if selection.takes(each, masker)), key=lambda each: each.time
    ), KEY


def _payload(path: Path) -> str:
    try:
        return path.read_bytes().decode()
    except OSError as error:
        raise UnusableError(f"cannot read the payload {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UnusableError(f"the payload {path} is not UTF-8 text. Save it as that.") from None


def _name(text: str) -> str:
    if not text.strip():
        raise argparse.ArgumentTypeError("it is empty")
    # Bytes that are not UTF-8 match nothing, and SQLite would refuse them.
    return text.encode(errors="replace").decode()
