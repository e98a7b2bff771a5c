"""A pytest plugin that keeps each of several test processes to one thread, or their idle threads would spin."""

import os

if os.environ.get("PYTEST_XDIST_WORKER"):
    os.environ.setdefault("OMP_NUM_THREADS", "1")
