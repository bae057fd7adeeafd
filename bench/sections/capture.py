"""Capture, beside the same Neo4j without Weir. Nodes have five properties."""

import json
import multiprocessing
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from statistics import median

from confluent_kafka import Producer
from neo4j import GraphDatabase

from bench.draining import sink_settings
from bench.rig import PATIENCE, Rig, Row, Target, configured, cpu_seconds, expect, seconds_of, settle
from bench.topics import bare_producer_seconds, consumer_of, length_of, messages_of
from devtools.servers import Neo4j
from devtools.topics import client_settings, create_topic

NODE = "(:Person {id: i, name: 'name ' + i, email: 'user' + i + '@example.org', age: i % 80, score: i / 7.0})"
CREATE = f"UNWIND range($first, $first + $count - 1) AS i CREATE {NODE}"
CREATE_ONE = f"WITH $i AS i CREATE {NODE}"
BULK = {
    "create": CREATE,
    "update": "MATCH (n:Person) SET n.age = n.age + 1",
    "delete": "MATCH (n:Person) DELETE n",
}
TRANSACTION = 10_000
CLIENTS = 4


def drain(rig: Rig) -> None:
    rig.weir.run("CALL streams.source.drain({timeout: $ms})", ms=1000 * PATIENCE)


@contextmanager
def capturing(rig: Rig, expected: int | None = None) -> Iterator[str]:
    """Gives a new topic that takes every change, and checks the number of its records in the end."""
    topic = create_topic(rig.kafka, rig.new_name())
    with configured(rig.weir, {"streams.source.enabled": "true", f"streams.source.topic.nodes.{topic}": "*"}):
        settle(rig.weir, rig.plain, rig.kafka)
        yield topic
        drain(rig)
    expect(expected in (None, length_of(rig, topic)), f"{topic} has {length_of(rig, topic)} records, not {expected}")
    for server in (rig.weir, rig.plain):
        server.run("MATCH (n) CALL (n) { DELETE n } IN TRANSACTIONS OF 10000 ROWS")


def bulk(rig: Rig) -> Iterator[Row]:
    count, warm_up, rounds = rig.sized(TRANSACTION), 20, 15
    times: dict[tuple[str, Neo4j], list[float]] = {}
    with capturing(rig, 3 * count * (warm_up + rounds)):
        for _ in range(warm_up + rounds):
            for server in (rig.weir, rig.plain):
                for name, query in BULK.items():
                    times.setdefault((name, server), []).append(
                        seconds_of(partial(server.run, query, first=0, count=count))
                    )
                    drain(rig)
    for name in BULK:
        weir, plain = (1000 * median(times[name, server][warm_up:]) for server in (rig.weir, rig.plain))
        yield Row(f"{name} {count:,} nodes in a transaction", "ms", weir, plain, Target(1.5, at_least=False))


def commit_for(bolt: str, seconds: float) -> int:
    with GraphDatabase.driver(bolt, telemetry_disabled=True) as driver, driver.session(database="neo4j") as session:
        count, end = 0, time.monotonic() + seconds
        while time.monotonic() < end:
            session.run(CREATE_ONE, i=count).consume()
            count += 1
    return count


def small_transactions(rig: Rig) -> Iterator[Row]:
    seconds, warm_up = 2, 4
    counts: dict[Neo4j, list[int]] = {rig.weir: [], rig.plain: []}
    with ProcessPoolExecutor(CLIENTS, multiprocessing.get_context("spawn")) as pool, capturing(rig) as topic:
        for _ in range(warm_up + 3):
            for server, found in counts.items():
                found.append(sum(pool.map(commit_for, [server.bolt] * CLIENTS, [seconds] * CLIENTS)))
                drain(rig)
    expect(length_of(rig, topic) == sum(counts[rig.weir]), "the topic does not have one record for each commit")
    weir, plain = (median(found[warm_up:]) / seconds for found in counts.values())
    yield Row("one-node transactions, four clients", "transactions/s", weir, plain, Target(0.87))


def load(server: Neo4j, count: int) -> None:
    for first in range(0, count, TRANSACTION):
        server.run(CREATE, first=first, count=min(TRANSACTION, count - first))


