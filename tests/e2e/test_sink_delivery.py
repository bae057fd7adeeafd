"""Where a sink starts, and what it does about bad records, outages and orders."""

import time
from contextlib import closing

import pytest
from confluent_kafka import Producer, TopicPartition
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewPartitions
from neo4j.exceptions import Neo4jError

from devtools.topics import client_settings
from sinks import TOLERANT, LiveSinks, committed, consumer, create, merge, values, wait_for_sink
from support import Record, create_topic, produce, read_topic, status, unique_name, wait_until

CUD = "streams.sink.topic.cud"
CYPHER = "streams.sink.topic.cypher."
QUEUE = "streams.sink.errors.deadletterqueue.topic.name"


@pytest.fixture
def sinks(neo4j):
    with closing(LiveSinks(neo4j)) as live:
        yield live


@pytest.fixture
def topic(kafka):
    return create_topic(kafka, unique_name())


def items(numbers):
    return [create("Item", i=i) for i in numbers]


def test_takes_over_a_group_once_its_member_has_left(one_line, neo4j, kafka, sinks, topic):
    produce(kafka, topic, items(range(5)))
    with closing(consumer(kafka, sinks.group)) as member:
        member.subscribe([topic])
        wait_until(lambda: member.poll(0.05) or member.assignment())
        sinks.set({CUD: topic})
        assert "another member of group" in wait_for_sink(neo4j, topic, state="RETRYING")["lastError"]
        member.commit(offsets=[TopicPartition(topic, 0, 3)], asynchronous=False)
    wait_until(lambda: committed(kafka, sinks.group, topic) == [5])
    assert values(neo4j, "Item") == [3, 4]


def test_members_that_come_and_go_change_nothing(one_line, neo4j, kafka, sinks, topic):
    sinks.set({CUD: topic})
    for i in range(3):
        produce(kafka, topic, items([2 * i]))
        wait_for_sink(neo4j, topic, records=2 * i + 1)
        with closing(consumer(kafka, sinks.group)) as member:
            member.subscribe([topic])
            wait_until(lambda: member.poll(0.05) or member.assignment())
            member.commit(offsets=[TopicPartition(topic, 0, 0)], asynchronous=False)
            produce(kafka, topic, items([2 * i + 1]))
            neo4j.run("CALL streams.sink.restart()")
            wait_for_sink(neo4j, topic, records=2 * i + 2)
    wait_until(lambda: committed(kafka, sinks.group, topic) == [6])
    assert values(neo4j, "Item") == list(range(6))


def test_a_batch_that_outlasts_the_poll_interval_counts_once(neo4j, kafka, sinks, topic):
    neo4j.run("CREATE (:Total {n: 0})")
    produce(kafka, topic, [{}] * 10)
    with neo4j.driver.session() as session, session.begin_transaction() as blocker:
        blocker.run("MATCH (t:Total) SET t.n = 100").consume()
        sinks.set({CYPHER + topic: "MATCH (t:Total) SET t.n = t.n + 1", "kafka.max.poll.interval.ms": "100"})
        blocked = "SHOW TRANSACTIONS YIELD status, elapsedTime WHERE status STARTS WITH 'Blocked' RETURN elapsedTime"
        wait_until(lambda: any(row["elapsedTime"].seconds >= 1 for row in neo4j.run(blocked)))
        assert neo4j.run("CALL streams.sink.stop()") == [{"name": "status", "value": "STOPPED"}]
        assert neo4j.run("CALL streams.sink.start()") == [{"name": "status", "value": "RUNNING"}]
        wait_until(lambda: neo4j.run(blocked))
        blocker.commit()
    wait_for_sink(neo4j, topic, records=10, lag=0, errors=0)
    assert values(neo4j, "Total", "n") == [110]


def test_follows_a_topic_that_appears_grows_and_is_made_again(one_line, neo4j, kafka, sinks):
    topic, admin = unique_name(), AdminClient(client_settings(kafka))
    sinks.set({CUD: topic, "kafka.auto.offset.reset": "latest"})
    assert "does not exist" in wait_for_sink(neo4j, topic, state="RETRYING")["lastError"]
    produce(kafka, create_topic(kafka, topic), items(range(3)))
    wait_for_sink(neo4j, topic, records=3)

    admin.create_partitions([NewPartitions(topic, 2)])[topic].result()
    wait_until(lambda: len(admin.list_topics(topic).topics[topic].partitions) == 2)
    produce(kafka, topic, [Record(create("Item", i=3), partition=1)])
    wait_for_sink(neo4j, topic, records=4)

    admin.delete_topics([topic])[topic].result()
    produce(kafka, create_topic(kafka, topic, 2), [Record(item, partition=0) for item in items(range(4, 14))])
    wait_until(lambda: committed(kafka, sinks.group, topic) == [10] and len(values(neo4j, "Item")) >= 14)
    assert values(neo4j, "Item") == list(range(14))


