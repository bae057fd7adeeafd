"""Procedures, snapshots and start-up. Each is timed on a large input, beside its own speed on a tenth of that."""

from collections.abc import Callable, Iterator
from functools import partial

from bench.rig import Rig, Row, configured, expect, seconds_of, wait_for_count
from bench.sections.capture import drain, load
from bench.topics import length_of
from devtools.topics import create_topic, produce

ALBUM = (
    "{title: 'album ' + i, year: 1990, label: {name: 'x'}, tracks: [n IN range(1, 8) | {no: n, title: 'track ' + n}]}"
)


def published(rig: Rig, count: int, publish: Callable[[str], object]) -> float:
    topic = create_topic(rig.kafka, rig.new_name())
    seconds = seconds_of(partial(publish, topic)) + seconds_of(partial(drain, rig))
    expect(length_of(rig, topic) == count, "the topic lacks messages")
    return seconds


def publish_singly(rig: Rig, count: int) -> float:
    def publish(topic: str) -> None:
        with rig.weir.driver.session(database="neo4j") as session:
            for i in range(count):
                session.run("CALL streams.publish($topic, {n: $i})", topic=topic, i=i).consume()

    return published(rig, count, publish)


def publish_at_once(rig: Rig, count: int) -> float:
    query = "UNWIND range(1, $count) AS i CALL streams.publish($topic, {n: i}) RETURN count(*)"
    return published(rig, count, lambda topic: rig.weir.run(query, count=count, topic=topic))


def counting(rig: Rig, query: str, count: int, **parameters: object) -> float:
    return seconds_of(
        lambda: expect(rig.weir.run(query, count=count, **parameters) == [{"n": count}], f"{query} missed rows")
    )


def consume(rig: Rig, count: int) -> float:
    topic = create_topic(rig.kafka, rig.new_name())
    produce(rig.kafka, topic, (b'{"n":%d,"text":"a record"}' % i for i in range(count)))
    return counting(rig, "CALL streams.consume($topic) YIELD event RETURN count(event.data.n) AS n", count, topic=topic)


def snapshot(rig: Rig, count: int) -> float:
    load(rig.weir, count)
    topic = create_topic(rig.kafka, rig.new_name())
    with configured(rig.weir, {"streams.source.enabled": "true", f"streams.source.topic.nodes.{topic}": "*"}):
        seconds = seconds_of(partial(rig.weir.run, "CALL streams.source.snapshot()"))
        return seconds + seconds_of(lambda: wait_for_count(lambda: length_of(rig, topic), count, "the snapshot"))


def load_documents(rig: Rig, count: int) -> float:
    call = f"CALL streams.document.load({ALBUM}, {{key: i}}) YIELD node SET node:Root"
    return counting(rig, f"UNWIND range(1, $count) AS i {call} RETURN count(*) AS n", count)


def get_documents(rig: Rig, count: int) -> float:
    load_documents(rig, count)
    query = "MATCH (r:Root) CALL streams.document.get(r) YIELD document RETURN sum(size(document.tracks)) / 8 AS n"
    return counting(rig, query, count)


MEASURES: dict[str, tuple[Callable[[Rig, int], float], int]] = {
    "streams.publish, one to a transaction": (publish_singly, 3_000),
    "streams.publish in an UNWIND": (publish_at_once, 1_000_000),
    "streams.consume": (consume, 500_000),
    "a snapshot of nodes": (snapshot, 300_000),
    "streams.document.load, 10 nodes each": (load_documents, 5_000),
    "streams.document.get, 10 nodes each": (get_documents, 5_000),
}


def start_up(rig: Rig) -> Row:
    times = []
    for server in (rig.weir, rig.plain):
        server.stop()
        times.append(seconds_of(server.start))
    return Row("starting Neo4j", "s", times[0], times[1], note="against Neo4j without Weir")


def run(rig: Rig) -> Iterator[Row]:
    def rate(measure: Callable[[Rig, int], float], count: int) -> float:
        rig.weir.run("MATCH (n) CALL (n) { DETACH DELETE n } IN TRANSACTIONS OF 10000 ROWS")
        return count / measure(rig, count)

    for name, (measure, size) in MEASURES.items():
        if rig.wants(name):
            _, small, large = (rate(measure, rig.sized(count)) for count in (size // 10, size // 10, size))
            yield Row(f"{name}: {rig.sized(size):,}", "a second", large, small)
    if rig.wants("starting Neo4j"):
        yield start_up(rig)
