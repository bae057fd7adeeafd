"""Avro, JSON Schema and Protobuf, against a real registry, Confluent's Python serializers and Kafka's JsonConverter."""

import json
import subprocess
from base64 import b64encode
from contextlib import ExitStack, closing
from datetime import date, datetime, time, timezone
from decimal import Decimal
from pathlib import Path

import pytest
from confluent_kafka.schema_registry import Schema, SchemaReference, SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONDeserializer, JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer, ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from neo4j.exceptions import ClientError, Neo4jError

from devtools.releases import kafka_jars
from devtools.servers.jvm import QUICK_START, java
from devtools.servers.ports import LOOPBACK, free_port
from graphs import configured
from registries import Door, message_class, mutual_tls
from sinks import TOLERANT, LiveSinks, values, wait_for_sink, wipe
from source_support import await_source, sent
from support import Record, create_topic, produce, unique_name, wait_for_records, wait_until

# Neo4j's release plays no part in a format.
pytestmark = pytest.mark.parametrize("line", ["5"], indirect=True)

URL = "kafka.schema.registry.url"
AVRO = "io.confluent.kafka.serializers.KafkaAvroDeserializer"
BY_TOPIC = {"subject.name.strategy.type": "TOPIC"}
EVERY_TYPE = """{
    b: true, i: -9007199254740993, f: 7.0, s: 'Tromsø ⚓', bytes: $bytes, d: date('2031-04-09'),
    lt: localtime('07:15:00.25'), ldt: localdatetime('2031-04-09T07:15'), t: time('07:15-03:30'),
    zdt: datetime('2031-04-09T07:15[Europe/Oslo]'), span: duration('P1M3DT90.5S'), none: null, `home port`: 'Bodø',
    place: point({longitude: 5.32, latitude: 60.39}), list: [3, 5], empty: [], days: [date('2031-04-09')],
    inner: {places: [point({x: 1, y: 2, z: 3})]}
}"""


@pytest.fixture
def client(registry):
    with SchemaRegistryClient({"url": registry.url}) as it:
        yield it


@pytest.fixture
def new_door(registry):
    with ExitStack() as doors:
        yield lambda **options: doors.enter_context(closing(Door(registry, **options)))


@pytest.fixture
def topic(kafka):
    return create_topic(kafka, unique_name())


@pytest.fixture
def sinks(neo4j):
    with closing(LiveSinks(neo4j)) as live:
        yield live


def context(topic, field=MessageField.VALUE):
    return SerializationContext(topic, field)


def record_schema(name, /, **fields):
    described = [{"name": field, "type": kind} for field, kind in fields.items()]
    return json.dumps({"type": "record", "name": name, "fields": described})


def avro(client, topic, schema, datum, field=MessageField.VALUE):
    return AvroSerializer(client, schema, conf=BY_TOPIC)(datum, context(topic, field))


def counted(client, topic, count):
    return [avro(client, topic, record_schema("Count", i="long"), {"i": i}) for i in range(count)]


def consume(neo4j, topic, **options):
    query = "CALL streams.consume($topic, $options) YIELD event RETURN event.data AS data"
    return [row["data"] for row in neo4j.run(query, topic=topic, options={"commit": False} | options)]


def publish(neo4j, topic, payload, procedure="publish", **options):
    neo4j.run(f"CALL streams.{procedure}($topic, {payload}, $options)", topic=topic, options=options, bytes=b"\1\2\xff")


