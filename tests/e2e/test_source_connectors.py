"""The CDC source and the query source of the official connector's configurations."""

import json
import random
from contextlib import ExitStack, closing
from datetime import datetime
from urllib.request import Request, urlopen

import pytest
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.serialization import MessageField, SerializationContext
from neo4j.exceptions import ClientError

from graphs import configured, snapshot, wipe
from registries import Door
from source_connectors import JSON, PLAIN, SINK, SOURCE, Connector
from source_support import assert_dense_and_ordered, on_line
from support import create_topic, read_topic, status, unique_name, wait_for_records, wait_until

ROWS = "MATCH (n:$L) WHERE n.rev > $lastCheck RETURN n.k AS k, n.rev AS rev"
EVERY_TYPE = """{k: 100, b: true, f: 1.5, s: 'é', day: date('2031-04-09'), at: localtime('07:15:00.25'),
    zoned: datetime('2031-04-09T07:15+02:00[Europe/Oslo]'), span: duration('P1M3DT90S'), days: [date('2031-04-09')],
    place: point({longitude: 5.32, latitude: 60.39}), numbers: [3, 5], none: []}"""

on_one_line = pytest.mark.parametrize("line", ["5"], indirect=True)


@pytest.fixture
def connector(neo4j, kafka):
    with ExitStack() as cleanup:
        yield Connector(neo4j, kafka, cleanup)


def test_the_change_event(connector):
    label = connector.label
    connector.constrain("imo")
    connector.constrain("mmsi")
    connector.run("CREATE (:$L {imo: 9301, mmsi: 257, eta: date('2031-04-09'), size: 1})")
    assert connector.cdc({"T.patterns": "(:$L), (:$L)-[]->()"})["state"] == "RUNNING"
    with connector.neo4j.driver.session() as session, session.begin_transaction({"desk": "north"}) as transaction:
        transaction.run(f"MATCH (n:{label}) SET n.berth = 'K4', n.size = 'big' REMOVE n.eta")
        transaction.run("CALL streams.publish($topic, 'not for a connector to send')", topic=unique_name())
    connector.run("MATCH (n:$L) CREATE (n)-[:DOCKED_AT {hours: 6}]->(:$L:Port)")
    update, _, docking = connector.records()
    assert list(connector.status()["details"]["topics"]) == [connector.topic]

    event, metadata = update.json, update.json["metadata"]
    keys = {label: [{"imo": 9301, "mmsi": None}, {"imo": None, "mmsi": 257}]}
    element_id = connector.run("MATCH (n:$L {imo: 9301}) RETURN elementId(n) AS id")[0]["id"]
    assert list(event) == ["id", "txId", "seq", "metadata", "event"]
    assert event["event"] == {
        "elementId": element_id,
        "eventType": "NODE",
        "operation": "UPDATE",
        "labels": [label],
        "keys": keys,
        "state": {
            "before": {
                "labels": [label],
                "properties": {"berth": None, "eta": "2031-04-09", "imo": 9301, "mmsi": 257, "size": 1},
            },
            "after": {
                "labels": [label],
                "properties": {"berth": "K4", "eta": None, "imo": 9301, "mmsi": 257, "size": "big"},
            },
        },
    }
    assert (metadata["connectionType"], metadata["captureMode"]) == ("bolt", "FULL")
    assert metadata["txMetadata"] == {"desk": "north"}
    assert metadata["serverId"] and metadata["connectionClient"].startswith("127.0.0.1:")
    began, committed = (datetime.fromisoformat(metadata[name]).timestamp() for name in ("txStartTime", "txCommitTime"))
    assert committed - 600 < began <= committed and round(committed * 1000) == update.timestamp
    assert json.loads(update.key) == element_id
    assert [update.headers[f"neo4j.source.cdc.{name}"].decode() for name in ("id", "tx-id", "tx-seq")] == [
        str(event[name]) for name in ("id", "txId", "seq")
    ]

    event = docking.json["event"]
    assert list(event) == ["elementId", "eventType", "operation", "type", "start", "end", "keys", "state"]
    assert event["start"] == {"elementId": element_id, "labels": [label], "keys": keys}
    assert (event["type"], event["end"]["keys"], event["keys"]) == ("DOCKED_AT", {}, [])
    assert event["state"] == {"before": None, "after": {"properties": {"hours": 6}}}


