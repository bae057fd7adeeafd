"""What the benchmark's sections share: servers that start when first used, and the rows that they report."""

import itertools
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import psutil

from devtools.commands import Failure
from devtools.servers import Kafka, Neo4j
from devtools.waiting import wait_until

HEAP = "2g"
# Neo4j's launcher asks for the same.
JVM_OPTIONS = [f"-Xms{HEAP}", "-XX:+UseG1GC", "-XX:+AlwaysPreTouch"]
NEO4J_SETTINGS = {"server.memory.pagecache.size": "1g", "db.tx_log.preallocate": True}
PATIENCE = 600


@dataclass(frozen=True)
class Target:
    """A bound on a row's ratio or, if it has no baseline, on its figure."""

    bound: float
    at_least: bool = True

    def __str__(self) -> str:
        return f"{'≥' if self.at_least else '≤'} {self.bound:g}"


@dataclass(frozen=True)
class Row:
    name: str
    unit: str
    weir: float
    baseline: float | None = None
    target: Target | None = None
    note: str = ""

    @property
    def ratio(self) -> float | None:
        return self.weir / self.baseline if self.baseline else None

    @property
    def is_met(self) -> bool:
        value = self.weir if self.ratio is None else self.ratio
        return not self.target or (value >= self.target.bound if self.target.at_least else value <= self.target.bound)


class Rig(ExitStack):
    """One section's. Its servers end with it."""

    def __init__(self, folder: Path, line: str, scale: float, seed: int, only: str) -> None:
        super().__init__()
        self.folder, self.line, self.seed = folder, line, seed
        self._scale, self._only = scale, re.compile(only)
        self._numbers = itertools.count()

    def sized(self, count: int) -> int:
        return max(round(count * self._scale), 1)

    def wants(self, name: str) -> bool:
        return bool(self._only.search(name))

    def new_name(self) -> str:
        return f"bench-{next(self._numbers)}"

    @cached_property
    def kafka(self) -> Kafka:
        server = Kafka(self.folder / "kafka", quick_start=False, heap="1g")
        self.callback(server.kill)
        return server.start()

    def new_neo4j(self, streams_conf: Mapping[str, str] | None, plugins: Sequence[Path] | None = None) -> Neo4j:
        """Not yet started."""
        folder = self.folder / self.new_name()
        server = Neo4j(self.line, folder, streams_conf, NEO4J_SETTINGS, plugins, jvm_options=JVM_OPTIONS, heap=HEAP)
        self.callback(server.kill)
        return server

    @cached_property
    def plain(self) -> Neo4j:
        """Without Weir."""
        return self.new_neo4j(None, plugins=[]).start()

    @cached_property
    def weir(self) -> Neo4j:
        """With Weir, which knows the broker and does nothing until it is `configured`."""
        settings = {"kafka.bootstrap.servers": self.kafka.address, "streams.source.enabled": "false"}
        return self.new_neo4j(settings).start()


@contextmanager
def configured(neo4j: Neo4j, settings: Mapping[str, str]) -> Iterator[None]:
    neo4j.run("CALL streams.configuration.set($settings, {save: false})", settings=dict(settings))
    try:
        yield
    finally:
        neo4j.run("CALL streams.configuration.remove($keys, {save: false})", keys=list(settings))


def flows(neo4j: Neo4j, kind: str) -> list[dict[str, Any]]:
    """The rows of the status for sources or for sinks, none of which may have failed."""
    rows = [row for row in neo4j.run("CALL streams.status()") if row["kind"] == kind]
    for row in rows:
        expect(row["state"] != "FAILED", f"{row['name']} failed: {row['lastError']}")
    return rows


def wait_for_count(count: Callable[[], int], total: int, what: str) -> None:
    """Asks seldom while the end is far, since asking takes CPU from what is measured."""
    began = time.monotonic()
    while (done := count()) < total:
        elapsed = time.monotonic() - began
        expect(elapsed < PATIENCE, f"{what} got to {done} of {total} in {PATIENCE} s")
        left = elapsed * (total - done) / done if done else elapsed
        time.sleep(min(max(left / 3, 0.02), 0.5))


def expect(condition: bool, complaint: str) -> None:
    if not condition:
        raise Failure(complaint)


def seconds_of(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def cpu_seconds(pid: int) -> float:
    return float(sum(psutil.Process(pid).cpu_times()[:2]))


def settle(*servers: Neo4j | Kafka) -> None:
    """Waits, up to a point, for the compilers and the collectors to finish with what came before."""
    deadline = time.monotonic() + 10

    def is_quiet() -> bool:
        before = sum(cpu_seconds(server.pid) for server in servers)
        time.sleep(0.2)
        return sum(cpu_seconds(server.pid) for server in servers) - before < 0.04 or time.monotonic() > deadline

    wait_until(is_quiet, step=0)
