"""Times the draining of a workload's topic, by Weir and by the loader."""

from collections.abc import Iterator, Mapping
from typing import Any

from bench import bolt_loader, workloads
from bench.rig import PATIENCE, Rig, configured, flows, settle, wait_for_count
from bench.workloads import Workload
from devtools.servers import Neo4j

Result = dict[str, Any]


def filled(rig: Rig, workload: Workload) -> str:
    topic = rig.new_name()
    workloads.fill(rig.kafka.address, topic, workload)
    return topic


def sink_settings(rig: Rig, topic: str, strategy: Mapping[str, str]) -> dict[str, str]:
    """No more than a sink needs, so all else is at its default."""
    named = {key.replace("TOPIC", topic): value.replace("TOPIC", topic) for key, value in strategy.items()}
    return named | {"streams.sink.enabled": "true", "kafka.group.id": rig.new_name()}


def _weir_drain(rig: Rig, topic: str, workload: Workload, settings: Mapping[str, str]) -> Iterator[None]:
    """The sink's start is timed too."""

    def done() -> int:
        return sum(row["records"] + row["errors"] for row in flows(rig.weir, "sink"))

    yield
    with configured(rig.weir, sink_settings(rig, topic, workload.strategy) | dict(settings)):
        wait_for_count(done, len(workload.records), workload.name)
        yield


def _measured(rig: Rig, server: Neo4j, workload: Workload, drain: Iterator[None]) -> Result:
    workloads.prepare(server.driver, workload)
    settle(server, rig.kafka)
    result: Result = workloads.measure(drain, len(workload.records), {"neo4j": server.pid})
    workloads.check(server.driver, workload)
    return result


def by_weir(rig: Rig, topic: str, workload: Workload, settings: Mapping[str, str] | None = None) -> Result:
    return _measured(rig, rig.weir, workload, _weir_drain(rig, topic, workload, settings or {}))


def by_loader(rig: Rig, topic: str, workload: Workload, writers: int, seconds: float = PATIENCE) -> Result:
    drain = bolt_loader.drain(rig.kafka.address, rig.plain.bolt, topic, workload, writers, seconds)
    return _measured(rig, rig.plain, workload, drain)
