import os
import subprocess
import sys

SHORT_RUN = """
import os, sys
os.environ["DRIVELIKE_COMMAND"] = "1"
import drivelike.kernel
import numba
import numpy as np
print(numba.njit(lambda values: values.argmax())(np.arange(3.0)), "scipy.linalg" in sys.modules)
from scipy.linalg import det
print(numba.njit(lambda values: values @ values)(np.arange(3.0)), det(np.eye(2)))
"""


def test_a_short_run_spares_numba_the_import_of_scipy_which_still_works_later():
    run = subprocess.run([sys.executable, "-c", SHORT_RUN], capture_output=True, text=True, check=True)
    assert run.stdout.split() == ["2", "False", "5.0", "1.0"]


TWO_KERNELS = """
import logging, sys
from multiprocessing import get_context
from drivelike.kernel import kernel

def one(): return 1
def two(): return 2
one.__module__ = two.__module__ = "drivelike.example"
sys.modules["drivelike.example"] = sys.modules[__name__]
one, two = kernel(one), kernel(two)
logging.basicConfig(stream=sys.stdout, format="%(message)s", level=logging.INFO)

def work():
    print(one() + two())

if __name__ == "__main__":
    if "worker" in sys.argv:
        get_context("spawn").Process(target=work).start()
    else:
        work()
"""


def printed(folder, *arguments):
    if not (script := folder / "kernels.py").exists():
        script.write_text(TWO_KERNELS)
    env = os.environ | {"DRIVELIKE_COMMAND": "1", "NUMBA_CACHE_DIR": str(folder)}
    run = subprocess.run(
        [sys.executable, script, *arguments], capture_output=True, text=True, env=env, check=True
    )
    assert run.stderr == ""
    return [line.split()[0] for line in run.stdout.splitlines()]


def test_a_command_says_once_that_it_compiles_and_nothing_when_the_cache_serves(tmp_path):
    assert printed(tmp_path) == ["Compiling", "3"]
    assert printed(tmp_path) == ["3"]


def test_a_worker_compiles_in_silence(tmp_path):
    assert printed(tmp_path, "worker") == ["3"]
