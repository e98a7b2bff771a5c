import subprocess
import sys

import pytest

from support.outputs import started


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory is Linux's")
def test_a_damaged_copy_of_any_format_ends_in_a_result_or_a_refusal(tmp_path, long_run):
    run = started("support.damage", tmp_path, 0, 60 if long_run else 10, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    counts, log = run.communicate()
    assert run.returncode == 0, log[-2000:]
    assert min(map(int, counts.split())) > 30 and b"ller^" not in log
