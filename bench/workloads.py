"""Seeded sink workloads, and one way of timing a drain for every contestant.

    w = WORKLOADS["cud-node-merge"]()            # 300,000 records over 4 partitions
    fill(broker, "t", w); prepare(driver, w)
    measure(bolt_loader.drain(broker, uri, "t", w), len(w.records), {"neo4j": pid}); check(driver, w)

Records that depend on each other share a partition, so the final graph is the same however partitions interleave.
Every write stores the record's number as `seq`; the check compares counts and sums of `seq` with a model, which
catches lost, doubled and reordered writes.
"""

import json
import random
import threading
import time
from dataclasses import dataclass, field

import psutil
from confluent_kafka import Producer
from confluent_kafka.admin import AdminClient, NewTopic

PARTITIONS = 4
COUNT = 300_000
WORDS = "amber birch cedar delta ember fjord grove heath islet juniper kelp larch marsh nettle osprey pine".split()
encode = json.JSONEncoder(separators=(",", ":")).encode


@dataclass
class Workload:
    name: str
    strategy: dict  # streams.conf settings; TOPIC stands for the topic's name
    setup: list  # Cypher, each in its own auto-commit transaction
    records: list = field(default_factory=list)  # (partition, key, value), as bytes
    nodes: dict = field(default_factory=dict)  # the model: identity -> seq
    relationships: dict = field(default_factory=dict)

    def add(self, owner, key, value):
        self.records.append((owner % PARTITIONS, str(key).encode(), encode(value).encode()))

    def expected(self):
        return [len(self.nodes), sum(self.nodes.values()), len(self.relationships), sum(self.relationships.values())]


def unique(label, key):
    return f"CREATE CONSTRAINT FOR (n:{label}) REQUIRE n.{key} IS UNIQUE"


def person(rng, seq):
    name = f"{rng.choice(WORDS)} {rng.choice(WORDS)}"
    return {
        "name": name,
        "email": f"{name.replace(' ', '.')}{seq}@example.org",
        "age": rng.randrange(18, 90),
        "score": round(rng.random() * 100, 3),
        "seq": seq,
    }


def repeating(rng, count, share, fresh):
    """Yields (seq, item); `share` of the items repeat an earlier one."""
    seen = []
    for seq in range(1, count + 1):
        if seen and rng.random() < share:
            yield seq, rng.choice(seen)
        else:
            seen.append(fresh())
            yield seq, seen[-1]


def cud_node(op, key, properties=None):
    event = {"type": "node", "op": op, "labels": ["Person"]}
    if op == "create":
        return event | {"properties": {"id": key} | properties}
    return event | {"ids": {"id": key}} | ({"detach": True} if op == "delete" else {"properties": properties})


def cud_relationship(op, start, end, properties=None):
    event = {
        "type": "relationship",
        "op": op,
        "rel_type": "KNOWS",
        "from": {"labels": ["Person"], "ids": {"id": start}},
        "to": {"labels": ["Person"], "ids": {"id": end}},
    }
    return event if op == "delete" else event | {"properties": properties}


def cud_node_merge(count: int = COUNT, seed: int = 1) -> Workload:
    rng = random.Random(seed)
    w = Workload("cud-node-merge", {"streams.sink.topic.cud": "TOPIC"}, [unique("Person", "id")])
    for seq, key in repeating(rng, count, 0.3, lambda: rng.getrandbits(48)):
        w.add(key, key, cud_node("merge", key, person(rng, seq)))
        w.nodes[key] = seq
    return w


def cud_rel_merge(count: int = COUNT, seed: int = 2) -> Workload:
    rng, people = random.Random(seed), count // 3
    w = Workload(
        "cud-rel-merge",
        {"streams.sink.topic.cud": "TOPIC"},
        [
            unique("Person", "id"),
            f"UNWIND range(0, {people - 1}) AS i CALL (i) {{ CREATE (:Person {{id: i}}) }} IN TRANSACTIONS OF 10000 ROWS",
        ],
    )
    w.nodes = dict.fromkeys(range(people), 0)
    for seq, (a, b) in repeating(rng, count, 0.1, lambda: tuple(rng.sample(range(people), 2))):
        w.add(a, a, cud_relationship("merge", a, b, {"since": rng.randrange(1990, 2030), "seq": seq}))
        w.relationships[a, b] = seq
    return w