def test_reads_avro_with_logical_types_references_and_versions(neo4j, kafka, registry, client, topic):
    port = unique_name("port")
    client.register_schema(port, Schema(record_schema("sea.Port", name="string"), "AVRO"))
    fields = {
        "home": "sea.Port",
        "fee": {"type": "bytes", "logicalType": "decimal", "precision": 30, "scale": 2},
        "built": {"type": "int", "logicalType": "date"},
        "seen": {"type": "long", "logicalType": "timestamp-micros"},
        "tide": {"type": "long", "connect.name": "io.debezium.time.MicroTime"},
        "kind": {"type": "enum", "name": "Kind", "symbols": ["TUG", "FERRY"]},
        "cargo": {"type": "map", "values": {"type": "array", "items": ["null", "double"]}},
    }
    ship = {
        "home": {"name": "Bodø"},
        "fee": Decimal("-1234567890123456789012.40"),
        "built": date(1969, 4, 9),
        "seen": datetime(2031, 4, 9, 7, 15, 0, 250001, timezone.utc),
        "tide": 3_600_000_001,
        "kind": "FERRY",
        "cargo": {"fish": [1.5, None]},
    }
    references = [SchemaReference("sea.Port", port, 1)]
    old, new = (
        Schema(record_schema("sea.Ship", **each), "AVRO", references) for each in (fields, fields | {"crew": "int"})
    )
    produce(kafka, topic, [avro(client, topic, schema, ship | {"crew": 4}) for schema in (old, new, old)])
    expected = ship | {"fee": str(ship["fee"]), "seen": ship["seen"].replace(tzinfo=None), "tide": time(1, 0, 0, 1)}
    read = consume(neo4j, topic, valueDeserializer=AVRO, schemaRegistryUrl=registry.url)
    assert read == [expected, expected | {"crew": 4}, expected]


def test_reads_json_schema_through_a_reference(neo4j, kafka, registry, client, topic):
    day = unique_name("day")
    days = {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "type": "integer",
        "title": "org.apache.kafka.connect.data.Date",
    }
    client.register_schema(day, Schema(json.dumps(days), "JSON"))
    text = json.dumps({"title": "Ship", "type": "object", "properties": {"built": {"$ref": "day.json"}}})
    serializer = JSONSerializer(Schema(text, "JSON", [SchemaReference("day.json", day, 1)]), client, conf=BY_TOPIC)
    produce(kafka, topic, [serializer({"built": 1, "name": "Skarv"}, context(topic))])
    read = consume(neo4j, topic, valueDeserializer="json-schema", schemaRegistryUrl=registry.url)
    assert read == [{"built": date(1970, 1, 2), "name": "Skarv"}]


PORT_PROTO = 'syntax = "proto3"; package sea; message Port { string name = 1; }'
FLEET_PROTO = """syntax = "proto3";
package sea.fleet;
import "PORT"; import "google/protobuf/timestamp.proto"; import "google/protobuf/wrappers.proto";
message Unused { bool b = 1; }
message Fleet {
  message Ship {
    enum Kind { TUG = 0; FERRY = 1; }
    Port home = 1; Kind kind = 2; google.protobuf.Timestamp seen = 3; google.protobuf.Int32Value crew = 4;
    map<string, sint64> cargo = 5; repeated float drafts = 6; optional string note = 7; fixed32 imo = 300;
    oneof call { string sign = 8; int64 mmsi = 9; }
  }
}"""


@pytest.mark.parametrize("registered_as", ["descriptor", "text"])
def test_reads_protobuf(neo4j, kafka, registry, client, topic, tmp_path, registered_as):
    port = f"{unique_name('port')}.proto"
    fleet = FLEET_PROTO.replace("PORT", port)
    ship = message_class(tmp_path, {port: PORT_PROTO, "fleet.proto": fleet}, "sea.fleet.Fleet.Ship")
    plain = {"home": {"name": "Bodø"}, "kind": "FERRY", "cargo": {"fish": -3}, "drafts": [1.5, 2], "imo": 2**32 - 1}
    message = ship(**plain, seen={"seconds": 60, "nanos": 1000}, crew={"value": 0}, mmsi=257)
    if registered_as == "descriptor":
        framed = ProtobufSerializer(ship, client, BY_TOPIC)(message, context(topic))
    else:
        client.register_schema(port, Schema(PORT_PROTO, "PROTOBUF"))
        number = client.register_schema(f"{topic}-value", Schema(fleet, "PROTOBUF", [SchemaReference(port, port, 1)]))
        framed = b"\0" + number.to_bytes(4, "big") + b"\4\2\0" + message.SerializeToString()
    produce(kafka, topic, [framed])
    rest = {"seen": datetime(1970, 1, 1, 0, 1, 0, 1), "crew": 0, "note": None, "sign": None, "mmsi": 257}
    assert consume(neo4j, topic, valueDeserializer="protobuf", schemaRegistryUrl=registry.url) == [plain | rest]


