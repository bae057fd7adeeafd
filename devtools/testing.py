"""./dev unit, ./dev e2e and ./dev test"""

import os
import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from pathlib import Path
from xml.etree import ElementTree

from devtools import autotools
from devtools.build import build
from devtools.commands import Failure, run, say
from devtools.lint import lint
from devtools.project import BUILD
from devtools.servers.ports import HALF
from devtools.toolchain import python_tool


@dataclass
class Tally:
    """Test cases. A step that fails with no failed case to show for it counts as one failure."""

    passed: int = 0
    failed: int = 0

    def step(self, title: str, action: Callable[[], object]) -> bool:
        say(f"== {title}")
        failed_before = self.failed
        try:
            action()
        except Failure as failure:
            say(str(failure))
            self.failed = max(self.failed, failed_before + 1)
        return self.failed == failed_before

    def count(self, outcomes: Sequence[bool]) -> None:
        self.passed += outcomes.count(True)
        self.failed += outcomes.count(False)

    def report(self) -> int:
        print(f"{self.passed} passed, {self.failed} failed", flush=True)
        return 1 if self.failed else 0


def unit(tally: Tally) -> None:
    """A case counts once, and passes only if it does so in every configuration."""
    runs: list[list[bool]] = []
    steps = Tally()
    for configuration in autotools.CONFIGURATIONS:
        steps.step(f"Unit tests ({configuration})", partial(_run_check, configuration, runs))
    outcomes = [all(verdicts) for verdicts in zip_longest(*runs, fillvalue=False)]
    tally.count(outcomes)
    if all(outcomes):
        tally.failed += steps.failed


def end_to_end(tally: Tally, pytest_arguments: Sequence[str] = ()) -> None:
    if tally.step("Build", build):
        tally.step("End-to-end tests", lambda: _run_pytest(tally, pytest_arguments))


def everything(tally: Tally) -> None:
    """The linters take the processor time that the tests leave while they wait."""
    linted = Tally()
    with ThreadPoolExecutor(initializer=os.nice, initargs=(19,)) as background:
        linting = background.submit(linted.step, "Lint, in the background", lint)
        unit(tally)
        tally.step("make distcheck", lambda: autotools.make("plain", "distcheck", quiet=True))
        end_to_end(tally)
    tally.failed += not linting.result()


def _run_check(configuration: str, runs: list[list[bool]]) -> None:
    folder = autotools.make(configuration, "unit-tests")
    log = folder / "unit-tests.tap"
    log.unlink(missing_ok=True)
    try:
        run([folder / "unit-tests"], cwd=folder, env={"CK_TAP_LOG_FILE_NAME": str(log)})
    finally:
        verdicts = re.findall(rb"^(ok|not ok) \d+", log.read_bytes() if log.exists() else b"", re.MULTILINE)
        runs.append([verdict == b"ok" for verdict in verdicts])


def _run_pytest(tally: Tally, arguments: Sequence[str]) -> None:
    """The whole suite runs as two halves side by side, since most of its time goes on waiting for servers."""
    halves = [""] if arguments else ["0", "1"]
    reports = [BUILD / f"e2e{half}.xml" for half in halves]

    def run_half(half: str, report: Path) -> None:
        report.unlink(missing_ok=True)
        run([python_tool("pytest"), f"--junit-xml={report}", *(arguments or ["-q"])], env={HALF: half})

    try:
        with ThreadPoolExecutor() as pool:
            list(pool.map(run_half, halves, reports))
    finally:
        cases = [case for report in reports if report.exists() for case in ElementTree.parse(report).iter("testcase")]
        remarks = [{child.tag for child in case} for case in cases]
        tally.count([not tags & {"failure", "error"} for tags in remarks if "skipped" not in tags])
