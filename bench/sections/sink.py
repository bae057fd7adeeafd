"""The sink, beside a loader that is tuned for each workload, at its best of one or two writers."""

import subprocess
import sys
from collections.abc import Iterator

from bench import bolt_loader, workloads
from bench.draining import by_loader, by_weir, filled, sink_settings
from bench.rig import Rig, Row, Target, configured, settle
from devtools.servers import Neo4j

WARM_UP = 60_000
TARGETS = {name: 1.25 if name == "cypher-template" else 2 for name in workloads.WORKLOADS}


def compare(rig: Rig, name: str, workload: workloads.Workload, target: float) -> Row:
    topic = filled(rig, workload)
    weir = by_weir(rig, topic, workload)
    loaders = {writers: by_loader(rig, topic, workload, writers) for writers in (1, 2)}
    writers, loader = max(loaders.items(), key=lambda each: each[1]["records_per_s"])
    cpu = " against ".join(f"{10 * each['neo4j_cpu_s_per_100k']:.0f}" for each in (weir, loader))
    note = f"loader's writers: {writers}; Neo4j's CPU, µs a record: {cpu}"
    return Row(name, "records/s", weir["records_per_s"], loader["records_per_s"], Target(target), note)


def warm_up(rig: Rig, workload: workloads.Workload) -> None:
    topic = filled(rig, workload)
    by_weir(rig, topic, workload)
    by_loader(rig, topic, workload, 1)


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
    for number, (name, make) in enumerate(workloads.WORKLOADS.items(), 1):
        if rig.wants(name):
            warm_up(rig, make(rig.sized(WARM_UP), -number))
            yield compare(rig, name, make(rig.sized(workloads.COUNT), number + 100 * rig.seed), TARGETS[name])
    if rig.wants("latency"):
        yield from latency(rig)