@on_one_line
def test_selectors_and_strategies(connector):
    topics = {name: f"{connector.topic}.{name}" for name in ("one", "changed", "links", "twice")}
    one, changed, links, twice = (f"neo4j.cdc.topic.{topic}" for topic in topics.values())
    connector.constrain("k")
    connector.cdc(
        {
            f"{one}.patterns": "(:$L {k: 1, -secret})",
            f"{one}.key-strategy": "ENTITY_KEYS",
            f"{changed}.patterns.0.pattern": "(:$L:Marked)",
            f"{changed}.patterns.0.operation": "update",
            f"{changed}.patterns.0.changesTo": "a, b",
            f"{changed}.value-strategy": "ENTITY_EVENT",
            f"{changed}.key-strategy": "WHOLE_VALUE",
            f"{links}.patterns": "(:$L)<-[:R]-(:$L {k: 2})",
            f"{links}.key-strategy": "SKIP",
            f"{twice}.patterns": "(:$L {k}), (:$L {a})",
        }
    )
    connector.run(
        "CREATE (:$L {k: 1, secret: 's', a: 0}), (:$L {k: 2})",
        "MATCH (n:$L {k: 2}) SET n:Marked, n.a = 1, n.b = 1",
        "MATCH (n:$L {k: 2}) SET n.a = 2",
        "MATCH (a:$L {k: 1}), (b:$L {k: 2}) CREATE (a)-[:R {w: 1}]->(b), (b)-[:R {w: 2}]->(a), (b)-[:S]->(a)",
    )
    [record] = connector.records(topics["one"])
    assert record.json["event"]["state"]["after"]["properties"] == {"a": 0, "k": 1}
    assert json.loads(record.key) == {"keys": {connector.label: [{"k": 1}]}}
    [record] = connector.records(topics["changed"])
    assert record.json["labels"] == [connector.label] and json.loads(record.key)["event"] == record.json
    [record] = connector.records(topics["links"])
    assert record.key is None and record.json["event"]["state"]["after"]["properties"] == {"w": 2}
    shown = [event["state"]["after"]["properties"] for event in connector.events(topics["twice"])]
    assert shown == [{"a": 0, "k": 1}, {"k": 2}, {"a": 1, "k": 2}, {"a": 2, "k": 2}]


@on_one_line
def test_start_positions_and_pauses(connector):
    def sent():
        return [event["state"]["after"]["properties"]["k"] for event in connector.events()]

    every = {"T.patterns": "(:$L)"}
    connector.cdc(every)
    connector.run("CREATE (:$L {k: 1}), (:$L {k: 2})")
    assert sent() == [1, 2]
    assert connector.order("pause")[0]["state"] == "PAUSED"
    connector.run("CREATE (:$L {k: 3})")
    assert connector.status()["lag"] > 0 and len(read_topic(connector.kafka, connector.topic)) == 2
    connector.order("resume")
    connector.cdc(every | {"neo4j.start-from": "EARLIEST"})
    assert sent() == [1, 2, 3]

    given = every | {"neo4j.start-from": "USER_PROVIDED", "neo4j.ignore-stored-offset": "true"}
    connector.cdc(given | {"neo4j.start-from.value": connector.records()[0].json["id"]})
    assert sent() == [1, 2, 3, 2, 3]
    assert connector.cdc(given | {"neo4j.start-from.value": "elsewher-5-0"})["state"] == "FAILED"
    connector.cdc(every | {"neo4j.start-from": "EARLIEST", "neo4j.ignore-stored-offset": "true"})
    assert sent() == [1, 2, 3, 2, 3, 1, 2, 3]


