"""Sink connectors, through Kafka Connect's REST calls, procedures and files."""

import json
from contextlib import closing

import pytest
from neo4j.exceptions import Neo4jError

from sinks import LiveSinks, committed, create, values, wait_for_sink, wipe
from support import HTTP_MOUNT, Record, create_topic, produce, read_topic, status, unique_name, wait_until
from web import fetch

SINK = "org.neo4j.connectors.kafka.sink.Neo4jConnector"


def cud(topic, **more):
    return {"connector.class": SINK, "topics": topic, "neo4j.cud.topics": topic} | more


def rest(neo4j, method, path, body=None):
    reply = fetch(f"{neo4j.http}/streams/{path}", method, body)
    return reply.status, reply.json() if reply.text else None


def put(neo4j, name, config):
    return neo4j.run("CALL streams.connector.put($name, $config)", name=name, config=config)[0]


@pytest.fixture
def name(neo4j):
    name = unique_name("connector")
    yield name
    rest(neo4j, "DELETE", f"connectors/{name}")
    wipe(neo4j)


@pytest.fixture
def topic(kafka):
    return create_topic(kafka, unique_name())


def test_rest_calls_answer_as_connect_does(neo4j, kafka, name, topic):
    path = f"connectors/{name}"
    config = cud(topic, **{"neo4j.uri": "neo4j://elsewhere", "neo4j.authentication.basic.password": "hush"})
    shown = config | {"name": name, "neo4j.authentication.basic.password": "********"}
    info = {"name": name, "type": "sink", "tasks": [{"connector": name, "task": 0}], "config": shown}

    def states():
        answer = rest(neo4j, "GET", f"{path}/status")[1]
        return [answer["connector"]["state"], *(task["state"] for task in answer["tasks"])]

    assert rest(neo4j, "GET", path) == (404, {"error_code": 404, "message": f"Connector {name} not found"})
    assert rest(neo4j, "POST", "connectors", {"name": name, "config": config}) == (201, info)
    assert rest(neo4j, "POST", "connectors", {"name": name, "config": config})[0] == 409
    assert rest(neo4j, "GET", "connectors") == (200, [name])
    assert rest(neo4j, "GET", "connectors?expand=info") == (200, {name: {"info": info}})
    assert rest(neo4j, "GET", f"{path}/config") == (200, shown)
    assert rest(neo4j, "GET", f"{path}/topics") == (200, {name: {"topics": [topic]}})
    assert rest(neo4j, "GET", f"{path}/tasks/1/status")[0] == 404

    assert rest(neo4j, "PUT", f"{path}/pause") == (202, None)
    produce(kafka, topic, [create("Item", i=0), b"{", create("Item", i=1)])
    assert rest(neo4j, "PUT", f"{path}/config", shown | {"neo4j.batch-size": 5})[0] == 200
    assert states() == ["PAUSED", "PAUSED"]
    assert rest(neo4j, "PUT", f"{path}/resume") == (202, None)
    wait_until(lambda: states() == ["RUNNING", "FAILED"])
    assert "offset 1" in rest(neo4j, "GET", f"{path}/tasks/0/status")[1]["trace"]
    assert rest(neo4j, "POST", f"{path}/restart") == (204, None)
    assert rest(neo4j, "POST", f"{path}/restart?includeTasks=true")[0] == 202
    assert rest(neo4j, "PUT", f"{path}/config", shown | {"errors.tolerance": "all"})[0] == 200
    wait_until(lambda: committed(kafka, f"connect-{name}", topic) == [3])
    assert values(neo4j, "Item") == [0, 1]

    code, verdict = rest(neo4j, "PUT", "connector-plugins/Neo4jConnector/config/validate", cud(topic, transforms="t"))
    assert (code, verdict["error_count"]) == (200, 1)
    assert [each["value"]["name"] for each in verdict["configs"] if each["value"]["errors"]] == ["transforms"]
    assert rest(neo4j, "DELETE", path) == (204, None)
    assert rest(neo4j, "DELETE", path)[0] == 404
    assert f"{name}/{topic}" not in status(neo4j)


def test_older_names_and_topic_expressions(one_line, neo4j, kafka, name):
    chosen, passed_over = create_topic(kafka, unique_name("in.1")), create_topic(kafka, unique_name("out"))
    envelope = {"schema": {"type": "struct", "fields": [{"field": "i", "type": "double"}]}, "payload": {"i": 1}}
    produce(kafka, chosen, [envelope, Record({"i": 2}, headers={"trace": "t"})])
    produce(kafka, passed_over, [envelope])
    queue = unique_name("dead")
    row = put(
        neo4j,
        name,
        {
            "connector.class": "streams.kafka.connect.sink.Neo4jSinkConnector",
            "topics.regex": r"in\.\d-\w+",
            f"neo4j.topic.cypher.{chosen}": "CREATE (:Item {i: event.i})",
            f"neo4j.topic.cypher.{passed_over}": "CREATE (:Item {i: -1})",
            "value.converter.schemas.enable": True,
            "neo4j.batch.size": 1,
            "neo4j.batch.timeout.msecs": 30000,
            "neo4j.batch.parallelize": False,
            "neo4j.server.uri": "bolt://elsewhere",
            "neo4j.batch-sise": 1,
            "consumer.override.group.id": name,
            "kafka.max.poll.interval.ms": 1000,
            "errors.tolerance": "all",
            "errors.deadletterqueue.topic.name": queue,
            "errors.deadletterqueue.context.headers.enable": True,
        },
    )
    for remark in ("server.uri is unused", "the nearest is neo4j.batch-size", "interval.ms is not needed", passed_over):
        assert any(remark in warning for warning in row["warnings"])
    wait_until(lambda: committed(kafka, name, chosen) == [2])
    assert [repr(value) for value in values(neo4j, "Item")] == ["1.0"]
    [letter] = read_topic(kafka, queue)
    assert len(letter.headers) == 11
    assert letter.headers["__connect.errors.stage"] == b"VALUE_CONVERTER"


