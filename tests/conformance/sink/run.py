"""Runs the sink conformance scenarios against anything that offers Kafka Connect's connector calls.

    python run.py REST_URL BOLT_URI BROKER FOLDER... [--only REGEX] [--origin REGEX]

EMPTIES THE DATABASE before every scenario. The format is in README.md.
A Kafka Connect worker should run with a small `offset.flush.interval.ms`: committed offsets mark a scenario's end.
"""

import argparse
import base64
import json
import re
import sys
import time
import urllib.error
import urllib.request
import uuid
from collections import Counter
from pathlib import Path

from confluent_kafka import Consumer, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic
from neo4j import GraphDatabase

QUEUE = "errors.deadletterqueue.topic.name"
CONTEXT = "__connect.errors."
OFFSET_PROPERTIES = ("strategy", "topic", "partition", "offset")
TAGS = {
    "DATE": "$date",
    "LOCAL TIME": "$localtime",
    "ZONED TIME": "$time",
    "LOCAL DATETIME": "$localdatetime",
    "ZONED DATETIME": "$datetime",
    "DURATION": "$duration",
    "POINT": "$point",
}


def substitute(value, variables):
    if isinstance(value, dict):
        return {substitute(k, variables): substitute(v, variables) for k, v in value.items()}
    if isinstance(value, list):
        return [substitute(v, variables) for v in value]
    if isinstance(value, str):
        if whole := re.fullmatch(r"\$\{(\w+)}", value):
            return variables[whole[1]]
        return re.sub(r"\$\{(\w+)}", lambda m: str(variables[m[1]]), value)
    return value


def wire(value):
    if value is None:
        return None
    if isinstance(value, dict) and list(value) == ["$text"]:
        return value["$text"].encode()
    return json.dumps(value, ensure_ascii=False).encode()


def plain(value, printed):
    """`printed` holds the server's type name and text of each item: the driver cannot tell `Z` from `Z[UTC]`."""
    if isinstance(value, list):
        return [plain(item, [pair]) for item, pair in zip(value, printed, strict=True)]
    if isinstance(value, (bytes, bytearray)):
        return {"$bytes": base64.b64encode(value).decode()}
    if isinstance(value, (bool, int, float, str)):
        return value
    return {TAGS[printed[0][0].removesuffix(" NOT NULL")]: printed[0][1]}


def read_graph(session, offset_label=None):
    def properties(items, keep=None):
        return {name: plain(value, printed) for name, value, printed in sorted(items) if keep is None or name in keep}

    content = "[k IN keys(x) | [k, x[k], [v IN [] + x[k] | [valueType(v), toStringOrNull(v)]]]]"
    nodes = {
        identity: {
            "labels": sorted(labels),
            "properties": properties(items, OFFSET_PROPERTIES if offset_label in labels else None),
        }
        for identity, labels, items in session.run(f"MATCH (x) RETURN elementId(x), labels(x), {content}")
    }
    order = sorted(nodes, key=lambda identity: text(nodes[identity]))
    relationships = [
        {"type": kind, "start": order.index(a), "end": order.index(b), "properties": properties(items)}
        for kind, a, b, items in session.run(
            f"MATCH (a)-[x]->(b) RETURN type(x), elementId(a), elementId(b), {content}"
        )
    ]
    return {"nodes": [nodes[identity] for identity in order], "relationships": sorted(relationships, key=text)}


def text(value):
    return json.dumps(value, sort_keys=True, ensure_ascii=False)


def facts(graph):
    """The graph as a multiset of lines that ignores node order, and tells 1 from 1.0 and from true."""
    degrees = Counter(r[end] for r in graph["relationships"] for end in ("start", "end"))
    names = [
        f"({''.join(':' + label for label in sorted(n['labels']))} {text(n['properties'])})" for n in graph["nodes"]
    ]
    return Counter(
        [f"{name} of degree {degrees[i]}" for i, name in enumerate(names)]
        + [
            f"{names[r['start']]}-[:{r['type']} {text(r['properties'])}]->{names[r['end']]}"
            for r in graph["relationships"]
        ]
    )


