"""The sink, beside a loader that is tuned for each workload, at its best of one or two writers."""

import gc
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress

import psutil

from bench import bolt_loader, workloads
from bench.draining import by_loader, by_weir, filled, sink_settings
from bench.rig import PATIENCE, Rig, Row, Target, configured, flows, settle
from devtools.servers import Neo4j
from devtools.waiting import wait_until

WARM_UP = 60_000


def compare(rig: Rig, topic: str, workload: workloads.Workload) -> Row:
    weir = by_weir(rig, topic, workload)
    writers, loader = 1, by_loader(rig, topic, workload, 1)
    with suppress(TimeoutError):
        two = by_loader(rig, topic, workload, 2, seconds=len(workload.records) / loader["records_per_s"])
        if two["records_per_s"] > loader["records_per_s"]:
            writers, loader = 2, two
    cpu = " against ".join(f"{10 * each['neo4j_cpu_s_per_100k']:.0f}" for each in (weir, loader))
    note = f"loader's writers: {writers}; Neo4j's CPU, µs a record: {cpu}"
    target = Target(1.25 if workload.name == "cypher-template" else 2)
    return Row(workload.name, "records/s", weir["records_per_s"], loader["records_per_s"], target, note)


def warm_up(rig: Rig, names: list[str]) -> None:
    """On two cores, compiling Neo4j's write path takes the JVM longer than a whole drain does."""
    for number, name in enumerate(names):
        workload = workloads.WORKLOADS[name](rig.sized(WARM_UP * (1 if number else 3)), -1 - number)
        topic = filled(rig, workload)
        by_weir(rig, topic, workload)
        by_loader(rig, topic, workload, 1)


def memory(rig: Rig) -> Row:
    """A transaction of ours holds the first keys, so the sink fills every queue that it has. The heap is touched at
    the start, so what grows is native. This needs a fresh server, whose allocator has nothing in reserve."""
    workload = workloads.cud_node_merge(rig.sized(workloads.COUNT))
    topic, process = filled(rig, workload), psutil.Process(rig.weir.pid)
    workloads.prepare(rig.weir.driver, workload)
    with rig.weir.driver.session(database="neo4j") as session, session.begin_transaction() as holder:
        holder.run("UNWIND $ids AS id CREATE (:Person {id: id})", ids=list(workload.nodes)[:100]).consume()
        settle(rig.weir)
        before = process.memory_info().rss
        with configured(rig.weir, sink_settings(rig, topic, workload.strategy)):
            wait_until(
                lambda: any("batchSeconds" in row["details"] for row in flows(rig.weir, "sink")), PATIENCE, step=1
            )
            grown = (process.memory_info().rss - before) / 2**20
        holder.rollback()
    return Row("native memory of a sink with full queues", "MiB", grown, None, Target(150, at_least=False))


def latency(rig: Rig) -> Iterator[Row]:
    workload = workloads.cud_node_merge(0)

    def empty_topic(server: Neo4j) -> str:
        workloads.prepare(server.driver, workload)
        settle(server, rig.kafka)
        return filled(rig, workload)

    def delays(server: Neo4j, topic: str) -> dict[str, float]:
        return dict(workloads.latency(rig.kafka.address, server.driver, topic, seconds=rig.sized(10)))

    topic = empty_topic(rig.weir)
    with configured(rig.weir, sink_settings(rig, topic, workload.strategy)):
        weir = delays(rig.weir, topic)
    topic = empty_topic(rig.plain)
    command = [sys.executable, "-m", bolt_loader.__name__, workload.name, rig.kafka.address, topic, rig.plain.bolt]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as child:
        try:
            assert child.stdin
            child.stdin.close()
            loader = delays(rig.plain, topic)
        finally:
            child.kill()
    for key, name in (("p50_ms", "median"), ("p99_ms", "99th percentile")):
        yield Row(f"latency at 100/s, {name}", "ms", weir[key], loader[key], Target(1, at_least=False))


def run(rig: Rig) -> Iterator[Row]:
    if rig.wants("native memory"):
        yield memory(rig)
    seeds = {name: 100 * rig.seed + number for number, name in enumerate(workloads.WORKLOADS, 1) if rig.wants(name)}
    chosen = [workloads.WORKLOADS[name](rig.sized(workloads.COUNT), seed) for name, seed in seeds.items()]
    topics = [filled(rig, workload) for workload in chosen]
    gc.freeze()
    warm_up(rig, list(seeds))
    for topic, workload in zip(topics, chosen, strict=True):
        yield compare(rig, topic, workload)
    if rig.wants("latency"):
        yield from latency(rig)