def large_load(rig: Rig) -> Iterator[Row]:
    count = rig.sized(500_000)
    with capturing(rig, count) as topic:
        plain = seconds_of(partial(load, rig.plain, count))
        settle(rig.plain)
        weir = seconds_of(partial(load, rig.weir, count)) + seconds_of(partial(drain, rig))
    ids = {json.loads(each.value() or b"")["payload"]["after"]["properties"]["id"] for each in messages_of(rig, topic)}
    expect(ids == set(range(count)), "the events are not those of the load")
    yield Row(
        f"a load of {count:,} nodes, until it is in the topic", "nodes/s", count / weir, count / plain, Target(0.72)
    )


def backlog(rig: Rig) -> Iterator[Row]:
    count = rig.sized(500_000)
    with capturing(rig, count) as topic:
        rig.weir.run("CALL streams.source.pause()")
        load(rig.weir, count)
        settle(rig.weir)
        weir = seconds_of(partial(rig.weir.run, "CALL streams.source.resume()")) + seconds_of(partial(drain, rig))
    settle(rig.weir, rig.kafka)
    bare = bare_producer_seconds(rig, topic)
    yield Row(
        "draining a backlog", "records/s", count / weir, count / bare, Target(0.5), "against a bare librdkafka producer"
    )


def median_delay(rig: Rig, act: Callable[[int], object], topic: str | None) -> float:
    """In ms, at 100 a second: until the action returns or, given a topic, until its record arrives there."""
    warm_up, count = 200, 200 + rig.sized(400)
    starts, ends = [], []

    def arrivals(topic: str) -> list[float]:
        with closing(consumer_of(rig, topic)) as consumer:
            return [time.perf_counter() for _ in range(count) if consumer.poll(PATIENCE)]

    with ThreadPoolExecutor(1) as pool:
        arrived = pool.submit(arrivals, topic) if topic else None
        began = time.perf_counter()
        for i in range(count):
            time.sleep(max(began + i / 100 - time.perf_counter(), 0))
            starts.append(time.perf_counter())
            act(i)
            ends.append(time.perf_counter())
    delays = [end - start for start, end in zip(starts, arrived.result() if arrived else ends, strict=True)]
    return 1000 * median(delays[warm_up:])


def latency(rig: Rig) -> Iterator[Row]:
    def commits(server: Neo4j, topic: str | None) -> float:
        with server.driver.session(database="neo4j") as session:
            return median_delay(rig, lambda i: session.run(CREATE_ONE, i=i).consume(), topic)

    with capturing(rig) as topic:
        weir, commit = commits(rig.weir, topic), commits(rig.plain, None)
    event = next(messages_of(rig, topic)).value()
    producer = Producer(client_settings(rig.kafka) | {"linger.ms": 0})
    copy = create_topic(rig.kafka, rig.new_name())
    relay = median_delay(rig, lambda _: producer.produce(copy, event), copy)
    producer.flush(PATIENCE)
    bare = commit + relay
    note = f"within 1 ms of a bare commit ({commit:.2f}) and a bare produce and consume ({relay:.2f})"
    yield Row(
        "commit to consumer at 100/s, median", "ms", weir, bare, Target(round(1 + 1 / bare, 2), at_least=False), note
    )


def idle(rig: Rig) -> Iterator[Row]:
    seconds = rig.sized(15)
    sink = sink_settings(rig, create_topic(rig.kafka, rig.new_name(), 4), {"streams.sink.topic.cud": "TOPIC"})
    with capturing(rig, 1), configured(rig.weir, sink):
        rig.weir.run(CREATE_ONE, i=0)
        drain(rig)
        time.sleep(3)
        settle(rig.weir, rig.plain)
        before = [cpu_seconds(server.pid) for server in (rig.weir, rig.plain)]
        time.sleep(seconds)
        weir, plain = (
            100 * (cpu_seconds(server.pid) - then) / seconds
            for server, then in zip((rig.weir, rig.plain), before, strict=True)
        )
    yield Row(
        "idle, with a source and a sink",
        "% of a core",
        weir,
        None,
        Target(1, at_least=False),
        f"all of Neo4j's process; {plain:.2f} without Weir",
    )


def run(rig: Rig) -> Iterator[Row]:
    for measure in (bulk, large_load, backlog, small_transactions, latency, idle):
        if rig.wants(measure.__name__):
            yield from measure(rig)
