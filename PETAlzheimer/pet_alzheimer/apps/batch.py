"""Many scans into one folder of results. One bad scan never stops the rest, and what is done is not done again."""

import contextlib
import dataclasses
import itertools
import logging
import re
import shutil
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from ..domain.filing import Filing
from ..domain.options import Options
from ..domain.record import Record
from ..io.finding import Request
from ..io.formats import files_of, scan_stem
from ..pipeline.single_scan import Pipeline
from ..report.folder import is_complete, read_record, scan_id, write_refusal, write_result
from ..report.overview import OVERVIEW_FILES, check_overview_is_ours, remove_overview, write_overview
from ..runtime.cluster import Cluster
from ..runtime.devices import on_threads
from ..runtime.digests import code_digest, content_digest, digest_of
from ..runtime.errors import Refusal
from ..runtime.processes import in_processes, processes_for

log = logging.getLogger(__name__)

# Of up to four bytes each; file systems take 255.
_LONGEST_NAME = 60


@dataclass(frozen=True)
class Outcome:
    folder: str  # its name
    record: Record
    was_done: bool = False  # by an earlier run


@dataclass(frozen=True)
class _Settings:
    options: Options
    classifies: bool
    digest: str  # of the options, the files that they name, and the program
    out: Path
    working_folder: Path
    pipeline: Pipeline | None  # another process opens its own, and keeps to one thread


def run_batch(
    requests: Sequence[Request],
    out: Path,
    options: Options,
    classifies: bool = True,
    cluster: Cluster | None = None,
    side_by_side: bool = True,
) -> Generator[Outcome, None, None]:
    """Yields each scan's outcome, in order. The tables and the index are written at the end, however it comes."""
    pipeline = Pipeline(options, classifies)
    out.mkdir(parents=True, exist_ok=True)
    check_overview_is_ours(out)
    processes = processes_for(len(requests)) if side_by_side and pipeline.device.type == "cpu" else 1
    here, own = (Path.cwd(), None) if cluster or processes > 1 else (Path(), pipeline)
    settings = _Settings(options, classifies, _digest(options, classifies), here / out, here, own)
    folders, done = _Folders(out), []
    calls = [(request, folders.name_for(request.scan), settings) for request in requests]
    # A run that is killed must leave no table that its results have overtaken.
    remove_overview(out)
    try:
        outcomes = cluster.spread(_outcome, calls, None) if cluster else in_processes(_outcome, calls, None, processes)
        with contextlib.closing(outcomes):
            for outcome in outcomes:
                done.append(outcome.folder)
                yield outcome
    finally:
        write_overview(out, done)


def _digest(options: Options, classifies: bool) -> str:
    resources = options.resources
    named = [Path(each) for each in (resources.model, resources.normals, resources.calibration) if each]
    contents = [content_digest([file]) for file in named] + [content_digest(files_of(Path(m))) for m in resources.masks]
    return digest_of(dataclasses.asdict(options), classifies, contents, code_digest())


def _outcome(request: Request, name: str, settings: _Settings) -> Outcome:
    """Here or on another machine."""
    folder, path = settings.out / name, settings.working_folder / request.scan
    try:
        digest = digest_of(content_digest(files_of(path)), request.scan, request.stated, settings.digest)
    except OSError:  # Reading it will say why.
        digest = None
    earlier = read_record(folder)
    if earlier and digest and earlier.get("input_digest") == digest and is_complete(earlier, folder):
        return Outcome(name, earlier, was_done=True)
    about: Filing = {"scan_id": scan_id(path), "input_digest": digest}
    if earlier and earlier["scan_id"] == about["scan_id"]:
        return Outcome(name, _analyse(request, folder, about, settings))
    # A new folder appears whole or not at all.
    draft = folder.with_name(f".draft-{about['scan_id']}")
    shutil.rmtree(draft, ignore_errors=True)
    try:
        record = _analyse(request, draft, about, settings)
        # Another run into the same folder may have taken the name since.
        free = next(each for each in _numbered(name) if not (settings.out / each).exists())
        return Outcome(draft.rename(settings.out / free).name, record)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _analyse(request: Request, folder: Path, about: Filing, settings: _Settings) -> Record:
    try:
        with on_threads(None if settings.pipeline else 1):
            pipeline = settings.pipeline or _pipeline(
                _anchored(settings.options, settings.working_folder), settings.classifies, settings.digest
            )
            result = pipeline.run(settings.working_folder / request.scan, **request.stated)
            return write_result(dataclasses.replace(result, source=request.scan), folder, about)
    except Refusal as refusal:
        return write_refusal(request.scan, str(refusal), folder, about)
    except OSError:  # The disk is full or read-only, which no later scan would change.
        raise
    except Exception as error:
        log.exception("Failed unexpectedly.")
        return write_refusal(request.scan, f"Failed unexpectedly: {error!r}", folder, about)


@lru_cache(maxsize=1)
def _pipeline(options: Options, classifies: bool, _digest: str) -> Pipeline:
    return Pipeline(options, classifies)


def _anchored(options: Options, folder: Path) -> Options:
    """With paths that hold on a worker whose working folder is another."""
    resources = options.resources
    files = {name: folder / file for name in ("model", "normals", "calibration") if (file := getattr(resources, name))}
    masks = tuple(folder / mask for mask in resources.masks)
    return dataclasses.replace(options, resources=dataclasses.replace(resources, masks=masks, **files))


def _numbered(stem: str) -> Iterator[str]:
    return (stem if number == 1 else f"{stem}-{number}" for number in itertools.count(1))


class _Folders:
    """Gives a scan the folder of its earlier result, or a name that nothing in `out` has."""

    def __init__(self, out: Path) -> None:
        present = [path for path in out.iterdir() if not path.name.startswith(".")]
        # Without case, as Windows and macOS compare names.
        self._taken = {*OVERVIEW_FILES, *(path.name.casefold() for path in present)}
        self._earlier = {record["scan_id"]: path.name for path in present if (record := read_record(path))}
        self._candidates: dict[str, Iterator[str]] = {}

    def name_for(self, scan: str) -> str:
        if name := self._earlier.get(scan_id(Path(scan))):
            return name
        stem = re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", scan_stem(Path(scan)))[:_LONGEST_NAME].strip(". ") or "scan"
        candidates = self._candidates.setdefault(stem, _numbered(stem))
        name = next(each for each in candidates if each.casefold() not in self._taken)
        self._taken.add(name.casefold())
        return name