class Shard:
    """The live nodes and relationships of one partition. Half of all picks are among the 200 newest."""

    def __init__(self, w, rng, partition):
        self.w, self.rng, self.partition = w, rng, partition
        self.keys, self.pairs, self.attached = [], [], {}

    def _pick(self, items, live):
        while items:
            i = self.rng.randrange(max(0, len(items) - 200) if self.rng.random() < 0.5 else 0, len(items))
            if items[i] in live:
                return items[i]
            del items[i]

    def node(self):
        return self._pick(self.keys, self.w.nodes)

    def pair(self):
        return self._pick(self.pairs, self.w.relationships)

    def new_node(self):
        key = self.rng.getrandbits(46) * PARTITIONS + self.partition
        self.keys.append(key)
        self.attached[key] = []
        return key

    def new_pair(self):
        pair = self.node(), self.node()
        if pair[0] == pair[1] or pair in self.w.relationships:
            return None
        self.pairs.append(pair)
        for key in pair:
            self.attached[key].append(pair)
        return pair


def cud_mixed(count: int = COUNT, seed: int = 3) -> Workload:
    """Nodes: 20% create, 25% merge, 20% update, 5% detach delete. Relationships: 10% create, 10% merge, 5% update, 5% delete."""
    rng = random.Random(seed)
    w = Workload("cud-mixed", {"streams.sink.topic.cud": "TOPIC"}, [unique("Person", "id")])
    shards = [Shard(w, rng, p) for p in range(PARTITIONS)]
    kinds = [(kind, op) for kind in ("node", "relationship") for op in ("create", "merge", "update", "delete")]
    while (seq := len(w.records) + 1) <= count:
        shard, (kind, op) = rng.choice(shards), rng.choices(kinds, (20, 25, 20, 5, 10, 10, 5, 5))[0]
        fresh = op == "create" or op == "merge" and rng.random() < 0.5
        if kind == "node" and (key := shard.new_node() if fresh else shard.node()):
            w.add(key, key, cud_node(op, key, person(rng, seq)))
            w.nodes[key] = seq
            if op == "delete":
                del w.nodes[key]
                for pair in shard.attached.pop(key):
                    w.relationships.pop(pair, None)
        elif kind == "relationship" and (pair := shard.new_pair() if fresh else shard.pair()):
            w.add(pair[0], pair[0], cud_relationship(op, *pair, {"since": rng.randrange(1990, 2030), "seq": seq}))
            w.relationships[pair] = seq
            if op == "delete":
                del w.relationships[pair]
    return w


def node_pattern(count: int = COUNT, seed: int = 4) -> Workload:
    rng = random.Random(seed)
    w = Workload(
        "node-pattern", {"streams.sink.topic.pattern.node.TOPIC": "(:Product{!sku})"}, [unique("Product", "sku")]
    )
    for seq, key in repeating(rng, count, 0.3, lambda: rng.getrandbits(48)):
        sku = f"sku-{key:012x}"
        w.add(
            key,
            sku,
            {
                "sku": sku,
                "title": f"{rng.choice(WORDS)} {rng.choice(WORDS)}",
                "price": round(rng.random() * 500, 2),
                "stock": rng.randrange(1000),
                "active": rng.random() < 0.9,
                "seq": seq,
            },
        )
        w.nodes[key] = seq
    return w


