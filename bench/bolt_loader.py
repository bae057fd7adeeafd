"""The reference loader: a program tuned for each of `workloads.py`'s topics, with no connector at all.

    python -m bench.bolt_loader WORKLOAD BROKER TOPIC BOLT_URI [PARTITION...]

Constant UNWIND statements, positional rows, one transaction per 5,000 records, the next batch parsed while this one is
written, offsets committed after the graph. It knows each workload's labels and keys and validates nothing.
It prints "ready", waits for a line on stdin, and then prints the number of records applied after each batch.
"""

import gc
import json
import queue
import subprocess
import sys
import threading
import time
import uuid

from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition
from neo4j import GraphDatabase

from bench import workloads

BATCH = 5000
NODE = "(n:Person {id: row[0]})"
ENDS = "MATCH (a:Person {id: row[0]}) MATCH (b:Person {id: row[1]})"
# In the order they run within a round; see `schedule`.
STATEMENTS = {
    ("node", "create"): "CREATE (n:Person) SET n = row[1]",
    ("node", "merge"): f"MERGE {NODE} SET n += row[1]",
    ("node", "update"): f"MATCH {NODE} SET n += row[1]",
    ("relationship", "create"): f"{ENDS} CREATE (a)-[r:KNOWS]->(b) SET r = row[2]",
    ("relationship", "merge"): f"{ENDS} MERGE (a)-[r:KNOWS]->(b) SET r += row[2]",
    ("relationship", "update"): f"{ENDS} MATCH (a)-[r:KNOWS]->(b) SET r += row[2]",
    ("relationship", "delete"): f"{ENDS} MATCH (a)-[r:KNOWS]->(b) DELETE r",
    ("node", "delete"): f"MATCH {NODE} DETACH DELETE n",
}
SHAPES = {shape: i for i, shape in enumerate(STATEMENTS)}
TEXTS = list(STATEMENTS.values())


def schedule(operations):
    """Groups (shape, row) by statement, keeping each key's order: a row joins the first step of its shape that is not
    before any step it depends on."""
    steps, written, touched, born, alive = {}, {}, {}, {}, set()
    for shape, row in operations:
        kind, op = shape
        key = row[0] if kind == "node" else (row[0], row[1])
        if kind == "relationship":
            step = max(written.get(key, 0), born.get(key[0], 0), born.get(key[1], 0))
        elif op == "update" or op == "merge" and key in alive:
            shape, step = ("node", "update"), written.get(key, 0)
        else:  # may change whether the node exists
            step = born[key] = touched.get(key, 0) + (SHAPES[shape] - touched.get(key, 0)) % len(SHAPES)
            (alive.discard if op == "delete" else alive.add)(key)
        step = written[key] = step + (SHAPES[shape] - step) % len(SHAPES)
        for node in key if kind == "relationship" else (key,):
            touched[node] = max(step, touched.get(node, 0))
        steps.setdefault(step, []).append(row)
    return [(TEXTS[step % len(SHAPES)], steps[step]) for step in sorted(steps)]


def cud(event):
    shape, properties = (event["type"], event["op"]), event.get("properties")
    if event["type"] == "node":
        return shape, [event.get("ids", properties)["id"], properties]
    return shape, [event["from"]["ids"]["id"], event["to"]["ids"]["id"], properties]


def streams(event):
    payload = event["payload"]
    before, after = (payload[state] and payload[state]["properties"] for state in ("before", "after"))
    if payload["type"] == "relationship":
        return ("relationship", "merge" if after else "delete"), [
            payload["start"]["ids"]["id"],
            payload["end"]["ids"]["id"],
            after,
        ]
    if before and after:
        after = dict.fromkeys(before.keys() - after.keys()) | {k: v for k, v in after.items() if before.get(k) != v}
    return ("node", "delete" if after is None else "merge"), [(before or after)["id"], after]


