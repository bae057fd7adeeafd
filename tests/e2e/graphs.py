"""Whole graphs as values that can be compared, and running a sink over all of a topic."""

from collections import Counter
from contextlib import closing, contextmanager

from confluent_kafka import Consumer, TopicPartition

from devtools.topics import client_settings
from support import status, unique_name, wait_until


def wipe(neo4j):
    """Leaves no data, no constraint and no index but Neo4j's own."""
    neo4j.run("MATCH (n) DETACH DELETE n")
    for row in neo4j.run("SHOW CONSTRAINTS YIELD name"):
        neo4j.run(f"DROP CONSTRAINT `{row['name']}`")
    for row in neo4j.run("SHOW INDEXES YIELD name, type WHERE type <> 'LOOKUP' RETURN name"):
        neo4j.run(f"DROP INDEX `{row['name']}`")


def snapshot(neo4j, hidden=()):
    """How often each node and relationship occurs. As text, 1 differs from 1.0 and NaN equals NaN."""

    def text(names, properties):
        shown = {name: value for name, value in sorted(properties.items()) if name not in hidden}
        return f"{':'.join(sorted(set(names) - set(hidden)))} {shown!r}"

    with neo4j.driver.session() as session:
        nodes = {node.element_id: text(node.labels, node) for node in session.run("MATCH (n) RETURN n").value()}
        links = session.run("MATCH (a)-[r]->(b) RETURN elementId(a), r, elementId(b)").values()
    return Counter(f"({node})" for node in nodes.values()) + Counter(
        f"({nodes[start]})-[{text([link.type], link)}]->({nodes[end]})" for start, link, end in links
    )


@contextmanager
def configured(neo4j, settings):
    neo4j.run("CALL streams.configuration.set($settings, {save: false})", settings=settings)
    try:
        yield
    finally:
        neo4j.run("CALL streams.configuration.remove($keys, {save: false})", keys=list(settings))


@contextmanager
def drained(neo4j, kafka, topic, settings):
    """Runs the sink that the settings describe, and enters the block once it has taken all of the topic."""
    group = unique_name("group")
    with (
        closing(Consumer(client_settings(kafka) | {"group.id": group})) as observer,
        configured(
            neo4j,
            {"streams.sink.enabled": "true", "kafka.group.id": group, "kafka.auto.commit.interval.ms": "50"} | settings,
        ),
    ):
        partitions = [TopicPartition(topic, n) for n in observer.list_topics(topic, 60).topics[topic].partitions]
        total = sum(observer.get_watermark_offsets(partition, 60)[1] for partition in partitions)

        def is_done():
            assert not [row for row in status(neo4j).values() if row["kind"] == "sink" and row["state"] == "FAILED"]
            return sum(max(each.offset, 0) for each in observer.committed(partitions, 60)) >= total

        wait_until(is_done, 120, f"the sink to take all of {topic}")
        yield


def drain(neo4j, kafka, topic, settings):
    with drained(neo4j, kafka, topic, settings):
        pass