@pytest.mark.parametrize("mode", ["COMPACT", "EXTENDED"])
@pytest.mark.parametrize("name", ["avro", "json-schema", "protobuf"])
def test_peers_and_weir_read_what_is_published(neo4j, kafka, registry, client, topic, tmp_path, name, mode):
    with configured(neo4j, {URL: registry.url}):
        for procedure in ("publish", "publish.sync"):
            publish(neo4j, topic, EVERY_TYPE, procedure, format=name, payloadMode=mode, schemaName="sea.Ship")
        first, second = sent(neo4j, kafka, topic)
        [back, _] = consume(neo4j, topic, valueDeserializer=name)
    assert first.value == second.value
    if name == "protobuf":
        text = client.get_latest_version(f"{topic}-value").schema.schema_str
        ship = message_class(tmp_path, {"ship.proto": text}, "sea.Ship")
        read = ProtobufDeserializer(ship, BY_TOPIC)(first.value, context(topic))
        field = getattr
    else:
        deserializer = (
            AvroDeserializer(client, conf=BY_TOPIC)
            if name == "avro"
            else JSONDeserializer(None, schema_registry_client=client, conf=BY_TOPIC)
        )
        read, field = deserializer(first.value, context(topic)), dict.get
    slots = {"i": "I64", "s": "S", "zdt": "TZDT", "place": "SP"}
    seen = {
        key: field(field(read, key), slot) if mode == "EXTENDED" else field(read, key) for key, slot in slots.items()
    }
    assert field(seen.pop("place"), "x") == 5.32
    assert seen == {"i": -9007199254740993, "s": "Tromsø ⚓", "zdt": "2031-04-09T07:15:00+02:00[Europe/Oslo]"}
    original = neo4j.run(f"RETURN {EVERY_TYPE} AS it", bytes=b"\1\2\xff")[0]["it"]
    differing = {key for key in original if back[key] != original[key]}
    assert differing == ({"d", "lt", "ldt", "t", "zdt", "days"} if (name, mode) == ("protobuf", "COMPACT") else set())


def test_kafkas_converter_reads_envelopes_and_writes_the_same(neo4j, kafka, topic, tmp_path):
    for mode in ("COMPACT", "EXTENDED"):
        publish(neo4j, topic, EVERY_TYPE, format="connect-json", payloadMode=mode)
    records = sent(neo4j, kafka, topic)
    files = [tmp_path / str(record.offset) for record in records]
    for file, record in zip(files, records, strict=True):
        file.write_bytes(record.value)
    program = [java(17), *QUICK_START, "-cp", kafka_jars() / "*", Path(__file__).with_name("ReadEnvelopes.java")]
    written = subprocess.run([*program, *files], check=True, capture_output=True).stdout.splitlines()
    assert written == [record.value for record in records]


@pytest.mark.parametrize("name", ["avro", "json-schema", "protobuf"])
def test_a_bare_key_and_value_come_back(neo4j, registry, topic, name):
    with configured(neo4j, {URL: registry.url}):
        publish(neo4j, topic, "417", "publish.sync", format=name, keyFormat=name, key="dock-4")
        options = {"keyDeserializer": name, "valueDeserializer": name}
        [row] = neo4j.run("CALL streams.consume($topic, $options)", topic=topic, options=options)
    assert (row["event"]["key"], row["event"]["data"]) == ("dock-4", 417)


def test_keys_given_schemas_and_subjects(neo4j, kafka, registry, client, topic):
    schema = {"type": "struct", "name": "sea.Key", "fields": [{"field": "imo", "type": "int32"}]}
    options = {"key": {"imo": 9301}, "keyFormat": "avro", "keySchema": schema, "format": "string"}
    with configured(neo4j, {URL: registry.url, "kafka.key.subject.name.strategy": "TopicRecordNameStrategy"}):
        publish(neo4j, topic, "''", **options)
        [record] = sent(neo4j, kafka, topic)
        with pytest.raises(ClientError, match="the key: field imo: the schema says int32, and the value is a string"):
            publish(neo4j, topic, "1", **options | {"key": {"imo": "9301"}})
    number = client.get_latest_version(f"{topic}-sea.Key").schema_id
    assert (record.key, record.value) == (b"\0" + number.to_bytes(4, "big") + b"\xaa\x91\x01", b"")
    with pytest.raises(ClientError, match=r"needs a schema\.registry\.url"):
        publish(neo4j, topic, "1", format="avro")


