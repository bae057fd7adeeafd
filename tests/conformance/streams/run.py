"""Runs the Streams conformance scenarios against one running Neo4j server and its broker.

    python run.py bolt://127.0.0.1:7687 127.0.0.1:9092 FOLDER...

The format and the matching rules are in README.md. The database is emptied before every
scenario, so the runner refuses one that holds data unless given --wipe. Settings are changed in memory only.
"""

import argparse
import base64
import json
import logging
import math
import re
import sys
import time
import uuid
from pathlib import Path

from confluent_kafka import Consumer, KafkaError, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic
from neo4j import GraphDatabase, spatial
from neo4j import time as temporal
from neo4j.exceptions import DatabaseError, Neo4jError

PROBE = "ConformanceProbe"
DEFAULT_TOPIC = "neo4j"
OWN_NODE = f"none(l IN labels(n) WHERE l = '{PROBE}' OR l STARTS WITH '_')"
QUIET = 0.25  # seconds without a record after which no more are expected
TEMPORALS = {
    temporal.Date: "$date",
    temporal.Time: "$time",
    temporal.DateTime: "$datetime",
    temporal.Duration: "$duration",
}
WILDCARDS = {
    "<any>": lambda v: True,
    "<integer>": lambda v: type(v) is int,
    "<text>": lambda v: type(v) is str,
    "<now>": lambda v: type(v) is int and abs(v / 1000 - time.time()) < 600,
}
VARIABLE = re.compile(r"<(node|rel|tx)\d+>")
UNORDERED = {"labels", "constraints", "properties"}


class Mismatch(Exception):
    pass


def wait(condition, seconds, step=0.03):
    """Polls until `condition()` is truthy or the time is up, and returns its last value."""
    end = time.monotonic() + seconds
    while not (value := condition()) and time.monotonic() < end:
        time.sleep(step)
    return value


def show(value):
    return json.dumps(value, ensure_ascii=False)


# Values


def tagged(value):
    """A value from the driver, in the scenarios' notation."""
    if isinstance(value, spatial.Point):
        return {"$point": f"{value.srid}:" + ",".join(map(repr, value))}
    if tag := TEMPORALS.get(type(value)):
        zone = getattr(value, "tzinfo", None)
        name = getattr(zone, "zone", None) or getattr(zone, "key", None)
        if zone is None and tag in ("$time", "$datetime"):
            tag = "$local" + tag[1:]
        return {tag: value.iso_format().replace(".000000000", "") + (f"[{name}]" if name and name != "UTC" else "")}
    if isinstance(value, (bytes, bytearray)):
        return {"$bytes": base64.b64encode(value).decode()}
    if isinstance(value, float) and not math.isfinite(value):
        return {"$float": json.dumps(value)}
    if isinstance(value, list):
        return [tagged(v) for v in value]
    if isinstance(value, dict):
        return {k: tagged(v) for k, v in value.items()}
    return value


def resolve(value, columns):
    """Fills in {"$bytes": base64} and {"$column": name} in a scenario's inputs."""
    if isinstance(value, list):
        return [resolve(v, columns) for v in value]
    if not isinstance(value, dict):
        return value
    if list(value) == ["$bytes"]:
        return base64.b64decode(value["$bytes"])
    if list(value) == ["$column"]:
        return columns[value["$column"]]
    return {k: resolve(v, columns) for k, v in value.items()}


def encode(value):
    if value is None:
        return None
    raw = isinstance(value, dict) and list(value) == ["$raw"]
    return (value["$raw"] if raw else show(value)).encode()


def decode(data):
    def refuse(constant):
        raise ValueError(constant)

    if data is None:
        return None
    try:
        value = json.loads(data.decode(), parse_constant=refuse)
    except ValueError:
        value = None
    return {"$raw": data.decode(errors="replace")} if value is None else value


# Matching. Each function yields every way to extend `bound` (placeholder to actual id) so that its arguments agree.


