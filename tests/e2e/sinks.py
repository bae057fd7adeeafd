"""What the tests of the sink share."""

from contextlib import closing

from confluent_kafka import Consumer, TopicPartition

from devtools.topics import client_settings
from support import status, unique_name, wait_until

COUNT = "MERGE (c:Count {topic: event.topic, k: event.k}) SET c.n = coalesce(c.n, 0) + 1, c.last = event.i"
TOLERANT = {"streams.sink.errors.tolerance": "all"}


class LiveSinks:
    """Sets sinks up on a running server, in a group of their own, and takes them and their data away again."""

    def __init__(self, neo4j):
        self.neo4j = neo4j
        self.group = unique_name("group")
        self._keys = set()

    def set(self, settings):
        settings = {"streams.sink.enabled": "true", "kafka.group.id": self.group} | settings
        self.neo4j.run("CALL streams.configuration.set($settings, {save: false})", settings=settings)
        self._keys |= set(settings)

    def close(self):
        if self._keys:
            self.neo4j.run("CALL streams.configuration.remove($keys, {save: false})", keys=list(self._keys))
        wipe(self.neo4j)


def wipe(neo4j):
    neo4j.run("MATCH (n) CALL (n) { DETACH DELETE n } IN TRANSACTIONS")
    for kind, rows in (("CONSTRAINT", "CONSTRAINTS YIELD name"), ("INDEX", "INDEXES WHERE type <> 'LOOKUP'")):
        for row in neo4j.run(f"SHOW {rows}"):
            neo4j.run(f"DROP {kind} `{row['name']}`")


def wait_for_sink(neo4j, name, condition=lambda row: True, **expected):
    """The sink's status row, once it has the expected values and meets the condition."""
    last = {}

    def arrived():
        last.update(status(neo4j).get(name, {}))
        return last and all(last[column] == value for column, value in expected.items()) and condition(last)

    try:
        wait_until(arrived, 300, step=0.05)
    except TimeoutError:
        raise TimeoutError(f"sink {name} did not come to {expected}: {last}") from None
    return last


def create(label, **properties):
    return {"type": "node", "op": "create", "labels": [label], "properties": properties}


def merge(label, ids, **properties):
    return {"type": "node", "op": "merge", "labels": [label], "ids": ids, "properties": properties}


def values(neo4j, label, name="i"):
    return [row["v"] for row in neo4j.run(f"MATCH (n:{label}) RETURN n.{name} AS v ORDER BY v")]


def consumer(kafka, group):
    return Consumer(client_settings(kafka) | {"group.id": group, "enable.auto.commit": False})


def committed(kafka, group, topic, partitions=1):
    with closing(consumer(kafka, group)) as client:
        return [each.offset for each in client.committed([TopicPartition(topic, n) for n in range(partitions)], 60)]