PLANS = {
    "cud-node-merge": lambda events: [
        (STATEMENTS["node", "merge"], [[e["ids"]["id"], e["properties"]] for e in events])
    ],
    "cud-rel-merge": lambda events: [(STATEMENTS["relationship", "merge"], [cud(e)[1] for e in events])],
    "cud-mixed": lambda events: schedule(map(cud, events)),
    "node-pattern": lambda events: [("MERGE (n:Product {sku: row.sku}) SET n = row", events)],
    "rel-pattern": lambda events: [
        (
            "MERGE (a:Customer {customer: row[0]}) MERGE (b:Product {sku: row[1]}) MERGE (a)-[r:BOUGHT]->(b) SET r = row[2]",
            [[e.pop("customer"), e.pop("sku"), e] for e in events],
        )
    ],
    "cypher-template": lambda events: [("WITH row AS event " + workloads.TEMPLATE, events)],
    "cdc-schema": lambda events: schedule(map(streams, events)),
}


def read(consumer, topic, plan, batches, applied):
    while True:
        while not applied.empty():  # a commit from the writing thread would wait behind consume()
            consumer.commit(offsets=applied.get())
        # Block for one record only, so that a trickle is not held back to fill a batch.
        messages = consumer.consume(1, 1)
        if messages:
            messages += consumer.consume(BATCH - 1, 0)
            events = json.loads(b"[%s]" % b",".join([m.value() for m in messages]))
            last = {m.partition(): m for m in messages}
            batches.put(
                (plan(events), len(messages), [TopicPartition(topic, p, m.offset() + 1) for p, m in last.items()])
            )


def write(tx, statements):
    for text, rows in statements:
        tx.run("UNWIND $rows AS row " + text, rows=rows)


def main(workload, broker, topic, uri, *partitions):
    gc.disable()  # batches hold no cycles, and collecting them costs more than parsing them
    consumer = Consumer(
        {
            "bootstrap.servers": broker,
            "enable.metrics.push": False,
            "group.id": f"loader-{uuid.uuid4().hex[:8]}",
            "enable.auto.commit": False,
            "fetch.queue.backoff.ms": 10,
            "socket.nagle.disable": True,
        }
    )
    driver = GraphDatabase.driver(
        uri,
        notifications_min_severity="OFF",
        telemetry_disabled=True,
        initial_retry_delay=0.02,
        max_transaction_retry_time=120,
    )
    driver.verify_connectivity()
    print("ready", flush=True)
    sys.stdin.readline()
    consumer.assign(
        [TopicPartition(topic, int(p), OFFSET_BEGINNING) for p in partitions or range(workloads.PARTITIONS)]
    )
    batches, applied = queue.Queue(2), queue.Queue()
    threading.Thread(target=read, args=(consumer, topic, PLANS[workload], batches, applied), daemon=True).start()
    with driver.session(database="neo4j") as session:
        while True:
            statements, count, offsets = batches.get()
            session.execute_write(write, statements)
            applied.put(offsets)
            print(count, flush=True)


def drain(broker, uri, topic, w, writers=1, seconds=600):
    """A drain for `workloads.measure`, by `writers` child processes that share out the partitions."""
    shares = [range(i, workloads.PARTITIONS, writers) for i in range(writers)]
    counts = [sum(partition in share for partition, _, _ in w.records) for share in shares]
    children = [
        subprocess.Popen(
            [sys.executable, "-m", __name__, w.name, broker, topic, uri, *map(str, share)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        for share in shares
    ]
    try:
        for child in children:
            child.stdout.readline()
        for child in children:
            print(file=child.stdin, flush=True)
        yield
        end = time.monotonic() + seconds
        for child, left in zip(children, counts):
            while left > 0:
                if time.monotonic() > end:
                    raise TimeoutError(f"{writers} writers took more than {seconds} s")
                left -= int(child.stdout.readline())
        yield
    finally:
        for child in children:
            child.kill()
            child.wait()


if __name__ == "__main__":
    main(*sys.argv[1:])