@on_one_line
def test_a_connector_keeps_capture_on_and_tells_of_what_it_missed(connector):
    with configured(connector.neo4j, {"streams.source.enabled": "false"}):
        connector.cdc({"T.patterns": "(:$L)"})
        connector.neo4j.run("CALL streams.source.drain()")
        connector.run("CREATE (:$L {k: 1})")
        assert len(connector.records()) == 1
        connector.order("delete")
        assert connector.name not in status(connector.neo4j)
        connector.cdc({"T.patterns": "(:$L)"})
        connector.run("CREATE (:$L {k: 2})")
        assert len(connector.records()) == 2
        connector.order("delete")

        def is_uncaptured():
            connector.run("CREATE (:$L:Missed)")
            connector.cdc({"T.patterns": "(:$L)"})
            try:
                connector.records()
            except ClientError:
                return True
            connector.order("delete")
            return False

        wait_until(is_uncaptured, 60)
        connector.await_state("FAILED", f"connector: '{connector.name}'")
        connector.neo4j.run("CALL streams.source.skip({connector: $name})", name=connector.name)
        connector.run("CREATE (:$L {k: 3})")
        assert connector.events()[-1]["state"]["after"]["properties"] == {"k": 3}


@on_one_line
def test_an_event_that_cannot_be_written_waits_for_a_mended_connector(connector):
    settings = {"T.patterns": "(:$L)", "T.key-strategy": "WHOLE_VALUE"}
    connector.cdc(settings, {"key.converter": "org.apache.kafka.connect.converters.ByteArrayConverter"})
    connector.run("CREATE (:$L {k: 1})")
    connector.await_state("FAILED", "cannot write the key")
    connector.cdc(settings)
    assert len(connector.records()) == 1


@on_one_line
def test_faulty_configurations_are_refused_by_key(connector):
    cdc = {"neo4j.source-strategy": "CDC", "T.patterns": "()"}
    query = {"neo4j.query": "RETURN 1 AS timestamp", "neo4j.query.topic": "t"}
    for settings, complaint in [
        ({}, "neo4j.query: it is missing"),
        (query | {"neo4j.query": "RETRUN 1"}, "neo4j.query: Invalid input"),
        (query | {"neo4j.query.poll-interval": "5"}, "poll-interval: expected a duration"),
        (query | {"transforms": "mask"}, "transforms: Weir has no transforms"),
        (cdc | {"T.patterns": None}, "needs neo4j.cdc.topic"),
        (cdc | {"T.patterns": "(:A"}, r'patterns: expected "\)"'),
        (cdc | {"T.pattern": "()"}, "pattern: expected patterns"),
        (cdc | {"T.patterns.0.pattern": "()"}, "cannot be mixed"),
        (cdc | {"T.patterns": None, "T.patterns.1.pattern": "()"}, "has no patterns.0.pattern"),
        (cdc | {"T.patterns.0.metadata.user": "u"}, "metadata.user: a pattern takes"),
        (cdc | {"neo4j.payload-mode": "RAW_JSON_STRING"}, "only for a query"),
        (cdc | {"neo4j.start-from": "USER_PROVIDED", "neo4j.start-from.value": "A3V16"}, "the id of an event"),
    ]:
        with pytest.raises(ClientError, match=complaint):
            connector.put(settings)
    assert connector.name not in status(connector.neo4j)


def rebuild(connector, formats, strategy):
    """Has a sink connector build the graph again from the source connector's events."""
    neo4j = connector.neo4j
    wipe(neo4j)
    create_topic(connector.kafka, connector.topic, partitions=3)
    connector.constrain("k")
    connector.cdc({"T.patterns": "(), ()-[]->()"}, formats)
    connector.write_at_random(random.Random(7), 15, keys=6)
    connector.run(f"CREATE (:$L {EVERY_TYPE})")
    records, expected = connector.records(), snapshot(neo4j)
    assert_dense_and_ordered(records)
    connector.order("delete")
    neo4j.run("MATCH (n) DETACH DELETE n")
    converters = {key: value for key, value in formats.items() if "converter" in key}
    sink = {"connector.class": SINK, "topics": connector.topic, f"neo4j.cdc.{strategy}.topics": connector.topic}
    connector.put(sink | converters)

    def is_done():
        [row] = [row for name, row in status(neo4j).items() if name.startswith(connector.name)]
        assert row["state"] != "FAILED", row
        return row["records"] >= len(records)

    wait_until(is_done, 120, "the sink to take every event")
    assert snapshot(neo4j, hidden=("SourceEvent", "sourceId")) == expected