class Target:
    def __init__(self, rest, bolt, broker, user=None, password=None, timeout=30):
        self.base, self.broker, self.timeout = rest.rstrip("/"), broker, timeout
        self.driver = GraphDatabase.driver(bolt, auth=user and (user, password), notifications_min_severity="OFF")
        self.admin = AdminClient({"bootstrap.servers": broker})
        self.producer = Producer({"bootstrap.servers": broker, "enable.idempotence": True, "linger.ms": 20})
        self.http = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        self.connection = {"neo4j.uri": bolt} | (
            {
                "neo4j.authentication.basic.username": user,
                "neo4j.authentication.basic.password": password,
            }
            if user
            else {"neo4j.authentication.type": "NONE"}
        )

    def rest(self, method, path, body=None):
        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(self.base + path, body and json.dumps(body).encode(), headers, method=method)
        try:
            with self.http.open(request, timeout=self.timeout) as response:
                return response.status, json.loads(response.read() or "null")
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode(errors="replace")

    @staticmethod
    def reset(session):
        for kind, where in (
            ("CONSTRAINT", "CONSTRAINTS YIELD name"),
            ("INDEX", "INDEXES YIELD name, type WHERE type <> 'LOOKUP'"),
        ):
            for name in session.run(f"SHOW {where}").value():
                session.run(f"DROP {kind} `{name}`").consume()
        session.run("MATCH (n) DETACH DELETE n").consume()

    def produce(self, config, records):
        """Creates the topics and fills them; returns each record as (topic, partition, offset, key, value, headers)."""
        widths = {t.strip(): 1 for t in [*config.get("topics", "").split(","), config.get(QUEUE, "")] if t.strip()}
        for r in records:
            widths[r["topic"]] = max(widths.get(r["topic"], 1), r.get("partition", 0) + 1)
        for future in self.admin.create_topics([NewTopic(t, n, 1) for t, n in widths.items()]).values():
            future.result()
        sent, ends, failures = [], Counter(), []
        for r in records:
            place = r["topic"], r.get("partition", 0)
            key, value = wire(r.get("key")), wire(r.get("value"))
            headers = [(name, content.encode()) for name, content in (r.get("headers") or {}).items()]
            self.producer.produce(
                place[0],
                value,
                key,
                place[1],
                timestamp=r.get("timestamp", 0),
                headers=headers,
                on_delivery=lambda error, _: error and failures.append(error),
            )
            sent.append((*place, ends[place], key, value, headers))
            ends[place] += 1
        if self.producer.flush(self.timeout) or failures:
            raise RuntimeError(f"could not produce: {failures}")
        return sent, ends

    def wait(self, name, consumer, ends):
        """Returns None once every record is committed, or the reason why the connector stopped."""
        deadline = time.monotonic() + self.timeout
        while time.monotonic() < deadline:
            code, status = self.rest("GET", f"/connectors/{name}/status")
            for part in [status["connector"], *status["tasks"]] if code == 200 else []:
                if part["state"] == "FAILED":
                    return part.get("trace") or "FAILED"
            committed = consumer.committed([TopicPartition(*place) for place in ends], self.timeout)
            if all(p.offset >= ends[p.topic, p.partition] for p in committed):
                return None
            time.sleep(0.04)
        raise TimeoutError(f"neither drained nor stopped within {self.timeout} s")

    def dead_letters(self, consumer, config, sent):
        """The indexes of the queue's records. A letter must hold its record's bytes and, if enabled, its place."""
        start = TopicPartition(config[QUEUE], 0, 0)
        count = consumer.get_watermark_offsets(start, self.timeout)[1]
        if not count:
            return []
        consumer.assign([start])
        indexes = []
        for letter in consumer.consume(count, self.timeout):
            context = {
                k[len(CONTEXT) :]: v.decode()
                for k, v in letter.headers() or []
                if k.startswith(CONTEXT) and v is not None
            }
            content = letter.key(), letter.value(), [h for h in letter.headers() or [] if not h[0].startswith(CONTEXT)]
            matches = [i for i, record in enumerate(sent) if record[3:] == content and i not in indexes]
            if config.get("errors.deadletterqueue.context.headers.enable") == "true":
                matches = [
                    i
                    for i in matches
                    if list(map(str, sent[i][:3])) == [context.get(k) for k in ("topic", "partition", "offset")]
                ]
            if not matches:
                raise RuntimeError(f"a dead letter matches no record, or repeats one: {letter.value()!r:.200}")
            indexes.append(matches[0])
        return sorted(indexes)

    def observe(self, scenario):
        """Plays a scenario. Returns it with its variables filled in, and what happened."""
        variables = {"run": uuid.uuid4().hex[:10]}
        name = f"conformance-{variables['run']}"
        with self.driver.session() as session:
            self.reset(session)
            for statement in scenario["setup"]:
                for row in session.run(substitute(statement, variables)).data():
                    variables |= row
            scenario = substitute(scenario, variables)
            config = scenario["config"]
            sent, ends = self.produce(config, scenario["records"])
            # Reads the group's offsets and the queue; it never joins the group or commits.
            consumer = Consumer(
                {
                    "bootstrap.servers": self.broker,
                    "group.id": f"connect-{name}",
                    "enable.auto.commit": False,
                    "fetch.wait.max.ms": 10,
                }
            )
            try:
                code, answer = self.rest("POST", "/connectors", {"name": name, "config": config | self.connection})
                if code not in (200, 201, 400):
                    raise RuntimeError(f"POST /connectors answered {code}: {answer:.300}")
                stopped = answer or "refused" if code == 400 else self.wait(name, consumer, ends)
                letters = self.dead_letters(consumer, config, sent) if config.get(QUEUE) else []
                graph = read_graph(session, config.get("neo4j.eos-offset-label"))
                return scenario, {"graph": graph, "dead_letters": letters, "stopped": stopped, "variables": variables}
            finally:
                consumer.close()
                self.rest("DELETE", f"/connectors/{name}")