def rel_pattern(count: int = COUNT, seed: int = 5) -> Workload:
    rng = random.Random(seed)
    w = Workload(
        "rel-pattern",
        {
            "streams.sink.topic.pattern.relationship.TOPIC": "(:Customer{!customer})-[:BOUGHT{quantity, price, seq}]->(:Product{!sku})"
        },
        [unique("Customer", "customer"), unique("Product", "sku")],
    )
    for seq, (customer, sku) in repeating(
        rng, count, 0.1, lambda: (rng.randrange(count // 5), f"sku-{rng.randrange(count // 15):06}")
    ):
        w.add(
            customer,
            customer,
            {
                "customer": customer,
                "sku": sku,
                "quantity": rng.randrange(1, 9),
                "price": round(rng.random() * 500, 2),
                "seq": seq,
            },
        )
        w.nodes[customer] = w.nodes[sku] = 0
        w.relationships[customer, sku] = seq
    return w


TEMPLATE = (
    "MERGE (u:User {id: event.user}) SET u.agent = event.agent, u.seq = event.seq "
    "MERGE (p:Page {url: event.url}) CREATE (u)-[:VIEWED {millis: event.millis, seq: event.seq}]->(p)"
)


def cypher_template(count: int = COUNT, seed: int = 6) -> Workload:
    rng = random.Random(seed)
    w = Workload(
        "cypher-template", {"streams.sink.topic.cypher.TOPIC": TEMPLATE}, [unique("User", "id"), unique("Page", "url")]
    )
    for seq in range(1, count + 1):
        user, url = rng.randrange(count // 5), f"/articles/{rng.randrange(count // 15)}"
        w.add(
            user,
            user,
            {"user": user, "agent": rng.choice(WORDS), "url": url, "millis": rng.randrange(60000), "seq": seq},
        )
        w.nodes[user], w.nodes[url], w.relationships[seq] = seq, 0, seq
    return w


def cdc_schema(count: int = COUNT, seed: int = 7) -> Workload:
    """Streams events. Nodes: 40% created, 27% updated, 3% deleted. Relationships: 25% created, 5% deleted."""
    rng = random.Random(seed)
    w = Workload("cdc-schema", {"streams.sink.topic.cdc.schema": "TOPIC"}, [unique("Person", "id")])
    shards, state = [Shard(w, rng, p) for p in range(PARTITIONS)], {}
    constraints = [{"label": "Person", "properties": ["id"], "type": "UNIQUE"}]
    types = {
        "id": "Long",
        "name": "String",
        "email": "String",
        "age": "Long",
        "score": "Double",
        "seq": "Long",
        "since": "Long",
    }

    def emit(owner, operation, identity, payload, properties):
        labels = {"labels": ["Person"]} if payload["type"] == "node" else {}
        before, after = state.get(identity), None if operation == "deleted" else labels | {"properties": properties}
        state[identity] = after
        w.add(
            owner,
            f"{seq}-0",
            {
                "meta": {
                    "timestamp": 1900000000000 + seq,
                    "username": "app",
                    "txId": seq,
                    "txEventId": 0,
                    "txEventsCount": 1,
                    "operation": operation,
                    "source": {"hostname": "origin"},
                },
                "payload": payload | {"before": before, "after": after},
                "schema": {
                    "properties": {p: types[p] for p in (after or before)["properties"]},
                    "constraints": constraints,
                },
            },
        )
        model = w.nodes if labels else w.relationships
        model[identity] = seq
        if not after:
            del model[identity]

    kinds = [
        ("node", "created"),
        ("node", "updated"),
        ("node", "deleted"),
        ("relationship", "created"),
        ("relationship", "deleted"),
    ]
    while (seq := len(w.records) + 1) <= count:
        shard, (kind, operation) = rng.choice(shards), rng.choices(kinds, (40, 27, 3, 25, 5))[0]
        if kind == "node" and (key := shard.new_node() if operation == "created" else shard.node()):
            if operation == "updated":
                properties = state[key]["properties"] | {"score": round(rng.random() * 100, 3), "seq": seq}
            elif any(pair in w.relationships for pair in shard.attached[key]):
                continue  # the sink does not detach
            else:
                properties = {"id": key} | person(rng, seq)
            emit(key, operation, key, {"id": str(key), "type": "node"}, properties)
        elif kind == "relationship" and (pair := shard.new_pair() if operation == "created" else shard.pair()):
            start, end = ({"id": str(key), "labels": ["Person"], "ids": {"id": key}} for key in pair)
            emit(
                pair[0],
                operation,
                pair,
                {
                    "id": str(w.relationships.get(pair, seq)),
                    "type": "relationship",
                    "label": "KNOWS",
                    "start": start,
                    "end": end,
                },
                {"since": rng.randrange(1990, 2030), "seq": seq},
            )
    return w


WORKLOADS = {
    f.__name__.replace("_", "-"): f
    for f in (cud_node_merge, cud_rel_merge, cud_mixed, node_pattern, rel_pattern, cypher_template, cdc_schema)
}


def create_topic(broker, topic):
    admin = AdminClient({"bootstrap.servers": broker, "enable.metrics.push": False})
    admin.create_topics([NewTopic(topic, PARTITIONS, 1)])[topic].result()


def fill(broker, topic, w):
    create_topic(broker, topic)
    producer = Producer(
        {
            "bootstrap.servers": broker,
            "enable.metrics.push": False,
            "enable.idempotence": True,
            "linger.ms": 50,
            "batch.size": 65536,
            "queue.buffering.max.messages": 0,
        }
    )
    for partition, key, value in w.records:
        producer.produce(topic, value, key, partition)
    assert producer.flush(120) == 0


def prepare(driver, w):
    """Empties the database and runs the workload's set-up."""
    with driver.session() as s:
        for name in s.run("SHOW CONSTRAINTS YIELD name").value():
            s.run(f"DROP CONSTRAINT `{name}`").consume()
        for statement in [
            "MATCH (n) CALL (n) { DETACH DELETE n } IN TRANSACTIONS OF 10000 ROWS",
            *w.setup,
            "CALL db.awaitIndexes()",
        ]:
            s.run(statement).consume()


def check(driver, w):
    with driver.session() as s:
        found = (
            s.run("MATCH (n) RETURN count(n), sum(n.seq)").single().values()
            + s.run("MATCH ()-[r]->() RETURN count(r), sum(r.seq)").single().values()
        )
    assert found == w.expected(), f"{w.name}: found {found}, expected {w.expected()}"


def measure(drain, count, pids):
    """Times a generator between its two yields. `pids` names the processes whose CPU time and RSS are wanted."""

    def family(pid):
        return [psutil.Process(pid), *psutil.Process(pid).children()]

    def sample():
        return time.monotonic(), {name: sum(sum(p.cpu_times()[:2]) for p in family(pid)) for name, pid in pids.items()}

    next(drain)
    start, before = sample()
    next(drain)
    stop, after = sample()
    result = {"records_per_s": round(count / (stop - start))}
    for name, pid in pids.items():
        result[f"{name}_cpu_s_per_100k"] = round((after[name] - before[name]) * 1e5 / count, 2)
        result[f"{name}_rss_mb"] = sum(p.memory_info().rss for p in family(pid)) >> 20
    next(drain, None)
    return result


def latency(broker, driver, topic, rate=100, seconds=20, warm_up=5):
    """Produce-to-visible times, in ms, of CUD node merges sent to a topic that a running sink reads."""
    rng, sent, delays = random.Random(8), [], []
    keys = [rng.getrandbits(48) for _ in range(rate * (seconds + warm_up))]
    producer = Producer(
        {"bootstrap.servers": broker, "enable.metrics.push": False, "linger.ms": 0, "socket.nagle.disable": True}
    )

    def produce():
        start = time.monotonic()
        for i, key in enumerate(keys):
            value = encode(cud_node("merge", key, person(rng, i)))
            time.sleep(max(0, start + i / rate - time.monotonic()))
            sent.append(time.monotonic())
            producer.produce(topic, value, str(key), key % PARTITIONS)
            producer.poll(0)
        producer.flush(30)

    thread = threading.Thread(target=produce)
    thread.start()
    with driver.session() as s:
        for i, key in enumerate(keys):
            while len(sent) <= i or not s.run("MATCH (n:Person {id: $id}) RETURN 1", id=key).value():
                if len(sent) > i and time.monotonic() > sent[i] + 30:
                    raise TimeoutError(f"record {i} never became visible")
                time.sleep(0.0005)
            delays.append((time.monotonic() - sent[i]) * 1000)
    thread.join()
    delays = sorted(delays[rate * warm_up :])
    return {"p50_ms": round(delays[len(delays) // 2], 1), "p99_ms": round(delays[len(delays) * 99 // 100], 1)}
