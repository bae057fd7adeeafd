"""Running other programs, and reporting their failure."""

import os
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from devtools.project import ROOT

Command = Sequence[str | Path]
CORES = len(os.sched_getaffinity(0))


class Failure(Exception):
    """A fault that the message explains, so it is shown without a traceback."""


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def run(command: Command, cwd: Path = ROOT, env: Mapping[str, str] | None = None) -> None:
    """Lets the program write to the terminal. `env` adds to the environment."""
    status = subprocess.run(command, cwd=cwd, env={**os.environ, **(env or {})}, check=False).returncode
    if status != 0:
        raise Failure(f"{Path(command[0]).name} failed with status {status}")


def output_of(command: Command, cwd: Path = ROOT, env: Mapping[str, str] | None = None) -> str:
    """Runs the program quietly: what it wrote is returned, or becomes part of the failure."""
    result = subprocess.run(
        command,
        cwd=cwd,
        env={**os.environ, **(env or {})},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )
    if result.returncode != 0:
        shown = shlex.join([Path(command[0]).name, *map(str, command[1:])])
        raise Failure(f"{result.stdout}failed with status {result.returncode}: {shown[:120]}")
    return result.stdout