def test_aborted_records_are_left_out_and_the_lag_ends_at_nil(one_line, neo4j, kafka, sinks, topic):
    producer = Producer(client_settings(kafka) | {"transactional.id": topic})
    producer.init_transactions()
    for i, end in enumerate([producer.commit_transaction, producer.abort_transaction]):
        producer.begin_transaction()
        producer.produce(topic, b'{"i": %d}' % i)
        producer.flush()
        end()
    sinks.set({CYPHER + topic: "CREATE (:Item {i: event.i})"})
    wait_until(lambda: committed(kafka, sinks.group, topic) == [4])
    wait_for_sink(neo4j, topic, lag=0, records=1)
    assert values(neo4j, "Item") == [0]


def test_records_that_expired_unread_stop_the_sink(one_line, neo4j, kafka, sinks, topic):
    produce(kafka, topic, items([0]))
    sinks.set({CUD: topic})
    wait_for_sink(neo4j, topic, records=1)
    neo4j.run("CALL streams.sink.pause($name)", name=topic)
    produce(kafka, topic, items([1, 2, 3]))
    row = wait_for_sink(neo4j, topic, state="PAUSED", lag=3)
    assert row["details"]["partitions"] == [{"topic": topic, "partition": 0, "offset": 1, "lag": 3}]
    admin = AdminClient(client_settings(kafka))
    for deletion in admin.delete_records([TopicPartition(topic, 0, 3)]).values():
        deletion.result()
    neo4j.run("CALL streams.sink.resume($name)", name=topic)
    error = wait_for_sink(neo4j, topic, state="FAILED")["lastError"]
    assert "offset 1 is out of range" in error
    assert f"streams.sink.skip('{topic}')" in error
    neo4j.run("CALL streams.sink.skip($name)", name=topic)
    wait_for_sink(neo4j, topic, records=2, state="RUNNING")
    assert values(neo4j, "Item") == [0, 3]


def test_seeks_to_an_offset_or_a_time(one_line, neo4j, kafka, sinks, topic):
    start = int(time.time() * 1000) - 60_000
    produce(kafka, topic, [Record(create("Item", i=i), timestamp=start + 1000 * i) for i in range(4)])
    sinks.set({CUD: topic, "kafka.auto.offset.reset": "latest"})
    wait_until(lambda: committed(kafka, sinks.group, topic) == [4])
    total = 0
    for destination, count in [
        ("offset: 3", 1),
        ("time: datetime({epochMillis: $time})", 2),
        ("offset: 'earliest'", 4),
    ]:
        neo4j.run(f"CALL streams.sink.seek($name, {{{destination}}})", name=topic, time=start + 1500)
        total += count
        wait_for_sink(neo4j, topic, records=total)
    assert values(neo4j, "Item") == [0, 1, 2, 2, 3, 3, 3]
    for destination, complaint in [({"offset": 5}, "out of range"), ({"offset": 0, "partition": 1}, "no partition 1")]:
        with pytest.raises(Neo4jError, match=complaint):
            neo4j.run("CALL streams.sink.seek($name, $to)", name=topic, to=destination)
    wait_for_sink(neo4j, topic, state="RUNNING", lag=0, records=total)


