"""The running application's one `ModuleLogic`, which the panel and scripts share so that they never disagree."""

from collections.abc import Callable
from functools import cache

import qt
import slicer

from pet_alzheimer.runtime.errors import Refusal

from .child import Child
from .module_logic import ModuleLogic
from .scene.stored_result import StoredResult
from .worker_client import WorkerClient


@cache
def shared_logic() -> ModuleLogic:
    slicer.app.connect("aboutToQuit()", close_shared_logic)
    return ModuleLogic(slicer.mrmlScene, slicer.app.applicationLogic(), WorkerClient(Child))


def close_shared_logic() -> None:
    if shared_logic.cache_info().currsize:
        slicer.app.disconnect("aboutToQuit()", close_shared_logic)
        shared_logic().close()
        shared_logic().worker.close()
        shared_logic.cache_clear()


def awaited(start: Callable[[ModuleLogic], None]) -> StoredResult:
    """Starts a job and waits for its result. The application keeps drawing, and takes no clicks or keys."""
    logic = shared_logic()
    start(logic)
    while logic.progress:
        slicer.app.processEvents(qt.QEventLoop.WaitForMoreEvents | qt.QEventLoop.ExcludeUserInputEvents)
    if logic.problem or not logic.current_result:
        raise Refusal(logic.problem or "The scan was changed while it was being classified.")
    return logic.current_result
