"""Many scans into one folder of results. One bad scan never stops the rest, and what is done is not done again.

Other processes and machines write only drafts. The run that holds the folder's lock moves them into place, so the
workers of a killed run can do no harm to the next.
"""

import contextlib
import dataclasses
import logging
import secrets
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..domain.filing import Filing
from ..domain.options import Options
from ..io.finding import Request
from ..pipeline.single_scan import Pipeline
from ..report.folder import write_result
from ..runtime.cluster import Cluster
from ..runtime.devices import on_threads
from ..runtime.digests import digest_of
from ..runtime.errors import Refusal
from ..runtime.files import draft_folder, remove_draft_folders
from ..runtime.locks import locked
from ..runtime.processes import in_processes, processes_for
from .pseudonyms import check_outside_anonymous_folders
from .recognition import scan_content, scan_digest
from .results_folder import Entry, Outcome, ResultsFolder
from .settings_digest import settings_digest

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Settings:
    options: Options
    classifies: bool
    digest: str
    drafts: Path
    working_folder: Path
    pipeline: Pipeline | None  # another process opens its own, and keeps to one thread


@dataclass(frozen=True)
class _Attempt:
    """With neither a draft nor a reason, the earlier result stands."""

    scan_digest: str | None
    draft: Path | None = None
    reason: str | None = None


def run_batch(
    requests: Sequence[Request],
    out: Path,
    options: Options,
    classifies: bool = True,
    cluster: Cluster | None = None,
    side_by_side: bool = True,
    on_note: Callable[[str], object] = log.info,
    on_wait: Callable[[], object] = lambda: None,
) -> Generator[Outcome, None, None]:
    """Yields each scan's outcome, in order. The tables and the index are written at the end, however it comes.

    `on_wait` is called every second for as long as another run holds the folder.
    """
    pipeline, digest = Pipeline(options, classifies), settings_digest(options, classifies)
    processes = processes_for(len(requests)) if side_by_side and pipeline.device.type == "cpu" else 1
    here, own = (Path.cwd(), None) if cluster or processes > 1 else (Path(), pipeline)
    check_outside_anonymous_folders(out)
    out.mkdir(parents=True, exist_ok=True)
    with locked(out, on_wait), contextlib.ExitStack() as stack:
        remove_draft_folders(out)
        folder = ResultsFolder(out, [request.scan for request in requests], options.outputs.anonymous)
        stack.callback(_finish, folder, on_note)
        settings = _Settings(options, classifies, digest, here / stack.enter_context(draft_folder(out)), here, own)
        calls = [(request, folder.entry(request.scan), settings) for request in requests]
        attempts = cluster.spread(_attempt, calls, None) if cluster else in_processes(_attempt, calls, None, processes)
        for request, attempt in zip(requests, stack.enter_context(contextlib.closing(attempts)), strict=True):
            if attempt.reason:
                yield folder.refuse(request.scan, attempt.reason, attempt.scan_digest)
            else:
                yield folder.add(request.scan, attempt.draft) if attempt.draft else folder.confirm(request.scan)


def _finish(folder: ResultsFolder, on_note: Callable[[str], object]) -> None:
    for file in folder.finish():
        on_note(f"An earlier table or index may hold edits, and is kept as {file}.")


def _attempt(request: Request, entry: Entry, settings: _Settings) -> _Attempt:
    """Here or on another machine."""
    if request.problem:
        return _Attempt(None, reason=request.problem)
    path = settings.working_folder / request.scan
    content = scan_content(path)
    # A file's name can state its tracer.
    digest = content and digest_of(content, Path(request.scan).name, request.stated, settings.digest)
    attempt = _Attempt(scan_digest(content))
    if digest and digest == entry.done_digest:
        return attempt
    about: Filing = {**entry.filing, "scan_digest": attempt.scan_digest, "input_digest": digest}
    try:
        with on_threads(None if settings.pipeline else 1):
            pipeline = settings.pipeline or _pipeline(
                _anchored(settings.options, settings.working_folder), settings.classifies, settings.digest
            )
            draft = settings.drafts / secrets.token_hex(8)
            write_result(pipeline.run(path, **request.stated), draft, about, entry.name)
        return dataclasses.replace(attempt, draft=draft)
    except Refusal as refusal:
        return dataclasses.replace(attempt, reason=str(refusal))
    except OSError:  # The disk is full or read-only, which no later scan would change.
        raise
    except Exception as error:
        log.exception("Failed unexpectedly.")
        return dataclasses.replace(attempt, reason=f"Failed unexpectedly: {error!r}")


@lru_cache(maxsize=1)
def _pipeline(options: Options, classifies: bool, _digest: str) -> Pipeline:
    return Pipeline(options, classifies)


def _anchored(options: Options, folder: Path) -> Options:
    """With paths that hold on a worker whose working folder is another."""
    resources = options.resources
    files: dict[str, Any] = {name: folder / file for name, file in resources.files.items()}
    masks = tuple(folder / mask for mask in resources.masks)
    return dataclasses.replace(options, resources=dataclasses.replace(resources, masks=masks, **files))
