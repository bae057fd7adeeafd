"""The order in which a replica applies the records of Weir's source."""

from contextlib import closing

import pytest

from sinks import LiveSinks, values, wait_for_sink
from support import Record, create_topic, produce, unique_name, wait_until

BY_ID = "streams.sink.topic.cdc.sourceId"


@pytest.fixture
def sinks(neo4j):
    with closing(LiveSinks(neo4j)) as live:
        yield live


def change(sequence, partition, node="1", transaction=None, last=True):
    """Sets the node's property i to the sequence number."""
    transaction = transaction or sequence
    event = {
        "meta": {"username": "u", "operation": "created", "txId": transaction, "timestamp": 1},
        "payload": {"id": node, "type": "node", "after": {"labels": ["Copy"], "properties": {"i": sequence}}},
        "schema": {},
    }
    headers = {"weir.id": f"7-{transaction}-{sequence}", "weir.seq": str(sequence)}
    return Record(event, headers=headers | ({"weir.last": "1"} if last else {}), partition=partition)


def test_merges_partitions_drops_repeats_and_stops_at_a_gap(neo4j, kafka, sinks):
    topic = create_topic(kafka, unique_name(), 2)
    produce(kafka, topic, [change(2, 0), change(4, 0), change(1, 1), change(3, 1)])
    sinks.set({BY_ID: topic})
    wait_for_sink(neo4j, topic, records=4)
    assert values(neo4j, "Copy") == [4]

    neo4j.run("CALL streams.sink.restart()")
    produce(kafka, topic, [change(3, 1), change(5, 0, "2"), change(6, 1, "3", 6, last=False)])
    wait_for_sink(neo4j, topic, records=5, lag=1)
    assert values(neo4j, "Copy") == [4, 5]
    produce(kafka, topic, [change(7, 0, "4", 6), change(9, 0, "5"), change(10, 1, "5")])
    assert "records 8 to 8" in wait_for_sink(neo4j, topic, state="FAILED")["lastError"]
    assert values(neo4j, "Copy") == [4, 5, 6, 7]

    neo4j.run("CALL streams.sink.skip($name)", name=topic)
    wait_for_sink(neo4j, topic, records=9, lag=0, state="RUNNING")
    assert values(neo4j, "Copy") == [4, 5, 6, 7, 10]

    produce(kafka, topic, [change(11, 0, "6", last=False), change(13, 0, "7", 11), change(14, 1, "8")])
    assert "records 12 to 12" in wait_for_sink(neo4j, topic, state="FAILED", records=9)["lastError"]
    neo4j.run("CALL streams.sink.skip($name)", name=topic)
    wait_for_sink(neo4j, topic, records=12, lag=0, state="RUNNING")


def test_a_transaction_over_many_partitions_arrives_whole(neo4j, kafka, sinks):
    topic = create_topic(kafka, unique_name(), 5)
    sinks.set({f"streams.source.topic.nodes.{topic}": "Original"})
    for start in range(0, 1500, 500):
        neo4j.run("UNWIND range($start, $start + 499) AS i CREATE (:Original {i: i})", start=start)
    neo4j.run("CREATE INDEX FOR (n:SourceEvent) ON n.sourceId")
    sinks.set({BY_ID: topic, "streams.sink.batch.size": "7"})
    seen = set()

    def count():
        seen.add(status_records := wait_for_sink(neo4j, topic)["records"])
        return status_records == 1500

    wait_until(count, step=0)
    assert seen <= {0, 500, 1000, 1500}
    assert values(neo4j, "SourceEvent") == list(range(1500))
