"""A topic in trouble holds back only itself, and the backlog has a limit."""

import json
from contextlib import ExitStack

import pytest
from confluent_kafka.admin import (
    AclBinding,
    AclBindingFilter,
    AclOperation,
    AclPermissionType,
    AdminClient,
    AlterConfigOpType,
    ConfigEntry,
    ConfigResource,
    ResourcePatternType,
    ResourceType,
)
from neo4j.exceptions import ClientError, TransientError

from checked_servers import CheckedServers
from devtools.topics import client_settings
from graphs import configured
from source_support import after, assert_dense_and_ordered, await_source, drain, sent, source
from support import create_topic, read_topic, unique_name, wait_for_records, wait_until

STRICT = {
    "auto.create.topics.enable": False,
    "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
    "allow.everyone.if.no.acl.found": True,
}


@pytest.fixture(scope="module")
def strict_servers(tmp_path_factory):
    with CheckedServers(tmp_path_factory.mktemp) as servers:
        kafka = servers.kafka(STRICT)
        yield (
            kafka,
            servers.neo4j(
                "5", {"kafka.bootstrap.servers": kafka.address, "streams.source.topic.nodes.unused": "Unused"}
            ),
        )


class Pair:
    """Two topics that are sent the same nodes. The first is sound."""

    def __init__(self, kafka, neo4j):
        self.kafka, self.neo4j = kafka, neo4j
        self.sound, self.troubled = create_topic(kafka, unique_name("sound")), unique_name("troubled")
        self.admin = AdminClient(client_settings(kafka))
        self.written = 0

    def write(self, count=3, padding=0):
        """Returns once the sound topic has it all."""
        for _ in range(count):
            self.neo4j.run("CREATE (:N {number: $n, padding: $padding})", n=self.written, padding="x" * padding)
            self.written += 1
        wait_for_records(self.kafka, self.sound, self.written)

    def numbers(self):
        return [after(record)["number"] for record in sent(self.neo4j, self.kafka, self.troubled)]

    def assert_caught_up(self):
        assert self.numbers() == list(range(self.written))
        assert_dense_and_ordered(read_topic(self.kafka, self.troubled, "read_uncommitted"))
        await_source(self.neo4j, "RUNNING")


@pytest.fixture
def pair(strict_servers):
    pair = Pair(*strict_servers)
    with configured(pair.neo4j, {f"streams.source.topic.nodes.{each}": "N" for each in (pair.sound, pair.troubled)}):
        yield pair


def test_a_missing_topic(pair):
    pair.write()
    await_source(pair.neo4j, "RETRYING", pair.troubled, "does not exist")
    wait_until(lambda: source(pair.neo4j)["details"]["topics"][pair.troubled]["lag"] >= 3)
    pair.write()
    create_topic(pair.kafka, pair.troubled)
    pair.assert_caught_up()


def test_a_forbidden_topic(pair):
    create_topic(pair.kafka, pair.troubled)
    pair.write()
    drain(pair.neo4j)
    resource = (ResourceType.TOPIC, pair.troubled, ResourcePatternType.LITERAL, "User:*", "*")
    rules = [(AclOperation.ALL, AclPermissionType.ALLOW), (AclOperation.WRITE, AclPermissionType.DENY)]
    for rule in rules:
        for future in pair.admin.create_acls([AclBinding(*resource, *rule)]).values():
            future.result()

    def is_refused():
        """The broker learns of the rule a moment after it has been stored."""
        pair.write(1)
        return source(pair.neo4j)["state"] == "RETRYING"

    wait_until(is_refused, 60, "the rule to bite", step=0.3)
    await_source(pair.neo4j, "RETRYING", pair.troubled, "authorization")
    pair.write()
    for future in pair.admin.delete_acls([AclBindingFilter(*resource, *rules[1])]).values():
        future.result()
    pair.assert_caught_up()


def test_a_record_that_is_refused_is_sent_once_the_topic_takes_it(pair):
    create_topic(pair.kafka, pair.troubled, config={"max.message.bytes": 20_000})
    pair.write()
    pair.write(1, 30_000)
    pair.write()
    await_source(pair.neo4j, "FAILED", pair.troubled, "too large", "streams.source.skip")
    assert len(read_topic(pair.kafka, pair.troubled)) == 3
    larger = ConfigEntry("max.message.bytes", "50000", incremental_operation=AlterConfigOpType.SET)
    for future in pair.admin.incremental_alter_configs(
        [ConfigResource("topic", pair.troubled, incremental_configs=[larger])]
    ).values():
        future.result()
    await_source(pair.neo4j, "RUNNING")
    pair.assert_caught_up()