def test_a_bad_record_stops_only_its_own_sink(neo4j, kafka, sinks, topic):
    other = create_topic(kafka, unique_name())
    neo4j.run("CREATE CONSTRAINT FOR (n:Item) REQUIRE n.i IS UNIQUE")
    produce(kafka, topic, [*items([0, 1]), Record(b'{"hush-hush', "hush-key"), *items([2, 1, 3])])
    sinks.set({CUD: f"{topic}; {other}"})
    for offset, cause, applied in [(2, "the value", [0, 1]), (4, "already exists", [0, 1, 2])]:
        error = wait_for_sink(neo4j, topic, state="FAILED")["lastError"]
        assert f"topic {topic}, partition 0, offset {offset}:" in error
        assert cause in error
        assert values(neo4j, "Item") == applied
        produce(kafka, other, [create("Other", i=offset)])
        wait_for_sink(neo4j, other, state="RUNNING", records=offset // 2)
        neo4j.run("CALL streams.sink.skip($name)", name=topic)
    wait_for_sink(neo4j, topic, state="RUNNING", records=4)
    assert "hush-" not in neo4j.log()
    with pytest.raises(Neo4jError, match="no record or gap"):
        neo4j.run("CALL streams.sink.skip($name)", name=topic)


@pytest.mark.parametrize("strategy", ["cud", "template"])
def test_bad_records_become_dead_letters_alone(neo4j, kafka, sinks, strategy):
    topic, queue = create_topic(kafka, unique_name(), 2), unique_name("dead")
    neo4j.run("CREATE CONSTRAINT FOR (n:Item) REQUIRE n.i IS UNIQUE")
    neo4j.run("CREATE (:Item {i: -1})")
    spoilt = {0: b"\xff{", 1: create("Item", i=-1), 2: create("Item", i={"a": 1}), 700: create("Item", i=-1), 2999: b""}
    records = [Record(spoilt.get(i, create("Item", i=i)), i, {"trace": b"\x00\xff"}, i % 2) for i in range(3000)]
    produce(kafka, topic, records)
    sinks.set(
        ({CUD: topic} if strategy == "cud" else {CYPHER + topic: "CREATE (:Item {i: event.properties.i})"})
        | TOLERANT
        | {QUEUE: queue, "streams.sink.errors.deadletterqueue.context.headers.enable": "true"}
    )
    wait_until(lambda: committed(kafka, sinks.group, topic, 2) == [1500, 1500])
    letters = {letter.json_key: letter for letter in read_topic(kafka, queue)}
    originals = {record.json_key: record for record in read_topic(kafka, topic)}
    assert letters.keys() == spoilt.keys()
    for i, letter in letters.items():
        assert (letter.value, letter.timestamp) == (originals[i].value, originals[i].timestamp)
        assert len(letter.headers) == 9
        assert (letter.headers["trace"], letter.headers["offset"]) == (b"\x00\xff", b"%d" % (i // 2))
    assert values(neo4j, "Item") == [i for i in range(-1, 3000) if i not in spoilt]
    wait_for_sink(neo4j, topic, lambda row: row["details"]["badRecords"] == 5, errors=5, state="RUNNING")


def test_does_not_pass_a_dead_letter_that_the_broker_refuses(one_line, neo4j, kafka, sinks, topic):
    queue = create_topic(kafka, unique_name("dead"), config={"max.message.bytes": 500})
    produce(kafka, topic, [*items([0]), b"{", *items([1]), b"{" * 1000, *items([2])])
    sinks.set({CUD: topic, QUEUE: queue} | TOLERANT)
    error = wait_for_sink(neo4j, topic, state="FAILED")["lastError"]
    assert "offset 3" in error
    assert f"dead letter topic {queue}" in error
    assert values(neo4j, "Item") == [0, 1]
    assert {letter.value for letter in read_topic(kafka, queue)} == {b"{"}


def test_logs_content_only_when_asked(one_line, neo4j, kafka, sinks, topic):
    sinks.set({CUD: topic, "streams.sink.errors.log.enable": "true"} | TOLERANT)
    produce(kafka, topic, [b"{unasked"])
    wait_until(lambda: f"topic {topic}, partition 0, offset 0" in neo4j.log())
    wait_until(lambda: committed(kafka, sinks.group, topic) == [1])
    sinks.set({"streams.sink.errors.log.include.messages": "true"})
    produce(kafka, topic, [b"{asked\nfor"])
    wait_until(lambda: "value: {asked\\x0afor" in neo4j.log())
    assert "unasked" not in neo4j.log()


def test_a_deadlock_is_retried(neo4j, kafka, sinks, topic):
    neo4j.run("CREATE (:Pair {i: 0, n: 0}), (:Pair {i: 1, n: 0})")
    produce(kafka, topic, [{"i": 0}, {"i": 1}])
    add = "MATCH (p:Pair {i: %s}) SET p.n = p.n + 1"
    blocked = "SHOW TRANSACTIONS YIELD status WHERE status STARTS WITH 'Blocked'"
    with neo4j.driver.session() as session, session.begin_transaction() as rival:
        # Of two transactions in a deadlock, Neo4j ends the one with fewer locks.
        rival.run("UNWIND range(1, 100) AS i CREATE (:Ballast)-[:R]->(:Ballast)").consume()
        rival.run(add % 1).consume()
        sinks.set({CYPHER + topic: add % "event.i"} | TOLERANT)
        wait_until(lambda: neo4j.run(blocked))
        rival.run(add % 0).consume()
        rival.commit()
    row = wait_for_sink(neo4j, topic, records=2, state="RUNNING")
    assert row["details"]["badRecords"] == 0
    assert values(neo4j, "Pair", "n") == [2, 2]


def test_a_batch_past_its_time_out_is_split(neo4j, kafka, sinks, topic):
    produce(kafka, topic, [{"i": i} for i in range(4)])
    neo4j.run("CREATE (:Lock)")
    with neo4j.driver.session() as session, session.begin_transaction() as blocker:
        blocker.run("MATCH (l:Lock) SET l.by = -1").consume()
        template = "CREATE (:Item {i: event.i}) WITH event MATCH (l:Lock) WHERE event.i = 3 SET l.by = 3"
        sinks.set({CYPHER + topic: template, "streams.sink.batch.timeout": "200"} | TOLERANT)
        wait_for_sink(neo4j, topic, records=3)
    wait_for_sink(neo4j, topic, records=4, errors=0)
    assert values(neo4j, "Item") == [0, 1, 2, 3]


@pytest.mark.parametrize("constrained", [False, True])
def test_parallel_writers_keep_nodes_single_and_partitions_in_order(neo4j, kafka, sinks, constrained):
    topic = create_topic(kafka, unique_name(), 4)
    neo4j.run(f"CREATE {'CONSTRAINT FOR (n:Hot) REQUIRE n.k IS UNIQUE' if constrained else 'INDEX FOR (n:Hot) ON n.k'}")
    neo4j.run("CALL db.awaitIndexes()")
    steps = [(p, i) for i in range(1000) for p in range(4)]
    produce(kafka, topic, [Record(merge("Hot", {"k": i % 250}, **{f"p{p}": i}), partition=p) for p, i in steps])
    sinks.set({CUD: topic, "streams.sink.batch.size": "50"})
    wait_for_sink(neo4j, topic, records=len(steps))
    for p in range(4):
        assert values(neo4j, "Hot", f"p{p}") == list(range(750, 1000))


def test_status_counts_misses_and_names_the_missing_index(neo4j, kafka, sinks, topic):
    produce(kafka, topic, [merge("Boat", {"name": "Tern"}), merge("Boat", {"name": "Skua"}) | {"op": "update"}])
    sinks.set({CUD: topic})
    row = wait_for_sink(neo4j, topic, lambda row: row["details"].get("missingIndexes") and row["details"]["unmatched"])
    assert row["details"]["unmatched"] == 1
    [statement] = row["details"]["missingIndexes"]
    neo4j.run(statement)
    wait_for_sink(neo4j, topic, lambda row: row["details"]["missingIndexes"] == [])


def test_what_a_sink_writes_is_not_sent_to_its_own_topic(neo4j, kafka, sinks, topic):
    other = create_topic(kafka, unique_name())
    routes = {f"streams.source.topic.nodes.{name}": "Echo" for name in (topic, other)}
    sinks.set({CYPHER + topic: "CREATE (:Echo)"} | routes)
    produce(kafka, topic, [{}])
    wait_for_sink(neo4j, topic, lambda row: row["records"] > 0)
    neo4j.run("CALL streams.source.drain()")
    assert (len(read_topic(kafka, topic)), len(read_topic(kafka, other))) == (1, 1)


def test_settings_are_checked_and_shown(one_line, neo4j, sinks):
    for settings, complaint in [
        ({CUD: "a", CYPHER + "a": "CREATE ()"}, "two strategies"),
        ({CUD: "a b"}, "not a topic name"),
        ({CUD: "a", QUEUE: "a"} | TOLERANT, "its own dead letters"),
        ({CUD: "a", "streams.sink.errors.tolerance": "nome"}, "expected none or all"),
        ({CUD: "a", "streams.sink.batch.size": "0"}, "whole number"),
        ({CYPHER + "a": "CRATE ()"}, "template of topic a"),
    ]:
        with pytest.raises(Neo4jError, match=complaint):
            sinks.set(settings)
    sinks.set({CUD: "a; b;", "streams.sink.topic.pattern.node.c": "C{!k}", "streams.sink.enabled": "false"} | TOLERANT)
    shown = {row["name"]: row["value"] for row in neo4j.run("CALL streams.sink.config()")}
    assert len(shown) == 11
    assert (shown[CUD], shown["streams.sink.topic.pattern.node"]) == (["a", "b"], {"c": "C{!k}"})
    assert shown["streams.sink.errors"] == {"errors.tolerance": "all"}
    assert neo4j.run("CALL streams.sink.start()") == [{"name": "status", "value": "STOPPED"}]
    assert "streams.sink.enabled" in status(neo4j)["a"]["lastError"]


def test_a_template_cannot_stop_its_own_sink(one_line, neo4j, kafka, sinks, topic):
    produce(kafka, topic, [{}])
    sinks.set({CYPHER + topic: "CALL streams.sink.stop() YIELD value CREATE (:Item)"})
    assert "may not call" in wait_for_sink(neo4j, topic, state="RETRYING")["lastError"]


def test_check_shows_what_records_would_do_and_changes_nothing(neo4j, kafka, sinks, topic):
    neo4j.run("CREATE CONSTRAINT FOR (n:Item) REQUIRE n.i IS UNIQUE")
    neo4j.run("CREATE (:Item {i: 0})")
    miss = merge("Item", {"i": 9}) | {"op": "update"}
    records = [*items([1, 1]), miss, merge("Item", {"i": 0}, seen=True)]
    produce(kafka, topic, [*records, b"{"])
    sinks.set({CUD: topic, "streams.sink.enabled": "false"})
    for options in [{}, {"records": [*records, "{"]}]:
        rows = neo4j.run("CALL streams.sink.check($topic, $options)", topic=topic, options=options)
        assert [row["outcome"] for row in rows] == ["APPLIES", "FAILS", "MATCHES_NOTHING", "APPLIES", "FAILS"]
        assert "already exists" in rows[1]["error"]
        assert {name: n for name, n in rows[3]["changes"].items() if n} == {"nodesCreated": 1, "nodesChanged": 1}
    options = {"cypher": "CREATE (:A)-[:R {type: event.type}]->(:B)", "offset": 2, "limit": 1}
    [row] = neo4j.run("CALL streams.sink.check($topic, $options)", topic=topic, options=options)
    assert (row["partition"], row["offset"], row["changes"]["relationshipsCreated"]) == (0, 2, 1)
    [row] = neo4j.run("CALL streams.sink.check('unset', {pattern: 'A{!k}', records: [{j: 1}]})")
    assert row["outcome"] == "FAILS"
    assert neo4j.run("MATCH (n) RETURN n") == [{"n": {"i": 0}}]


def test_dead_letters_are_listed_and_replayed_once(neo4j, kafka, sinks, topic):
    other, queue = create_topic(kafka, unique_name()), unique_name("dead")
    neo4j.run("CREATE CONSTRAINT one FOR (n:Item) REQUIRE n.i IS UNIQUE")
    produce(kafka, topic, [*items([1, 1]), b"{"])
    produce(kafka, other, [b"["])
    headers = {"streams.sink.errors.deadletterqueue.context.headers.enable": "true"}
    sinks.set({CUD: f"{topic};{other}", QUEUE: queue} | headers | TOLERANT)
    wait_for_sink(neo4j, topic, errors=2)
    wait_for_sink(neo4j, other, errors=1)
    first, second = neo4j.run("CALL streams.sink.deadLetters($name)", name=topic)
    if first["value"] == "{":
        first, second = second, first
    assert ("already exists" in first["error"], first["headers"]["offset"], second["value"]) == (True, "1", "{")
    neo4j.run("DROP CONSTRAINT one")
    for expected in ([False, True], [True]):
        rows = neo4j.run("CALL streams.sink.replay($name)", name=topic)
        assert sorted(row["error"] is not None for row in rows) == expected
    assert values(neo4j, "Item") == [1, 1]
    assert [row["value"] for row in neo4j.run("CALL streams.sink.deadLetters($name)", name=topic)] == ["{"]
