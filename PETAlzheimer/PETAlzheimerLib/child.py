"""A `PythonSlicer` child of the application, heard line by line without blocking."""

from collections.abc import Callable, Sequence

import qt

from .headless import BOOTSTRAP, python_slicer
from .requirements import STOPS_WITH_STDIN

_GRACE_MS = 1500


class Child:
    """Stops when its stdin closes. Killing would reach only the launcher that `PythonSlicer` is."""

    def __init__(
        self,
        arguments: Sequence[str],
        on_output: Callable[[str], None],
        on_log: Callable[[str], None],
        on_exit: Callable[[], None],
    ) -> None:
        self._on_exit: Callable[[], None] | None = on_exit
        self._process = process = qt.QProcess()
        environment = qt.QProcessEnvironment.systemEnvironment()
        environment.insert(STOPS_WITH_STDIN, "1")
        environment.insert("PYTHONIOENCODING", "utf-8")
        process.setProcessEnvironment(environment)
        process.readyReadStandardOutput.connect(_by_line(process.readAllStandardOutput, on_output))
        process.readyReadStandardError.connect(_by_line(process.readAllStandardError, on_log))
        process.connect("finished(int,QProcess::ExitStatus)", lambda code, status: self._ended())
        process.errorOccurred.connect(lambda error: self._ended() if error == qt.QProcess.FailedToStart else None)
        process.start(python_slicer(), [BOOTSTRAP, *arguments])

    @property
    def process_id(self) -> int:
        return self._process.processId()

    def send(self, line: str) -> None:
        self._process.write(line + "\n")

    def ask_to_stop(self) -> None:
        self._process.closeWriteChannel()

    def stop(self) -> None:
        """Waits for it, and reports nothing more."""
        self._on_exit = None
        self._process.blockSignals(True)
        self.ask_to_stop()
        if self._process.state() != qt.QProcess.NotRunning and not self._process.waitForFinished(_GRACE_MS):
            self._process.kill()
            self._process.waitForFinished(_GRACE_MS)

    def _ended(self) -> None:
        on_exit, self._on_exit = self._on_exit, None
        # Later, so that whoever hears it may drop this process, whose signal is still being sent.
        if on_exit:
            qt.QTimer.singleShot(0, lambda: on_exit())


def _by_line(read: Callable[[], qt.QByteArray], on_line: Callable[[str], None]) -> Callable[[], None]:
    unfinished = b""

    def on_ready() -> None:
        nonlocal unfinished
        *lines, unfinished = (unfinished + read().data()).split(b"\n")
        for line in lines:
            on_line(line.decode(errors="replace").rstrip())

    return on_ready
