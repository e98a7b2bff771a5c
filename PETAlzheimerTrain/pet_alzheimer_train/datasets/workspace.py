"""Where a study's work is done and kept."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

from pet_alzheimer.runtime.cluster import Cluster
from pet_alzheimer.runtime.digests import code_digest
from pet_alzheimer.runtime.processes import Calls, in_processes


def training_code_digest() -> str:
    """Part of the name of everything in the cache, so that no other version's work is ever reused."""
    return code_digest(Path(str(resources.files("pet_alzheimer_train"))))


@dataclass(frozen=True)
class Workspace:
    cache: Path
    cluster: Cluster | None = None

    @property
    def prepared(self) -> Path:
        return self.cache.absolute() / "prepared"

    @property
    def fits(self) -> Path:
        return self.cache.absolute() / "fits"

    def spread[Answer](
        self, function: Callable[..., Answer], calls: Calls, title: str, processes: int | None = None
    ) -> Iterator[Answer]:
        if self.cluster:
            return self.cluster.spread(function, calls, title)
        return in_processes(function, calls, title, processes)