@pytest.mark.parametrize("transactional", [False, True])
def test_a_commit_does_not_wait_for_the_registry(neo4j, kafka, client, new_door, topic, transactional):
    door, other = new_door(), create_topic(kafka, unique_name())
    door.answer = 503
    with configured(neo4j, {URL: door.url} | ({"kafka.transactional.id": unique_name()} if transactional else {})):
        publish(neo4j, topic, "{i: 0}")
        publish(neo4j, topic, "{i: 1}", format="avro")
        neo4j.run("CREATE (:Logged) WITH 2 AS i CALL streams.publish($t, {i: i}, {format: 'avro'}) FINISH", t=topic)
        if not transactional:
            publish(neo4j, other, "'unhindered'")
            wait_for_records(kafka, other, 1)
        await_source(neo4j, "RETRYING", "HTTP 503")
        with pytest.raises(Neo4jError, match="HTTP 503"):
            publish(neo4j, topic, "{i: 9}", "publish.sync", format="avro")
        door.answer = None
        plain, *framed = sent(neo4j, kafka, topic, "read_committed")
    wipe(neo4j)
    read = [AvroDeserializer(client, conf=BY_TOPIC)(record.value, context(topic)) for record in framed]
    assert [plain.json["payload"], *read] == [{"i": 0}, {"i": 1}, {"i": 2}]
    await_source(neo4j, "RUNNING")


def test_an_incompatible_schema_holds_its_topic_until_it_is_allowed_or_skipped(neo4j, kafka, registry, client, topic):
    with configured(neo4j, {URL: registry.url}):
        publish(neo4j, topic, "{i: 1}", "publish.sync", format="avro")
        client.set_compatibility(f"{topic}-value", "BACKWARD")
        for payload in ("{i: 'two'}", "{i: 3}", "{i: false}"):
            publish(neo4j, topic, payload, format="avro")
        await_source(neo4j, "FAILED", "HTTP 409", "streams.source.skip")
        neo4j.run("CALL streams.source.skip({topic: $topic})", topic=topic)
        wait_for_records(kafka, topic, 2)
        await_source(neo4j, "FAILED", "HTTP 409")
        client.set_compatibility(f"{topic}-value", "NONE")
        wait_for_records(kafka, topic, 3)
        assert consume(neo4j, topic, valueDeserializer="avro") == [{"i": 1}, {"i": 3}, {"i": False}]


def test_a_sink_waits_for_the_registry_and_rejects_only_bad_records(neo4j, kafka, client, new_door, sinks, topic):
    door, dead = new_door(authorization="Basic " + b64encode(b"me:hush").decode()), unique_name()
    good = counted(client, topic, 300)
    bad = [b"{}", b"\0\x7f\0\0\0\2", good[1] + b"\0"]
    produce(kafka, topic, [*good[:100], *bad, *good[100:]])
    sinks.set(
        TOLERANT
        | {
            f"streams.sink.topic.cypher.{topic}": "CREATE (:Count {i: event.i})",
            "streams.sink.errors.deadletterqueue.topic.name": dead,
            "kafka.value.deserializer": AVRO,
            URL: f"http://{LOOPBACK}:{door.server_port}/wrong",
            "kafka.basic.auth.user.info": "me:hush",
        }
    )
    wait_for_sink(neo4j, topic, lambda row: "HTTP 404" in (row["lastError"] or ""), state="RETRYING")
    with pytest.raises(ClientError, match=r"could send kafka\.basic\.auth\.user\.info elsewhere"):
        sinks.set({URL: door.url})
    sinks.set({URL: door.url, "kafka.basic.auth.user.info": "me:wrong"})
    wait_for_sink(neo4j, topic, lambda row: "HTTP 401" in (row["lastError"] or ""), state="RETRYING")
    sinks.set({"kafka.basic.auth.user.info": "me:hush"})
    wait_until(lambda: values(neo4j, "Count") == list(range(300)))
    assert [record.value for record in wait_for_records(kafka, dead, 3)] == bad
    assert len(door.requests) < 100
    assert "hush" not in neo4j.log() + neo4j.debug_log() + str(neo4j.run("CALL streams.configuration.get()"))