def test_a_sink_connector_rebuilds_the_graph(connector, line):
    mode, schemas, strategy = ("EXTENDED", "false", "schema") if line == "5" else ("COMPACT", "true", "source-id")
    formats = {"value.converter": JSON, "value.converter.schemas.enable": schemas, "neo4j.payload-mode": mode}
    rebuild(connector, formats, strategy)


@on_one_line
@pytest.mark.parametrize("converter", ["avro.AvroConverter", "json.JsonSchemaConverter", "protobuf.ProtobufConverter"])
def test_the_graph_is_rebuilt_through_a_registry(connector, registry, converter):
    formats = {"value.converter": f"io.confluent.connect.{converter}"}
    rebuild(connector, formats | {"value.converter.schema.registry.url": registry.url}, "schema")


@on_one_line
def test_a_registry_that_is_away_is_retried(connector, registry):
    with closing(Door(registry)) as door:
        door.answer = 503
        avro = {"key.converter": "io.confluent.connect.avro.AvroConverter"}
        connector.query(ROWS, avro | {"key.converter.schema.registry.url": door.url}, {"neo4j.payload-mode": "COMPACT"})
        connector.run("CREATE (:$L {k: 1, rev: 1})")
        connector.await_state("RETRYING", "503")
        door.answer = None
        [record] = wait_for_records(connector.kafka, connector.topic, 1)
    with SchemaRegistryClient({"url": registry.url}) as client:
        read = AvroDeserializer(client, conf={"subject.name.strategy.type": "TOPIC"})
        key = read(record.key, SerializationContext(connector.topic, MessageField.KEY))
    assert key == record.json["payload"] == {"k": 1, "rev": 1}


def test_a_query_loses_no_row(connector):
    connector.run("UNWIND range(1, 50) AS k CREATE (:$L {k: k, rev: 10 - k % 3})")
    connector.query(ROWS, {"neo4j.batch-size": 7})
    rows = connector.rows_through(10)
    assert sorted(row["k"] for row in rows) == list(range(1, 51)) and rows == sorted(rows, key=lambda row: row["rev"])
    with connector.neo4j.driver.session() as session, session.begin_transaction() as late:
        late.run(connector.fill("CREATE (:$L {k: 51, rev: 11}), (:$L {k: 52, rev: 12})")).consume()
        connector.run("CREATE (:$L {k: 52, rev: 12})")
        wait_for_records(connector.kafka, connector.topic, 51)
        assert connector.status()["details"]["lastCheck"] == 10
    assert [row["k"] for row in connector.rows_through(12)[50:]] == [52, 51, 52]


