"""The sink on other shapes of input, each beside Weir's own speed on plain CUD node merges."""

import random
from collections.abc import Callable, Iterator
from dataclasses import replace

from bench import workloads
from bench.draining import by_loader, by_weir, filled
from bench.rig import Rig, Row, Target
from bench.workloads import Workload, cud_node, cud_relationship, person, unique

COUNT = 100_000
CUD = {"streams.sink.topic.cud": "TOPIC"}
Properties = dict[str, object]


def merges(count: int, keys: int, properties: Callable[[int], Properties], owner: int | None = None) -> Workload:
    rng, workload = random.Random(count), Workload("merges", CUD, [unique("Person", "id")])
    for seq in range(1, count + 1):
        key = rng.randrange(keys)
        workload.add(key if owner is None else owner, key, cud_node("merge", key, properties(seq)))
        workload.nodes[key] = seq
    return workload


def usual(seq: int) -> Properties:
    return dict(person(random.Random(seq), seq))


def composite_keys(count: int) -> Workload:
    constraint = "CREATE CONSTRAINT FOR (n:Berth) REQUIRE (n.port, n.slot) IS UNIQUE"
    rng, workload = random.Random(count), Workload("composite", CUD, [constraint])
    for seq in range(1, count + 1):
        port, slot = rng.randrange(count // 100 + 1), rng.randrange(150)
        ids = {"port": f"port of call {port}", "slot": slot}
        workload.add(
            port, port, {"type": "node", "op": "merge", "labels": ["Berth"], "ids": ids, "properties": usual(seq)}
        )
        workload.nodes[port, slot] = seq
    return workload


def dense_nodes(count: int) -> Workload:
    """Every relationship leaves one of ten nodes."""
    rng, people = random.Random(count), count // 3 + 11
    setup = [unique("Person", "id"), f"UNWIND range(0, {people - 1}) AS i CREATE (:Person {{id: i}})"]
    workload = Workload("dense", CUD, setup, nodes=dict.fromkeys(range(people), 0))
    for seq in range(1, count + 1):
        hub, other = rng.randrange(10), rng.randrange(10, people)
        workload.add(other, other, cud_relationship("merge", hub, other, {"seq": seq}))
        workload.relationships[hub, other] = seq
    return workload


def bad_records(count: int) -> Workload:
    """One in a thousand breaks the constraint, which only the database can tell."""
    workload = Workload("bad", CUD | {"streams.sink.errors.tolerance": "all"}, [unique("Person", "id")])
    for seq in range(1, count + 1):
        key = seq * 7919 % 1_000_003
        workload.add(key, key, cud_node("merge", key, usual(seq)))
        workload.nodes[key] = seq
        if seq % 1000 == 500:
            workload.add(key, key, cud_node("create", key, usual(0)))
    return workload


def with_capture(count: int) -> Workload:
    source = {"streams.source.enabled": "true", "streams.source.topic.nodes.changes-of-TOPIC": "*"}
    return replace(workloads.cud_node_merge(count), strategy=CUD | source)


def template_in_cypher(count: int) -> Workload:
    """The template of the sink's section, with a function that keeps it from the write plan."""
    text = workloads.TEMPLATE.replace("event.agent", "trim(event.agent)")
    return replace(workloads.cypher_template(count), strategy={"streams.sink.topic.cypher.TOPIC": text})


SHAPES: dict[str, Callable[[int], Workload]] = {
    "tiny records": lambda count: merges(count, 1 << 48, lambda seq: {"seq": seq}),
    "wide records, 100 properties": lambda count: merges(
        count // 10, 1 << 48, lambda seq: {f"p{i}": i * seq for i in range(99)} | {"seq": seq}
    ),
    "100 hot keys": lambda count: merges(count, 100, usual),
    "composite keys": composite_keys,
    "one partition": lambda count: merges(count, 2 * count, usual, owner=0),
    "relationships of dense nodes": dense_nodes,
    "one bad record in a thousand": bad_records,
    "with capture on": with_capture,
}


def rate(rig: Rig, workload: Workload) -> float:
    return float(by_weir(rig, filled(rig, workload), workload)["records_per_s"])


def no_index(rig: Rig) -> Row:
    """The loader's time grows with the square of the count, so its rate is taken on a tenth, which flatters it."""
    count = rig.sized(50_000)
    whole, tenth = (replace(workloads.cud_node_merge(size), setup=[]) for size in (count, count // 10 + 1))
    loader = by_loader(rig, filled(rig, tenth), tenth, 1)["records_per_s"]
    return Row(
        f"no index, {count:,} records",
        "records/s",
        rate(rig, whole),
        loader,
        Target(10),
        "against the loader on a tenth as many",
    )


def run(rig: Rig) -> Iterator[Row]:
    count = rig.sized(COUNT)
    for make in (workloads.cud_mixed, workloads.cud_node_merge, workloads.cud_mixed):
        rate(rig, make(count, -1))
    plain = rate(rig, workloads.cud_node_merge(count))
    for name, shape in SHAPES.items():
        if rig.wants(name):
            yield Row(name, "records/s", rate(rig, shape(count)), plain, Target(0.5) if shape is bad_records else None)
    if rig.wants("a template that runs as Cypher"):
        rate(rig, template_in_cypher(count))
        yield Row("a template that runs as Cypher", "records/s", rate(rig, template_in_cypher(count)), plain)
    if rig.wants("no index"):
        yield no_index(rig)