def differences(scenario, seen):
    wanted, found = facts(scenario["graph"]), facts(seen["graph"])
    lines = [f"missing {fact}" for fact in (wanted - found).elements()] + [
        f"unexpected {fact}" for fact in (found - wanted).elements()
    ]
    if seen["dead_letters"] != scenario["dead_letters"]:
        lines.append(f"dead letters {seen['dead_letters']}, expected {scenario['dead_letters']}")
    if bool(seen["stopped"]) != scenario.get("stops", False):
        lines.append(
            f"stopped: {seen['stopped'].splitlines()[0]:.300}" if seen["stopped"] else "should have stopped, but ran on"
        )
    return lines


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for positional in ("rest", "bolt", "broker"):
        parser.add_argument(positional)
    parser.add_argument("folders", nargs="+", type=Path, help="folders of scenario files, or single files")
    parser.add_argument("--only", default="", help="run the scenarios whose family/name matches")
    parser.add_argument("--origin", default="", help="run the scenarios whose origin matches, such as ^observed")
    parser.add_argument("--user")
    parser.add_argument("--password")
    parser.add_argument("--timeout", type=float, default=30, help="seconds allowed to one scenario")
    args = parser.parse_args()
    target, tally = Target(args.rest, args.bolt, args.broker, args.user, args.password, args.timeout), Counter()
    for file in [
        f for folder in args.folders for f in (sorted(folder.glob("*.json")) if folder.is_dir() else [folder])
    ]:
        for scenario in json.loads(file.read_text(encoding="utf-8")):
            title = f"{file.stem}/{scenario['name']}"
            if not (re.search(args.only, title) and re.search(args.origin, scenario["origin"])):
                continue
            try:
                problems = differences(*target.observe(scenario))
            except Exception as error:
                problems = [f"{type(error).__name__}: {error}"]
            tally[bool(problems)] += 1
            print(
                f"FAIL {title} ({scenario['origin']})" if problems else f"ok   {title}",
                *problems,
                sep="\n       ",
                flush=True,
            )
    target.driver.close()
    print(f"{tally[False]} passed, {tally[True]} failed")
    return 1 if tally[True] or not tally[False] else 0


if __name__ == "__main__":
    sys.exit(main())
