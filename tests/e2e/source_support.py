"""What the tests of the source share."""

import os

import pytest

from devtools.releases import LINES
from graphs import configured
from support import read_topic, status, unique_name, wait_until

MISSPELT = "streams.source.topic.node.misspelt"


def on_line(name):
    """For a test that restarts servers, which is slow. WEIR_TEST_EVERY_LINE=1 runs it on the others too."""
    return pytest.mark.parametrize("line", list(LINES) if os.environ.get("WEIR_TEST_EVERY_LINE") else [name])


def set_settings(neo4j, settings):
    neo4j.run("CALL streams.configuration.set($settings, {save: false})", settings=settings)


def remove_settings(neo4j, *keys):
    neo4j.run("CALL streams.configuration.remove($keys, {save: false})", keys=list(keys))


def held(neo4j):
    """An unknown source key holds the source, so what is committed meanwhile is read late."""
    return configured(neo4j, {MISSPELT: "*"})


def unique_label():
    return unique_name("L").replace("-", "")


def drain(neo4j, seconds=120):
    neo4j.run("CALL streams.source.drain({timeout: $ms})", ms=seconds * 1000)


def sent(neo4j, kafka, topic, isolation="read_uncommitted"):
    """All that the topic holds once the source has nothing left to send."""
    drain(neo4j)
    return read_topic(kafka, topic, isolation)


def source(neo4j):
    return status(neo4j)["source"]


def await_source(neo4j, state, *words):
    """The source's row, once it has that state and its last error has those words."""
    rows = []

    def is_so():
        rows[:] = [source(neo4j)]
        return rows[0]["state"] == state and all(word in (rows[0]["lastError"] or "") for word in words)

    try:
        wait_until(is_so, 90)
    except TimeoutError:
        raise TimeoutError(f"the source is not {state} with {words}: {rows[0]}") from None
    return rows[0]


def record_id(record):
    return tuple(int(part) for part in record.headers["weir.id"].split(b"-"))


def sequence(record):
    return int(record.headers["weir.seq"])


def after(record):
    return record.json["payload"]["after"]["properties"]


def assert_dense_and_ordered(records):
    """No record is missing or repeated, and each partition is in the order of the stream."""
    in_stream_order = sorted(records, key=record_id)
    assert [sequence(record) for record in in_stream_order] == list(range(1, len(records) + 1))
    assert len({record_id(record) for record in records}) == len(records)
    assert records == sorted(in_stream_order, key=lambda record: record.partition)


RANDOM_WRITES = [
    "MERGE (n:$L {k: $a}) SET n.v = $b",
    "MERGE (a:$L {k: $a}) MERGE (b:$L {k: $b}) CREATE (a)-[:$L {w: $a}]->(b)",
    "MATCH (a:$L {k: $a}), (b:$L {k: $b}) CREATE (a)-[:$L]->(b)",
    "MATCH (n:$L {k: $a}) WHERE NOT EXISTS { (:$L {k: $b}) } SET n.k = $b",
    "MATCH (n:$L {k: $a}) SET n:Marked REMOVE n.v",
    "MATCH (n:$L {k: $a}) REMOVE n:Marked",
    "MATCH (:$L {k: $a})-[r]->() SET r.w = $b",
    "MATCH (:$L {k: $a})-[r]->() WITH r LIMIT 1 DELETE r",
    "MATCH (n:$L {k: $a}) DETACH DELETE n",
]


class Feed:
    """A topic and a label of their own. In rules and queries, $L stands for the label."""

    def __init__(self, neo4j, kafka, cleanup):
        self.neo4j, self.kafka, self.cleanup = neo4j, kafka, cleanup
        self.topic, self.label = unique_name(), unique_label()

    def route(self, nodes="$L", relationships=None, more=None, lasting=None):
        rules = {"nodes": nodes, "relationships": relationships}
        settings = {
            f"streams.source.topic.{kind}.{self.topic}": self.fill(rule) for kind, rule in rules.items() if rule
        }
        (lasting or self.cleanup).enter_context(configured(self.neo4j, settings | (more or {})))

    def fill(self, text):
        return text.replace("$L", self.label)

    def run(self, *queries, **parameters):
        return [self.neo4j.run(self.fill(query), **parameters) for query in queries][-1]

    def constrain(self, key):
        self.run(f"CREATE CONSTRAINT $L_{key} FOR (n:$L) REQUIRE n.{key} IS UNIQUE")
        self.cleanup.callback(self.run, f"DROP CONSTRAINT $L_{key} IF EXISTS")

    def records(self):
        return sent(self.neo4j, self.kafka, self.topic)

    def payloads(self):
        return [record.json["payload"] for record in self.records()]

    def write_at_random(self, chance, transactions, keys=12):
        with self.neo4j.driver.session() as session:
            for _ in range(transactions):
                with session.begin_transaction() as transaction:
                    for query in chance.choices(RANDOM_WRITES, k=chance.randint(1, 5)):
                        transaction.run(self.fill(query), a=chance.randrange(keys), b=chance.randrange(keys))
                    if chance.random() < 0.1:
                        transaction.rollback()
