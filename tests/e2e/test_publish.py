"""streams.publish: once if the transaction commits, and never otherwise."""

import pytest
from neo4j.exceptions import ClientError, TransientError

from graphs import configured
from source_support import assert_dense_and_ordered, sent, unique_label
from support import create_topic, unique_name

PUBLISH = "CALL streams.publish($topic, $n)"


@pytest.fixture
def topic():
    return unique_name()


@pytest.fixture(params=["capturing", "not capturing"])
def either_source(request, neo4j):
    with configured(neo4j, {"streams.source.enabled": request.param == "capturing"}):
        yield


def payloads(neo4j, kafka, topic):
    records = sent(neo4j, kafka, topic)
    assert_dense_and_ordered(records)
    return [record.json["payload"] for record in records]


@pytest.mark.usefixtures("either_source")
def test_every_kind_of_transaction_sends_once_and_in_order_if_it_commits(neo4j, kafka, topic):
    label = unique_label()
    neo4j.run(f"CREATE (:{label} {{same: 1}})")
    companions = [
        "RETURN 1",
        "CREATE ()",
        "CREATE (n) DELETE n",
        "CREATE (a)-[r:R]->(b) DELETE r, a, b",
        f"MATCH (n:{label}) CREATE (n)-[r:R]->(n) DELETE r",
        f"MATCH (n:{label}) SET n.same = 1",
        f"MATCH (n:{label}) SET n.same = 2 SET n.same = 1",
        f"MATCH (n:{label}) SET n:Passing REMOVE n:Passing",
        f"CREATE INDEX {label} FOR (n:{label}) ON (n.same)",
        f"DROP INDEX {label}",
    ]
    with neo4j.driver.session() as session:
        for number, companion in enumerate(companions):
            for commits in (False, True):
                with session.begin_transaction() as transaction:
                    transaction.run(PUBLISH, topic=topic, n=number if commits else "rolled back")
                    transaction.run(companion)
                    if not commits:
                        transaction.rollback()
    assert payloads(neo4j, kafka, topic) == list(range(len(companions)))


def test_a_failed_query_sends_nothing_and_a_retried_one_sends_once(neo4j, kafka, topic):
    with pytest.raises(ClientError, match="zero"):
        neo4j.run("UNWIND [1, 0] AS i CALL streams.publish($topic, 'failed') RETURN 1 / i", topic=topic)
    attempts = []

    def work(transaction):
        attempts.append(len(attempts))
        transaction.run(f"CREATE () WITH 1 AS one {PUBLISH}", topic=topic, n=attempts[-1]).consume()
        if len(attempts) == 1:
            raise TransientError("try again")

    with neo4j.driver.session(initial_retry_delay=0.01) as session:
        session.execute_write(work)
    assert payloads(neo4j, kafka, topic) == [1]


@pytest.mark.parametrize("write", ["CREATE ()", "MATCH (n:Nothing) DELETE n"])
def test_each_inner_transaction_sends_if_it_commits(neo4j, kafka, topic, write):
    inner = f"WITH i CALL streams.publish($topic, i) WITH 1 / (i - 4) AS fails {write} RETURN count(fails) AS c"
    neo4j.run(
        f"UNWIND range(1, 6) AS i CALL {{ {inner} }} IN TRANSACTIONS OF 2 ROWS ON ERROR CONTINUE RETURN count(c)",
        topic=topic,
    )
    assert payloads(neo4j, kafka, topic) == [1, 2, 5, 6]


def test_a_terminated_transaction_sends_nothing(neo4j, kafka, topic):
    with neo4j.driver.session() as session:
        transaction = session.begin_transaction(metadata={"victim": topic})
        transaction.run(PUBLISH, topic=topic, n="terminated").consume()
        (victim,) = neo4j.run("SHOW TRANSACTIONS YIELD transactionId, metaData WHERE metaData.victim = $t", t=topic)
        neo4j.run("TERMINATE TRANSACTION $id", id=victim["transactionId"])
        with pytest.raises((ClientError, TransientError), match="terminated"):
            transaction.commit()
    neo4j.run(PUBLISH, topic=topic, n="next")
    assert payloads(neo4j, kafka, topic) == ["next"]


@pytest.mark.parametrize("procedure", ["streams.publish", "streams.publish.sync"])
def test_headers_and_the_bare_payload(neo4j, kafka, topic, procedure):
    options = {"envelope": False, "key": None, "headers": {"text": "é", "raw": b"\xff", "n": 7, "none": None}}
    neo4j.run(f"CALL {procedure}($topic, {{a: [1]}}, $options)", topic=topic, options=options)
    (record,) = sent(neo4j, kafka, topic)
    assert (record.key, record.value) == (None, b'{"a":[1]}')
    own = {name: value for name, value in record.headers.items() if not name.startswith("weir.")}
    assert own == {"text": "é".encode(), "raw": b"\xff", "n": b"7", "none": None}


def test_what_can_be_checked_fails_the_call(neo4j, kafka, topic):
    create_topic(kafka, topic, 2)
    for name, payload, options, cause in [
        ("no blanks", 1, {}, "not a topic name"),
        (topic, None, {}, "may not be null"),
        (topic, "x" * 1_100_000, {}, "kafka.max.request.size"),
        (topic, 1, {"partition": 2}, "no partition 2"),
        (topic, 1, {"partition": -1}, "partition must be a whole number"),
        (topic, 1, {"partiton": 1}, 'no option "partiton"'),
        (topic, 1, {"headers": {"Weir.id": "1-1-1"}}, "Weir's own"),
    ]:
        with pytest.raises(ClientError, match=cause):
            neo4j.run("CALL streams.publish($name, $payload, $options)", name=name, payload=payload, options=options)
    neo4j.run("CALL streams.publish($topic, 'fits', {Partition: ' 1'})", topic=topic)
    assert [record.partition for record in sent(neo4j, kafka, topic)] == [1]


def test_the_filters_of_the_topic_reach_every_published_entity(neo4j, kafka, topic):
    label = unique_label()
    rules = {"nodes": "Other{-secret}", "relationships": "OTHER{-secret}"}
    with configured(neo4j, {f"streams.source.topic.{kind}.{topic}": rule for kind, rule in rules.items()}):
        neo4j.run(
            f"CREATE p = (a:{label} {{secret: 1, open: 1}})-[r:R {{secret: 2}}]->(:{label} {{secret: 3}}) WITH * "
            "CALL streams.publish($topic, {path: p, more: [r]}, {key: a, headers: {r: r}})",
            topic=topic,
        )
    (record,) = sent(neo4j, kafka, topic)
    assert b"open" in record.value
    assert b"secret" not in record.value + record.key + record.headers["r"]


def test_procedures_can_be_switched_off(neo4j, topic):
    with configured(neo4j, {"streams.procedures.enabled": "false"}):
        for query in (PUBLISH, "CALL streams.publish.sync($topic, $n)", "CALL streams.consume($topic)"):
            with pytest.raises(ClientError, match=r"streams\.procedures\.enabled=true"):
                neo4j.run(query, topic=topic, n=1)