def test_a_querys_cursor_and_its_faults(connector):
    connector.run("CREATE (:$L {k: 1, rev: 1})-[:R]->(:$L {k: 2, rev: 2})")
    connector.query(ROWS, {"neo4j.start-from": "USER_PROVIDED", "neo4j.start-from.value": 1})
    assert connector.rows_through(2) == [{"k": 2, "rev": 2}]
    connector.run("CREATE (:$L:Bad {k: 3, rev: 2.5})")
    connector.await_state("FAILED", "must be an integer, and in one row is a float")
    connector.run("MATCH (n:$L:Bad) SET n.rev = 3")
    connector.await_state("RUNNING")
    connector.rows_through(3)
    connector.query(ROWS)
    connector.run("CREATE (:$L {k: 4, rev: 4})")
    assert [row["k"] for row in connector.rows_through(4)] == [2, 3, 4]

    whole = "MATCH (n:$L)-[r]->() WHERE n.rev > $lastCheck RETURN n, r, n.rev AS rev"
    connector.query(whole, {"neo4j.payload-mode": "EXTENDED"})
    row = connector.rows_through(1)[-1]
    assert (row["n"]["<labels>"], row["n"]["k"]["I64"], row["r"]["<type>"]) == ([connector.label], 1, "R")
    connector.query(whole, {"neo4j.payload-mode": "RAW_JSON_STRING", "neo4j.ignore-stored-offset": "true"})
    row = json.loads(connector.rows_through(1)[-1])
    assert (row["n"]["k"], row["r"]["<source.id>"]) == (1, row["n"]["<id>"])

    connector.query("CREATE (:$L:Written) RETURN 1 AS rev")
    connector.await_state("FAILED", "may only read")
    assert connector.run("MATCH (n:$L:Written) RETURN n") == []
    endless = "UNWIND range(1, 100000) AS a UNWIND range(1, 100000) AS b RETURN sum(a % b) AS rev"
    connector.query(endless, {"neo4j.query.timeout": "50ms"})
    connector.await_state("RETRYING", "longer than neo4j.query.timeout")


@on_one_line
def test_rest_calls(connector):
    def call(method, path, body=None):
        data = body and json.dumps(body).encode()
        url = f"{connector.neo4j.http}/streams{path}"
        with urlopen(Request(url, data, {"Content-Type": "application/json"}, method=method)) as response:
            return json.loads(response.read() or "null")

    config = connector.config({"neo4j.source-strategy": "CDC", "T.patterns": "(:$L)"})
    path = f"/connectors/{connector.name}"
    assert call("POST", "/connectors", {"name": connector.name, "config": config})["type"] == "source"
    assert SOURCE in [plugin["class"] for plugin in call("GET", "/connector-plugins")]
    assert call("GET", f"{path}/topics") == {connector.name: {"topics": [connector.topic]}}
    for order, state in [("pause", "PAUSED"), ("resume", "RUNNING")]:
        call("PUT", f"{path}/{order}")
        assert call("GET", f"{path}/status")["tasks"][0]["state"] == state
    call("POST", f"{path}/restart")
    connector.run("CREATE (:$L {k: 1})")
    [record] = connector.records()
    assert record.json["payload"]["event"]["state"]["after"]["properties"]["k"]["I64"] == 1
    assert [field["field"] for field in record.json["schema"]["fields"]] == ["id", "txId", "seq", "metadata", "event"]


@on_line("5")
def test_connectors_outlast_a_crash_and_a_broken_file(new_neo4j, kafka):
    neo4j = new_neo4j({"kafka.bootstrap.servers": kafka.address, "streams.source.enabled": False}, start=False)
    changes, rows = Connector(neo4j, kafka, ExitStack()), Connector(neo4j, kafka, ExitStack())
    rows.label = changes.label
    config = changes.config(PLAIN | {"neo4j.source-strategy": "CDC", "T.patterns": "(:$L)"})
    document, file = json.dumps({"name": changes.name, "config": config}), neo4j.home / "conf/streams.d/changes.json"
    file.parent.mkdir()
    file.write_text(document)
    neo4j.start()
    rows.query(ROWS)
    changes.run("CREATE (:$L {k: 0, rev: 0})")
    rows.rows_through(0)
    rows.order("pause")
    changes.records()
    for k in range(1, 30):
        changes.run("CREATE (:$L {k: $k, rev: $k})", k=k)
    neo4j.kill()

    file.write_text(document[:-1])
    neo4j.start()
    changes.await_state("FAILED", "changes.json")
    changes.run("CREATE (:$L {k: 30, rev: 30})")
    file.write_text(document)
    changes.await_state("RUNNING")
    assert [event["state"]["after"]["properties"]["k"] for event in changes.events()] == list(range(31))
    assert rows.status()["state"] == "PAUSED"
    rows.order("resume")
    assert [row["k"] for row in rows.rows_through(30)] == list(range(31))