def test_what_weir_cannot_do_is_refused_by_name(one_line, neo4j, name):
    for change, complaint in [
        ({"connector.class": "io.debezium.connector.mysql.MySqlConnector"}, "MySqlConnector"),
        ({"transforms": "unwrap"}, "cannot apply unwrap"),
        ({"value.converter": "com.example.Converter"}, "com.example.Converter"),
        ({"neo4j.database": "sales"}, "not sales"),
        ({"neo4j.batch-timeout": "5"}, "expected a duration"),
        ({"topics.regex": "a"}, "either this or topics.regex"),
        ({"neo4j.cypher.topic.a": "CREATE ()"}, "two strategies"),
        ({"neo4j.cud.topics": "", "neo4j.cypher.topic.a": "CRATE ()"}, "template of topic a"),
        ({"consumer.override.sasl.password": "${file:/etc/secret:key}"}, "configuration providers"),
        ({"consumer.override.ssl.ca.location": "ca.pem"}, "only in streams.conf"),
        ({"consumer.override.metadata.broker.list": "127.0.0.1:1"}, "only in streams.conf"),
        ({"consumer.override.security.protocol": "SASL_PLAINTEXT"}, "only in streams.conf"),
        ({"kafka.plugin.library.paths": "x.so"}, "load code"),
    ]:
        with pytest.raises(Neo4jError, match=complaint):
            put(neo4j, name, cud("a") | change)
    assert neo4j.run("CALL streams.connector.list()") == []


def test_another_address_inherits_no_credentials(one_line, neo4j, kafka, name, topic):
    """The broker has no SASL, so only a client without the server's settings can read from it."""
    produce(kafka, topic, [create("Item", i=1)])
    account = {"kafka.security.protocol": "SASL_PLAINTEXT", "kafka.sasl.mechanism": "PLAIN"}
    with closing(LiveSinks(neo4j)) as live:
        live.set(account | {"kafka.sasl.username": "weir", "kafka.sasl.password": "hush"})
        put(neo4j, name, cud(topic, **{"consumer.override.bootstrap.servers": f"{kafka.address},{kafka.address}"}))
        wait_for_sink(neo4j, f"{name}/{topic}", records=1)


def test_connectors_survive_a_restart_and_follow_their_files(one_line, kafka, new_neo4j):
    filed, stored = (create_topic(kafka, unique_name()) for _ in range(2))
    name = unique_name("filed")
    worker = {"value.converter": "org.apache.kafka.connect.storage.StringConverter"}
    neo4j = new_neo4j({"kafka.bootstrap.servers": kafka.address, "streams.source.enabled": False} | worker, start=False)
    neo4j.settings |= HTTP_MOUNT
    folder = neo4j.home / "conf" / "streams.d"
    folder.mkdir()

    def write(template):
        config = {"connector.class": SINK, "topics": filed, f"neo4j.cypher.topic.{filed}": template}
        text = json.dumps({"name": name, "config": config}, indent=1)
        (folder / "Étang.JSON").write_text("\ufeff" + text, encoding="utf-8", newline="\r\n")

    write("CREATE (:Word {i: event})")
    (folder / "broken.json").write_text('{\n"name": }')
    neo4j.start()
    assert "line 2" in status(neo4j)["streams.d/broken.json"]["lastError"]
    produce(kafka, filed, [b"plain words"])
    wait_for_sink(neo4j, f"{name}/{filed}", records=1)
    assert rest(neo4j, "DELETE", f"connectors/{name}")[0] == 409

    write("CRATE (:Word)")
    assert "earlier connector stays" in wait_for_sink(neo4j, "streams.d/Étang.JSON", state="FAILED")["lastError"]
    assert status(neo4j)[f"{name}/{filed}"]["state"] == "RUNNING"
    write("CREATE (:Word {i: toUpper(event)})")
    wait_for_sink(neo4j, f"{name}/{filed}", records=0)
    produce(kafka, filed, [b"loud"])
    wait_for_sink(neo4j, f"{name}/{filed}", records=1)

    other = unique_name("stored")
    put(neo4j, other, cud(stored, **{"neo4j.authentication.basic.password": "hush"}))
    neo4j.run("CALL streams.connector.pause($name)", name=other)
    produce(kafka, stored, [create("Item", i=1)])
    neo4j.kill()
    [store] = neo4j.home.glob("data/**/connectors")
    assert (store.stat().st_mode & 0o077, "hush" in store.read_text()) == (0, False)
    neo4j.start()
    assert [row["state"] for row in neo4j.run("CALL streams.connector.list()")] == ["RUNNING", "PAUSED"]
    neo4j.run("CALL streams.connector.resume($name)", name=other)
    wait_for_sink(neo4j, f"{other}/{stored}", records=1)
    assert values(neo4j, "Word") == ["LOUD", "plain words"]
    (folder / "Étang.JSON").unlink()
    wait_until(lambda: f"{name}/{filed}" not in status(neo4j))
