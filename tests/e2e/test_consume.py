"""streams.consume, beyond what the conformance scenarios cover."""

import pytest
from neo4j.exceptions import ClientError

from graphs import configured
from support import Record, create_topic, produce, unique_name

DATA = "CALL streams.consume($topic, $options) YIELD event RETURN event.data AS data"


@pytest.fixture
def topic(kafka):
    return create_topic(kafka, unique_name())


def consume(neo4j, topic, then="", **options):
    return [row["data"] for row in neo4j.run(f"{DATA} {then}", topic=topic, options=options)]


def test_a_row_has_the_whole_record(neo4j, kafka, topic):
    produce(kafka, topic, [Record(None, "tombstone"), Record({"a": 1}, b"dock-4", {"h": "é"}, timestamp=1234)])
    rows = neo4j.run("CALL streams.consume($topic)", topic=topic)
    event = {"data": {"a": 1}, "key": "dock-4", "headers": {"h": "é"}, "partition": 0, "offset": 1, "timestamp": 1234}
    assert rows == [{"event": event}]


def test_the_default_gives_all_that_is_there_once(neo4j, kafka):
    topic = create_topic(kafka, unique_name(), 3)
    produce(kafka, topic, (Record(n, partition=n % 3) for n in range(20_000)))
    assert sorted(consume(neo4j, topic)) == list(range(20_000))
    assert consume(neo4j, topic, timeout=0) == []


def test_only_what_a_successful_query_was_handed_is_committed(neo4j, kafka, topic):
    produce(kafka, topic, range(3000))
    with pytest.raises(ClientError, match="zero"):
        neo4j.run("CALL streams.consume($topic) YIELD event RETURN 1 / (event.data - 2500)", topic=topic)
    with neo4j.driver.session() as session, session.begin_transaction() as transaction:
        assert transaction.run(f"{DATA} LIMIT 2", topic=topic, options={}).value() == [0, 1]
        assert transaction.run(f"{DATA} LIMIT 1", topic=topic, options={}).value() == [2]
        transaction.rollback()
    assert consume(neo4j, topic, "LIMIT 2", commit=False) == [0, 1]
    assert consume(neo4j, topic, "LIMIT 1500") == list(range(1500))
    assert consume(neo4j, topic) == list(range(1500, 3000))


def test_rows_come_before_the_time_is_up(neo4j, kafka, topic):
    produce(kafka, topic, [1])
    assert consume(neo4j, topic, "LIMIT 1", timeout=2**31 - 1) == [1]


def test_a_bad_record_is_named_and_can_be_passed(neo4j, kafka, topic):
    produce(kafka, topic, [1, b"{broken", 3])
    with pytest.raises(ClientError, match=r"partition 0, offset 1: .*not valid JSON.*offset: 2"):
        consume(neo4j, topic)
    assert consume(neo4j, topic, partitions=[{"partition": 0, "offset": 2}]) == [3]


def test_the_group_of_the_sink_is_never_moved(neo4j, kafka, topic):
    produce(kafka, topic, [1])
    group = unique_name("group")
    sink = {"streams.sink.enabled": "true", f"streams.sink.topic.cypher.{topic}": "RETURN 1", "kafka.group.id": group}
    with configured(neo4j, sink):
        assert consume(neo4j, topic) == [1]
        with pytest.raises(ClientError, match="the sink's consumer group"):
            consume(neo4j, topic, groupId=group)


@pytest.mark.parametrize(
    ("option", "value", "cause"),
    [
        ("timout", 5, 'no option "timout"'),
        ("from", "middle", "earliest, latest or none"),
        ("partitions", [{"partition": 0}], "a partition and an offset"),
        ("partitions", [{"partition": 9, "offset": 0}], "no partition 9"),
        ("kafka.plugin.library.paths", "libc.so.6", "load code"),
        ("kafka.ssl.ca.location", "ca.pem", "cannot be overridden"),
        ("kafka.security.protocol", "plaintext", "cannot be overridden"),
    ],
)
def test_bad_options_are_refused_by_name(neo4j, kafka, option, value, cause):
    with pytest.raises(ClientError, match=cause):
        consume(neo4j, create_topic(kafka, unique_name()), **{option: value})
