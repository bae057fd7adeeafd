"""A server that is one Java process, whose life is tied to this program's."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from devtools import toolchain
from devtools.commands import Failure
from devtools.waiting import wait_until

START_TIMEOUT = 180
STOP_TIMEOUT = 120
QUICK_START = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")

# Linux sends the parent-death signal when the thread that started a process ends, so one lasting thread starts all.
_launcher = ThreadPoolExecutor(1, "launcher")


def java(release: int) -> Path:
    return toolchain.java_home(release) / "bin" / "java"


class JavaServer:
    def __init__(self, folder: Path) -> None:
        self.home = Path(folder).resolve()
        self.home.mkdir(parents=True, exist_ok=True)
        self._console = self.home / "console.log"
        self._console.touch()
        self._process: subprocess.Popen[bytes] | None = None

    @property
    def pid(self) -> int:
        if self._process is None:
            raise Failure(f"the server in {self.home} has not been started")
        return self._process.pid

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def console(self) -> str:
        """What the process has written, over all its runs."""
        return self._console.read_text(errors="replace")

    def crash_reports(self) -> list[Path]:
        return sorted(self.home.glob("hs_err_pid*.log"))

    def stop(self) -> float:
        """Sends SIGTERM, and returns the seconds that the server took to end."""
        began = time.monotonic()
        self._signal(signal.SIGTERM)
        self.resume()
        try:
            if self._process:
                self._process.wait(STOP_TIMEOUT)
        except subprocess.TimeoutExpired:
            self.kill()
            raise Failure(f"the server in {self.home} did not stop within {STOP_TIMEOUT} s") from None
        return time.monotonic() - began

    def kill(self) -> None:
        self._signal(signal.SIGKILL)
        if self._process:
            self._process.wait()

    def pause(self) -> None:
        """Freezes the process: its connections stay open and nothing is answered."""
        self._signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)

    def resume(self) -> None:
        self._signal(signal.SIGCONT)

    def _signal(self, number: signal.Signals) -> None:
        if self._process:
            self._process.send_signal(number)

    def _launch(self, command: Sequence[str | Path], env: Mapping[str, str], ready: Callable[[], bool]) -> None:
        if self.running:
            raise Failure(f"the server in {self.home} is already running")

        def spawn() -> subprocess.Popen[bytes]:
            with self._console.open("ab") as console:
                return subprocess.Popen(
                    ["setpriv", "--pdeathsig", "KILL", *command],
                    cwd=self.home,
                    env={**os.environ, **env},
                    stdin=subprocess.DEVNULL,
                    stdout=console,
                    stderr=console,
                    start_new_session=True,  # Ctrl-C is for us, and we stop the servers in order
                )

        self._process = _launcher.submit(spawn).result()
        try:
            wait_until(lambda: not self.running or ready(), START_TIMEOUT)
        except TimeoutError:
            self.kill()
        if not self.running:
            raise Failure(f"{self.console()[-6000:]}\nThe server in {self.home} did not start.")
