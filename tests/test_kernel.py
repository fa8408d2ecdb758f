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