def test_a_silent_registry_does_not_delay_a_stop(neo4j, kafka, client, new_door, sinks, topic):
    door = new_door()
    door.answer = "silence"
    produce(kafka, topic, counted(client, topic, 1))
    silent = {URL: door.url, "kafka.value.deserializer": AVRO, "kafka.http.read.timeout.ms": "600000"}
    sinks.set(silent | {f"streams.sink.topic.cypher.{topic}": "CREATE (:Count)"})
    wait_until(lambda: door.requests)
    sinks.set({"streams.sink.enabled": "false"})
    wait_for_sink(neo4j, topic, state="STOPPED")
    with pytest.raises(Neo4jError, match=r"(?i)time(d )?out"):
        consume(neo4j, topic, **{"kafka.http.read.timeout.ms": 50, "kafka.http.connect.timeout.ms": 50})


def test_a_connector_reads_keys_and_values(neo4j, kafka, registry, client, topic):
    name = unique_name("connector")
    config = {
        "connector.class": "org.neo4j.connectors.kafka.sink.Neo4jConnector",
        "topics": topic,
        f"neo4j.cypher.topic.{topic}": "CREATE (:Ship {i: [toString(__key.imo), __value.call.string]})",
    }
    for part in ("key", "value"):
        config[f"{part}.converter"] = "io.confluent.connect.avro.AvroConverter"
        config[f"{part}.converter.schema.registry.url"] = registry.url
    key = avro(client, topic, record_schema("Key", imo="int"), {"imo": 9301}, MessageField.KEY)
    produce(
        kafka, topic, [Record(avro(client, topic, record_schema("Ship", call=["string", "long"]), {"call": "LA"}), key)]
    )
    put = "CALL streams.connector.put($name, $config)"
    with pytest.raises(ClientError, match="can be set only in a file"):
        neo4j.run(put, name=name, config=config | {"key.converter.schema.registry.ssl.ca.location": "ca.pem"})
    neo4j.run(put, name=name, config=config)
    try:
        wait_until(lambda: values(neo4j, "Ship") == [["9301", "LA"]])
    finally:
        neo4j.run("CALL streams.connector.delete($name)", name=name)
        wipe(neo4j)


def test_credentials_stay_with_their_registry(neo4j, kafka, client, new_door, topic):
    usual, other = new_door(authorization="Bearer hush"), new_door()
    produce(kafka, topic, counted(client, topic, 1))
    away = f"http://{LOOPBACK}:{free_port()}"
    with configured(neo4j, {URL: f"{away}, {usual.url}/", "kafka.bearer.auth.token": "hush"}):
        assert consume(neo4j, topic, valueDeserializer="avro") == [{"i": 0}]
        assert consume(neo4j, topic, valueDeserializer="avro", schemaRegistryUrl=other.url) == [{"i": 0}]
        usual.answer = 307
        with pytest.raises(Neo4jError, match="HTTP 307"):
            consume(neo4j, topic, valueDeserializer="avro")
    assert [authorization for _, authorization in other.requests] == [None]
    assert not any("elsewhere" in path for path, _ in usual.requests)


def test_tls_checks_both_sides(neo4j, kafka, client, new_door, topic, tmp_path):
    tls, certificate, key = mutual_tls(tmp_path)
    produce(kafka, topic, counted(client, topic, 1))
    options = {"valueDeserializer": "avro", "schemaRegistryUrl": new_door(tls=tls).url}
    trust = {"kafka.schema.registry.ssl.truststore.certificates": certificate.read_text()}
    identity = {
        "kafka.schema.registry.ssl.keystore.certificate.chain": certificate.read_text(),
        "kafka.schema.registry.ssl.keystore.key": key.read_text(),
    }
    for lacking in (identity, trust):
        with pytest.raises(Neo4jError, match="the schema registry at https"):
            consume(neo4j, topic, **options, **lacking)
    assert consume(neo4j, topic, **options, **trust, **identity) == [{"i": 0}]