def match(want, got, bound, name=None, closed=False):
    """`name` is the member that holds `want`; nothing inside a `closed` value may have extra members."""
    if isinstance(want, str) and want in WILDCARDS:
        if WILDCARDS[want](got):
            yield bound
    elif isinstance(want, str) and (variable := VARIABLE.fullmatch(want)):
        kind = variable[1]
        well_formed = type(got) is int if kind == "tx" else type(got) is str and got.isdigit()
        if (
            well_formed
            and bound.get(want, (kind, got)) == (kind, got)
            and (want in bound or (kind, got) not in bound.values())
        ):
            yield bound | {want: (kind, got)}
    elif type(want) is not type(got):
        return
    elif isinstance(want, dict):
        users_own = name in ("properties", "ids") or (name == "payload" and not want.keys() & {"id", "rels", "crs"})
        if want.keys() == got.keys() or (want.keys() < got.keys() and not closed and not users_own):
            yield from match_all([(want[k], got[k], k, closed or k in ("key", "data")) for k in want], bound)
    elif isinstance(want, list):
        if name in UNORDERED:
            yield from match_any_order(want, got, bound)
        elif len(want) == len(got):
            yield from match_all([(w, g, None, closed) for w, g in zip(want, got, strict=True)], bound)
    elif want == got and str(want) == str(got):  # the text tells 0.0 from -0.0
        yield bound


def match_all(pairs, bound):
    if not pairs:
        yield bound
        return
    want, got, name, closed = pairs[0]
    for extended in match(want, got, bound, name, closed):
        yield from match_all(pairs[1:], extended)


def match_any_order(wants, gots, bound):
    if len(wants) != len(gots):
        return
    if not wants:
        yield bound
        return
    for i, got in enumerate(gots):
        for extended in match(wants[0], got, bound):
            yield from match_any_order(wants[1:], gots[:i] + gots[i + 1 :], extended)


def match_groups(groups, bound):
    """Each group is a pair of lists that must agree in some order."""
    if not groups:
        yield bound
        return
    for extended in match_any_order(*groups[0], bound):
        yield from match_groups(groups[1:], extended)


def fits(want, got):
    return next(match(want, got, {}), None) is not None


def agree(what, want, got):
    if not fits(want, got):
        raise Mismatch(f"{what}\n      want {show(want)}\n      got  {show(got)}")


def agree_groups(groups):
    """`groups` maps a description to a pair of lists; the first one that cannot be made to agree is reported."""
    pairs = list(groups.values())
    for n, (what, (wants, gots)) in enumerate(groups.items(), 1):
        if next(match_groups(pairs[:n], {}), None) is None:
            lines = [f"want {show(w)}" for w in wants if not any(fits(w, g) for g in gots)]
            lines += [f"got  {show(g)}" for g in gots if not any(fits(w, g) for w in wants)]
            raise Mismatch(
                "\n      ".join(
                    [f"{what}: {len(wants)} wanted, {len(gots)} found", *(lines or ["the ids or counts disagree"])]
                )
            )


def meta(record):
    return record["value"].get("meta") if isinstance(record["value"], dict) else None


def check_source(scenario, got):
    agree("failing transactions", scenario.get("errors", []), got["errors"])
    agree("rows", scenario.get("rows", []), got["rows"])
    groups = {}
    for topic, wants in scenario["topics"].items():
        gots = got["topics"][topic]
        if len(wants) != len(gots):
            agree_groups({topic: ([{k: v for k, v in w.items() if k != "tx"} for w in wants], gots)})
        wants = sorted(wants, key=lambda w: w.get("partition", 0))
        for i, (want, record) in enumerate(zip(wants, gots, strict=True)):
            group = f"transaction {want['tx']}" if "tx" in want else f"record {i}"
            pair = groups.setdefault(f"{topic}, partition {want.get('partition', 0)}, {group}", ([], []))
            pair[0].append({k: v for k, v in want.items() if k != "tx"})
            pair[1].append(record)
    agree_groups(groups)
    for topic, records in got["topics"].items():
        positions = [(r["partition"], m["txId"], m["txEventId"]) for r in records if (m := meta(r))]
        if positions != sorted(set(positions)):
            raise Mismatch(f"{topic}: (partition, txId, txEventId) does not ascend: {positions}")


def check_consume(scenario, got):
    for call, rows in zip(scenario["calls"], got, strict=True):
        agree(call["call"], call["rows"], rows)


