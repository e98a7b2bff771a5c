"""The same work on a Dask cluster, whose workers see the same folders. Only a named scheduler gets here."""

import collections
import itertools
import tempfile
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .digests import code_digest
from .errors import Refusal
from .processes import Calls, progress_bar

_CALLS_IN_FLIGHT = 1000
_SECONDS_TO_CONNECT = 20


class Cluster:
    def __init__(self, client: Any) -> None:
        self._client = client

    def spread[Answer](
        self, function: Callable[..., Answer], calls: Calls, title: str | None
    ) -> Generator[Answer, None, None]:
        """As `in_processes`. What a worker had in hand when it died goes to another."""
        answers = self._answers(function, calls)
        yield from progress_bar(title, len(calls), answers) if title else answers

    def _answers[Answer](self, function: Callable[..., Answer], calls: Calls) -> Iterator[Answer]:
        from distributed import KilledWorker

        submitted = (self._client.submit(function, *call, pure=False) for call in calls)
        in_flight = collections.deque(itertools.islice(submitted, _CALLS_IN_FLIGHT))
        while in_flight:
            try:
                yield in_flight.popleft().result()
            except KilledWorker as error:
                raise Refusal("One task killed several workers. Give them more memory, and run again.") from error
            in_flight.extend(itertools.islice(submitted, 1))


@contextmanager
def connected(address: str | None, shared_folder: Path) -> Iterator[Cluster | None]:
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise Refusal('--scheduler needs Dask: pip install "dask[distributed]"') from error
    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise Refusal(f"No Dask scheduler answers at {address}: {error}") from error
    with client:
        _check_workers(client, shared_folder)
        yield Cluster(client)


def _check_workers(client: Any, shared_folder: Path) -> None:
    shared_folder.mkdir(parents=True, exist_ok=True)
    # A cluster that scales on demand has no workers yet, and none to check.
    with tempfile.NamedTemporaryFile(dir=shared_folder.absolute(), prefix=".probe") as probe:
        for worker, found in client.run(_look, Path(probe.name), on_error="return").items():
            if isinstance(found, Exception) or found[0] != code_digest():
                raise Refusal(f"The worker {worker} lacks this version of PETAlzheimer.")
            if not found[1]:
                raise Refusal(f"The worker {worker} cannot see {shared_folder}. Use a folder that all share.")


def _look(probe: Path) -> tuple[str, bool]:
    return code_digest(), probe.exists()