def test_a_record_that_is_refused_can_be_skipped_alone(pair):
    create_topic(pair.kafka, pair.troubled, config={"max.message.bytes": 20_000})
    with pytest.raises(ClientError, match="nothing holds back"):
        pair.neo4j.run("CALL streams.source.skip({topic: $topic})", topic=pair.troubled)
    pair.neo4j.run(
        "UNWIND range(0, 199) AS n CREATE (:N {number: n, padding: CASE n WHEN 120 THEN $big END})", big="x" * 30_000
    )
    await_source(pair.neo4j, "FAILED", pair.troubled, "too large")
    (row,) = pair.neo4j.run("CALL streams.source.skip({topic: $topic})", topic=pair.troubled)
    assert sorted(pair.numbers()) == [number for number in range(200) if number != 120]
    noted = json.loads((pair.neo4j.home / "data/weir/neo4j/skipped.jsonl").read_text().splitlines()[-1])
    assert (noted["topic"], noted["skipped"]) == (pair.troubled, row["skipped"])


def publish_to_missing_topic(neo4j):
    topic = unique_name("misspelt")
    for number in range(4):
        write = "CREATE () WITH 1 AS one" if number % 2 else ""
        neo4j.run(f"{write} CALL streams.publish($topic, $number)", topic=topic, number=number)

    def frees_the_log():
        facts = source(neo4j)["details"]["topics"].get(topic, {})
        return facts.get("parkedBytes") and facts["lag"] == 0

    await_source(neo4j, "RETRYING", topic)
    wait_until(frees_the_log, 60, "the messages to be parked")
    return topic


def test_messages_for_a_missing_topic_are_parked_through_a_crash(strict_servers):
    kafka, neo4j = strict_servers
    mended = publish_to_missing_topic(neo4j)
    neo4j.kill()
    neo4j.start()
    neo4j.run("CALL streams.publish($topic, 4)", topic=mended)
    create_topic(kafka, mended)
    records = sent(neo4j, kafka, mended)
    assert [record.json["payload"] for record in records] == [0, 1, 2, 3, 4]
    assert_dense_and_ordered(records)

    abandoned = publish_to_missing_topic(neo4j)
    neo4j.run("CALL streams.source.skip({topic: $topic})", topic=abandoned)
    drain(neo4j)
    assert not list((neo4j.home / "data/weir/neo4j/parked").iterdir())


def test_a_full_backlog_refuses_writes_until_it_drains(pair):
    with configured(pair.neo4j, {"streams.source.backlog.max": "200k"}):
        pair.write(1, 300_000)
        wait_until(lambda: source(pair.neo4j)["details"]["refusingWrites"], 60, "the limit to be noticed")
        with pytest.raises(TransientError, match=r"streams\.source\.backlog\.max"):
            pair.write(1)
        assert pair.neo4j.run("RETURN 1 AS reads") == [{"reads": 1}]
        create_topic(pair.kafka, pair.troubled)
        wait_until(lambda: not source(pair.neo4j)["details"]["refusingWrites"], 60, "writes to be let in")
        pair.write(1)
        pair.assert_caught_up()


def test_overflow_skip_leaves_a_declared_gap_in_that_topic_alone(pair):
    noted = pair.neo4j.home / "data/weir/neo4j/skipped.jsonl"
    with ExitStack() as stack:
        pair.write(1, 300_000)
        wait_until(
            lambda: source(pair.neo4j)["details"]["topics"].get(pair.sound, {}).get("sequence") == 1,
            60,
            "the acknowledgement",
        )
        limit = {"streams.source.backlog.max": "200k", "streams.source.backlog.overflow": "skip"}
        stack.enter_context(configured(pair.neo4j, limit))
        wait_until(lambda: noted.exists() and "the backlog of transactions" in noted.read_text(), 60, "the skip")
    create_topic(pair.kafka, pair.troubled)
    pair.write(2)
    assert pair.numbers() == [1, 2]
    assert int(read_topic(pair.kafka, pair.troubled)[0].headers["weir.seq"]) > 1
    assert_dense_and_ordered(read_topic(pair.kafka, pair.sound))
