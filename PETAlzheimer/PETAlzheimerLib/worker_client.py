"""Slicer's side of `pet_alzheimer.apps.worker`."""

import itertools
import json
import logging
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from pet_alzheimer.runtime.private_folders import PrivateFolder

log = logging.getLogger(__name__)

type Message = dict[str, Any]

_ALONG_THE_WAY = ("progress", "row", "note")


class Process(Protocol):
    def send(self, line: str) -> None: ...

    def stop(self) -> None: ...


# Takes the arguments for the bootstrap, then what to call with a line of output, with a line of log, and at the exit.
type StartProcess = Callable[[Sequence[str], Callable[[str], None], Callable[[str], None], Callable[[], None]], Process]


@dataclass(eq=False)
class Job:
    id: int
    job_folder: PrivateFolder  # removed after the last reply
    on_reply: Callable[["Job", Message], None]
    cancelled: bool = False

    @property
    def folder(self) -> Path:
        return self.job_folder.path

    def cancel(self) -> None:
        """No reply is passed on after this."""
        self.cancelled = True
        if self.folder.exists():
            (self.folder / "cancel").touch()


class WorkerClient:
    """Starts the worker when there is work, and again after it has died."""

    def __init__(self, start_process: StartProcess) -> None:
        self._start_process = start_process
        self.process: Process | None = None
        self._jobs: dict[int, Job] = {}
        self._ids = itertools.count(1)
        self._last_log = ""

    def submit(
        self,
        kind: str,
        on_reply: Callable[[Job, Message], None],
        content: Callable[[Path], Message] = lambda folder: {},
    ) -> Job:
        """`content` puts the job's files in the folder that it is given, and returns the rest of the message."""
        job = Job(next(self._ids), PrivateFolder(), on_reply)
        try:
            line = json.dumps(
                {"id": job.id, "kind": kind, "folder": str(job.folder), **content(job.folder)}, default=os.fspath
            )
        except BaseException:
            job.job_folder.remove()
            raise
        self._jobs[job.id] = job
        self.process = self.process or self._start_process(["worker"], self._on_line, self._on_log, self._on_exit)
        self.process.send(line)
        return job

    def close(self) -> None:
        for job in self._jobs.values():
            job.cancel()
        if self.process:
            self.process.stop()
        self._on_exit()

    def _on_line(self, line: str) -> None:
        # Until the worker has taken over stdout, a library that is being imported may print to it.
        if not line.startswith('{"id"'):
            return self._on_log(line)
        reply = json.loads(line)
        return self._pass_on(self._jobs[reply["id"]], reply)

    def _on_log(self, line: str) -> None:
        log.info("%s", line)
        self._last_log = line or self._last_log

    def _on_exit(self) -> None:
        reason = f"The worker process stopped, and will be started again at the next click. {self._last_log}"
        self.process, self._last_log = None, ""
        for job in list(self._jobs.values()):
            self._pass_on(job, {"event": "failed", "reason": reason.strip()})

    def _pass_on(self, job: Job, reply: Message) -> None:
        try:
            if not job.cancelled:
                job.on_reply(job, reply)
        finally:
            if reply["event"] not in _ALONG_THE_WAY:
                self._jobs.pop(job.id, None)
                job.job_folder.remove()
