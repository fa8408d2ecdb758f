"""Runs a command again and again on copies of a folder, making it fail at a later moment each time.

    python sabotage.py FOLDER COPIES ARGUMENT...

Each copy is named after its fault, and gains a file `stderr`. Forking spares every run the imports.
"""

import errno
import os
import resource
import shutil
import signal
import sys
from contextlib import chdir
from functools import partial
from itertools import count
from pathlib import Path

from drivelike.cli.main import main

folder, copies, *arguments = sys.argv[1:]


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def fill_disk():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def before_step(step, fault):
    steps = count()

    def watch(event, details):
        writes = event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
        changes = writes or event in ("os.rename", "os.remove", "os.mkdir")
        if changes and "_outputs" in str(details[0]) and next(steps) == step:
            Path("struck").touch()
            fault()

    sys.addaudithook(watch)


def within_a_write(step, reaction):
    signal.signal(signal.SIGXFSZ, reaction)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (300 * 3**step,) * 2)


def fails(name, prepare):
    copy = shutil.copytree(folder, Path(copies, name))
    if (child := os.fork()) == 0:
        os.chdir(copy)
        os.dup2(os.open("stderr", os.O_WRONLY | os.O_CREAT), 2)
        prepare()
        os._exit(main(arguments))
    return os.waitpid(child, 0)[1] != 0 or (copy / "struck").exists()


with chdir(shutil.copytree(folder, Path(copies, "unharmed"))):
    assert main(arguments) == 0

for name, prepare in {
    "killed": partial(before_step, fault=kill),
    "killed-writing": partial(within_a_write, reaction=signal.SIG_DFL),
    "full": partial(before_step, fault=fill_disk),
    "full-writing": partial(within_a_write, reaction=signal.SIG_IGN),
}.items():
    for step in count():
        if not fails(f"{name}-{step}", partial(prepare, step)):
            break