def check_sink(scenario, got):
    def with_ids(graph, id_of):
        return (
            [{"id": id_of(i)} | n for i, n in enumerate(graph["nodes"])],
            [r | {"start": id_of(r["start"]), "end": id_of(r["end"])} for r in graph["relationships"]],
        )

    want, have = with_ids(scenario["graph"], "<node{}>".format), with_ids(got["graph"], str)
    agree_groups({"nodes": (want[0], have[0]), "relationships": (want[1], have[1])})
    agree("dead letters", scenario["dead_letters"], got["dead_letters"])
    if "dead_letter_headers" in scenario:
        agree("dead letter headers", scenario["dead_letter_headers"], got["dead_letter_headers"])


class Runner:
    """Plays scenarios; `source`, `consume` and `sink` each return what the server did."""

    def __init__(self, driver, broker, patience):
        self.session, self.broker, self.patience = driver.session(database="neo4j"), broker, patience
        self.admin = AdminClient({"bootstrap.servers": broker})
        self.producer = Producer({"bootstrap.servers": broker, "linger.ms": 0})
        self.reader = self.consumer("conformance-reader")
        self.applied, self.prefix, self.partitions, self.messages = [], None, [], []

    def consumer(self, group):
        return Consumer(
            {
                "bootstrap.servers": self.broker,
                "group.id": group,
                "enable.auto.commit": False,
                "fetch.wait.max.ms": 10,
                "isolation.level": "read_committed",
                "topic.metadata.refresh.fast.interval.ms": 20,
            }
        )

    def cypher(self, statement, **parameters):
        return self.session.run(statement, parameters).data()

    def fresh(self, scenario):
        """The scenario with topic and group names that no earlier run has used."""
        self.prefix = f"c{uuid.uuid4().hex[:10]}-"
        return json.loads(json.dumps(scenario).replace("topic-", self.prefix))

    def wipe(self):
        self.cypher("MATCH (n) WHERE none(l IN labels(n) WHERE l STARTS WITH '_') DETACH DELETE n")
        for row in self.cypher("SHOW CONSTRAINTS YIELD name, labelsOrTypes"):
            if not row["labelsOrTypes"][0].startswith("_"):
                self.cypher(f"DROP CONSTRAINT `{row['name']}`")

    def prepare(self, scenario, *more_topics):
        """Empties the graph, creates the topics and runs the setup; returns the columns that the setup returned."""
        self.wipe()
        names = {*scenario.get("topics", ()), *(r["topic"] for r in scenario.get("records", ())), *more_topics}
        counts = {name: scenario.get("partitions", {}).get(name, 1) for name in names}
        for future in self.admin.create_topics([NewTopic(t, n) for t, n in counts.items()]).values():
            try:
                future.result()
            except KafkaException as error:
                if error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                    raise
        self.partitions = [(t, p) for t, n in counts.items() for p in range(n)]
        return {
            k: v for statement in scenario.get("setup", ()) for row in self.cypher(statement) for k, v in row.items()
        }

    def configure(self, settings):
        if self.applied:
            self.cypher("CALL streams.configuration.remove($keys, {save: false})", keys=self.applied)
        self.applied = list(settings)
        if settings:
            self.cypher("CALL streams.configuration.set($settings, {save: false})", settings=settings)

    def end_offset(self, topic, partition=0):
        def ask():
            try:
                return self.reader.get_watermark_offsets(TopicPartition(topic, partition), timeout=5)
            except KafkaException:  # a new topic has no leader for a moment
                return None

        if not (offsets := wait(ask, self.patience)):
            raise Mismatch(f"the broker gave no offsets for {topic}")
        return offsets[1]

    def read(self, starts):
        self.reader.assign([TopicPartition(t, p, offset) for (t, p), offset in starts.items()])
        self.messages = []

    def poll(self, seconds):
        message = self.reader.poll(seconds)
        if message is not None and not message.error():
            self.messages.append(message)
        return message is not None

    def drain(self, enough):
        """Reads until `enough()` holds or patience ends, then until the topics are quiet."""
        wait(lambda: enough() or (self.poll(0.02) and enough()), self.patience, 0)
        while self.poll(QUIET):
            pass

    def probe(self, topic, repeat):
        """Commits a marker node and reads until its event arrives. Settings apply in the background, hence `repeat`."""
        token = uuid.uuid4().hex

        def arrived():
            return any(m.topic() == topic and token.encode() in (m.value() or b"") for m in self.messages)

        def attempt():
            try:
                self.cypher(f"CREATE (:{PROBE} {{token: $token}})", token=token)
            except DatabaseError:  # 4.1.9 can fail a commit that overlaps a change of settings
                if not repeat:
                    raise
            return wait(lambda: self.poll(0.02) and arrived(), 0.2 if repeat else 30, 0)

        if not wait(attempt, 30 if repeat else 0):
            raise Mismatch(f"no change event reached {topic}")

    def start_source(self, scenario):
        """Applies the settings, waits until they are in force, and starts reading; returns the marker topic."""
        settings = dict(scenario.get("settings", {}))
        ruled = any(key.startswith("streams.source.topic.") for key in settings)
        topic = self.prefix + "probe" if ruled or DEFAULT_TOPIC not in scenario.get("topics", ()) else DEFAULT_TOPIC
        if topic != DEFAULT_TOPIC:
            settings[f"streams.source.topic.nodes.{topic}"] = PROBE
        self.prepare(scenario, topic)
        self.read({(topic, 0): self.end_offset(topic)})
        self.configure(settings)
        self.probe(topic, repeat=True)
        self.read({key: self.end_offset(*key) for key in self.partitions})
        return topic

    def transact(self, statements, parameters):
        with self.session.begin_transaction() as tx:
            rows = [tagged(row) for s in statements if s != "ROLLBACK" for row in tx.run(s, parameters).data()]
            tx.rollback() if statements[-1] == "ROLLBACK" else tx.commit()
        return rows

    def records(self, topic):
        found = [m for m in self.messages if m.topic() == topic and PROBE.encode() not in (m.value() or b"")]
        return [
            {
                "key": decode(m.key()),
                "key_text": m.key() and m.key().decode(errors="replace"),
                "partition": m.partition(),
                "value": decode(m.value()),
            }
            for m in sorted(found, key=lambda m: m.partition())
        ]

    def source(self, scenario):
        marker_topic = self.start_source(scenario)
        rows, errors = [], []
        for i, statements in enumerate(scenario["transactions"]):
            try:
                rows += self.transact(statements, resolve(scenario.get("parameters", {}), {}))
            except Neo4jError as error:
                if "errors" not in scenario:
                    raise Mismatch(f"transaction {i}: {error.message}") from error
                errors.append(i)
        self.probe(marker_topic, repeat=False)
        self.drain(lambda: all(len(self.records(t)) >= len(want) for t, want in scenario["topics"].items()))
        return {"rows": rows, "errors": errors, "topics": {t: self.records(t) for t in scenario["topics"]}}

    def produce(self, records, columns):
        sent = [(encode(resolve(r.get("key"), columns)), encode(resolve(r["value"], columns))) for r in records]
        for record, (key, value) in zip(records, sent, strict=True):
            self.producer.produce(record["topic"], value, key, partition=record.get("partition", 0))
        if self.producer.flush(30):
            raise Mismatch("the broker did not take the records")
        return sent

    def consume(self, scenario):
        self.start_source(scenario)
        self.produce(scenario["records"], {})
        wait(lambda: self.cypher("CALL streams.sink.status()")[0]["value"] != "UNKNOWN", self.patience)
        return [tagged(self.cypher(call["call"])) for call in scenario["calls"]]

    def graph(self):
        nodes = self.cypher(
            f"MATCH (n) WHERE {OWN_NODE} RETURN id(n) AS id, labels(n) AS labels, "
            "properties(n) AS properties ORDER BY id"
        )
        index = {node.pop("id"): i for i, node in enumerate(nodes)}
        rels = self.cypher(
            "MATCH (a)-[r]->(b) RETURN type(r) AS type, id(a) AS start, id(b) AS end, "
            "properties(r) AS properties ORDER BY id(r)"
        )
        return tagged(
            {
                "nodes": nodes,
                "relationships": [
                    r | {"start": index[r["start"]], "end": index[r["end"]]}
                    for r in rels
                    if r["start"] in index and r["end"] in index
                ],
            }
        )

    def sink(self, scenario):
        queue = scenario["settings"].get("streams.sink.errors.deadletterqueue.topic.name")
        columns = self.prepare(scenario, *filter(None, [queue]))
        sent = self.produce(scenario["records"], columns)
        ends = {key: self.end_offset(*key) for key in self.partitions}
        self.read({(queue, 0): 0} if queue else {})
        ends.pop((queue, 0), None)
        group = self.consumer(self.prefix + "sink")  # never joins: it only reads the group's offsets
        try:
            self.configure(
                {
                    "streams.sink.enabled": "true",
                    "kafka.group.id": self.prefix + "sink",
                    "kafka.auto.commit.interval.ms": "100",
                }
                | scenario["settings"]
            )
            done = wait(
                lambda: all(
                    p.offset >= ends[p.topic, p.partition]
                    for p in group.committed([TopicPartition(*key) for key in ends], timeout=30)
                ),
                3 * self.patience,
            )
        finally:
            group.close()
        if queue:
            self.drain(lambda: len(self.messages) >= len(scenario["dead_letters"]))
        letters = sorted(
            ((sent.index(pair) if (pair := (m.key(), m.value())) in sent else -1, m) for m in self.messages),
            key=lambda x: x[0],
        )
        return {
            "done": done,
            "graph": self.graph(),
            "dead_letters": [i for i, _ in letters],
            "dead_letter_headers": [{k: v and v.decode() for k, v in m.headers() or ()} for _, m in letters],
        }

    def run(self, scenario):
        scenario = self.fresh(scenario)
        if "transactions" in scenario:
            check_source(scenario, self.source(scenario))
        elif "calls" in scenario:
            check_consume(scenario, self.consume(scenario))
        else:
            got = self.sink(scenario)
            check_sink(scenario, got)
            if not got["done"]:
                raise Mismatch(
                    "the graph is right, but the consumer group's offsets did not reach the end of the topics"
                )

    def close(self):
        try:
            self.wipe()
            self.configure({})
        finally:
            self.reader.close()
            self.session.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("uri", help="Bolt URI of a server whose streams.conf names the broker and no topics")
    parser.add_argument("broker", help="host:port")
    parser.add_argument("paths", nargs="+", type=Path, help="scenario folders or files")
    parser.add_argument("-k", "--only", default="", help="regular expression over 'file: name (origin)'")
    parser.add_argument("--auth", help="user:password")
    parser.add_argument(
        "--patience", type=float, default=5, help="seconds to wait for a record that is due (default 5)"
    )
    parser.add_argument("--wipe", action="store_true", help="delete whatever the database holds")
    args = parser.parse_args()

    files = [f for path in args.paths for f in (sorted(path.glob("*.json")) if path.is_dir() else [path])]
    scenarios = [
        (f"{f.stem}: {s['name']} ({s['origin']})", s) for f in files for s in json.loads(f.read_text(encoding="utf-8"))
    ]
    passed = failed = 0
    with GraphDatabase.driver(args.uri, auth=args.auth and tuple(args.auth.split(":", 1))) as driver:
        runner = Runner(driver, args.broker, args.patience)
        if not args.wipe and runner.graph()["nodes"]:
            sys.exit("the database is not empty; pass --wipe to let the runner delete its contents")
        try:
            for title, scenario in scenarios:
                if not re.search(args.only, title):
                    continue
                try:
                    runner.run(scenario)
                    passed += 1
                    print(f"ok    {title}", flush=True)
                except (Mismatch, Neo4jError, KafkaException) as error:
                    failed += 1
                    print(f"FAIL  {title}\n      {error}", flush=True)
        finally:
            runner.close()
    print(f"{passed} passed, {failed} failed")
    return 1 if failed or not passed else 0


if __name__ == "__main__":
    logging.getLogger("neo4j.notifications").setLevel(logging.ERROR)  # id() is deprecated, but it is what 4.4 has
    sys.exit(main())
