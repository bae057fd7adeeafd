"""./dev demo: a git history goes through Kafka into a graph, and comes back out as change events."""

import json
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from confluent_kafka import KafkaException
from neo4j.exceptions import DriverError, Neo4jError

from devtools import git_history
from devtools.build import build
from devtools.commands import Failure
from devtools.releases import KAFKA_VERSION, LINES
from devtools.servers import Kafka, Neo4j
from devtools.topics import TopicReader, create_topic, produce
from devtools.waiting import wait_until

LINE = "5"
COMMITS, CHANGES, NOTES = "commits", "changes", "notes"
KEYS = {"Commit": "sha", "Author": "email", "File": "path"}
ROUTES = {f"streams.source.topic.nodes.{CHANGES}": ";".join(KEYS), f"streams.source.topic.relationships.{CHANGES}": "*"}
TEMPLATE = """\
MERGE (c:Commit {sha: event.sha})
SET c.subject = event.subject, c.time = datetime({epochSeconds: event.time})
MERGE (a:Author {email: event.author.email}) ON CREATE SET a.name = event.author.name
MERGE (a)-[:AUTHORED]->(c)
FOREACH (sha IN event.parents | MERGE (p:Commit {sha: sha}) MERGE (c)-[:PARENT]->(p))
FOREACH (path IN event.files | MERGE (f:File {path: path}) MERGE (c)-[:CHANGED]->(f))"""
BUSIEST_FILES = (
    "MATCH (f:File) RETURN f.path AS path, COUNT { (f)<--() } AS commits ORDER BY commits DESC, path LIMIT 3"
)
STALL_SECONDS = 120
PROGRESS_SECONDS = 2


def demo(repository: Path) -> None:
    head = git_history.head_of(repository)
    _heading("Building the plugin")
    build()
    with _servers() as (kafka, neo4j):
        _heading(f"Sending the history of {repository} to the topic '{COMMITS}'")
        expected = git_history.totals(repository, head)
        sent = produce(kafka, COMMITS, git_history.records(repository, head))
        _show(f"{expected['Commit']:,} commits, as {sent:,} JSON records")
        _start_sink(neo4j)
        created = _follow_changes(kafka, neo4j, sum(expected.values()))
        _compare(neo4j, expected, created)
        _publish_and_consume(neo4j)
        _heading("CALL streams.status()")
        _show(_status(neo4j))
        if sys.stdin.isatty() and sys.stdout.isatty():
            _stay_up(kafka, neo4j)
        _heading("Stopping the servers")


def _heading(text: str) -> None:
    print(f"\n== {text}", flush=True)


def _show(text: str) -> None:
    print("\n".join(f"   {line}" for line in text.splitlines()), flush=True)


@contextmanager
def _servers() -> Iterator[tuple[Kafka, Neo4j]]:
    _heading(f"Starting Kafka {KAFKA_VERSION} and Neo4j {LINES[LINE].version}")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="weir-demo-")))
        kafka = Kafka(folder / "kafka")
        stack.callback(kafka.stop)
        kafka.start()
        for topic in (COMMITS, CHANGES, NOTES):
            create_topic(kafka, topic)
        streams_conf = {"kafka.bootstrap.servers": kafka.address, **ROUTES}
        neo4j = Neo4j(LINE, folder / "neo4j", streams_conf, {"server.memory.pagecache.size": "512m"}, heap="2g")
        stack.callback(neo4j.stop)
        neo4j.start()
        _show("streams.conf:\n" + "\n".join(f"  {key}={value}" for key, value in streams_conf.items()))
        try:
            yield kafka, neo4j
        except (Failure, TimeoutError, Neo4jError, DriverError, KafkaException) as error:
            raise Failure(f"\nThe end of Neo4j's log:\n{neo4j.log()[-3000:]}\nThe demo failed: {error}") from error


def _start_sink(neo4j: Neo4j) -> None:
    _heading("Starting a sink with this Cypher template")
    _show(TEMPLATE)
    for label, key in KEYS.items():
        neo4j.run(f"CREATE CONSTRAINT FOR (n:{label}) REQUIRE n.{key} IS UNIQUE")
    settings = {"streams.sink.enabled": "true", f"streams.sink.topic.cypher.{COMMITS}": TEMPLATE}
    neo4j.run("CALL streams.configuration.set($settings, {save: false})", settings=settings)


def _follow_changes(kafka: Kafka, neo4j: Neo4j, due: int) -> Counter[str]:
    """Counts the creations by label or type until `due` have come, and shows the first of each."""
    _heading(f"Reading the graph's change events from the topic '{CHANGES}'")
    created: Counter[str] = Counter()
    began = last_event = last_report = time.monotonic()
    with closing(TopicReader(kafka, CHANGES)) as reader:
        while created.total() < due:
            for event in (record.json for record in reader.poll()):
                last_event = time.monotonic()
                if event["meta"]["operation"] == "created":
                    name = event["payload"].get("label") or event["payload"]["after"]["labels"][0]
                    created[name] += 1
                    if created[name] == 1 and name in ("Commit", "File", "AUTHORED"):
                        _show(json.dumps(event, ensure_ascii=False, separators=(",", ":")))
            if (now := time.monotonic()) - last_report >= PROGRESS_SECONDS:
                last_report = now
                _show(f"{created.total():,} of {due:,} nodes and relationships")
                if now - last_event > STALL_SECONDS or neo4j.run(
                    "CALL streams.status() YIELD state WHERE state = 'FAILED' RETURN state"
                ):
                    raise Failure(f"the change events stopped coming\n{_status(neo4j)}")
    _show(f"All {created.total():,} came back in {time.monotonic() - began:.1f} s")
    return created


def _compare(neo4j: Neo4j, expected: dict[str, int], created: Counter[str]) -> None:
    _heading("Checking the counts against git")
    _show(f"{'':10}{'git':>12}{'graph':>12}{'events':>12}")
    wrong = []
    for name, count in expected.items():
        pattern = f"(:{name})" if name in KEYS else f"()-[:{name}]->()"
        stored = neo4j.run(f"MATCH {pattern} RETURN count(*) AS count")[0]["count"]
        _show(f"{name:10}{count:12,}{stored:12,}{created[name]:12,}")
        if not count == stored == created[name]:
            wrong.append(name)
    if wrong:
        raise Failure(f"the counts differ for {', '.join(wrong)}")


def _publish_and_consume(neo4j: Neo4j) -> None:
    _heading(f"Publishing the most changed files from Cypher to the topic '{NOTES}', and consuming them again")
    note = {"busiest": neo4j.run(BUSIEST_FILES)}
    publish = f"CALL streams.publish('{NOTES}', $note)"
    consume = f"CALL streams.consume('{NOTES}') YIELD event RETURN event.offset AS offset, event.data AS data"
    _show(f"{publish}\n{consume}")
    neo4j.run(publish, note=note)
    rows = wait_until(lambda: neo4j.run(consume), what="the published message")
    _show(json.dumps(rows, ensure_ascii=False))
    if [row["data"] for row in rows] != [{"payload": note}]:
        raise Failure("what was consumed is not what was published")


def _status(neo4j: Neo4j) -> str:
    layout = "{name:10} {kind:7} {state:9} lag {lag}, {records} records, {errors} errors"
    rows = neo4j.run("CALL streams.status()")
    return "\n".join(layout.format(**row) + (f": {row['lastError']}" if row["lastError"] else "") for row in rows)


def _stay_up(kafka: Kafka, neo4j: Neo4j) -> None:
    _heading("The servers are yours until you press Ctrl-C")
    _show(f"Neo4j    {neo4j.bolt} (no password), home folder {neo4j.home}")
    _show(f"Kafka    {kafka.address}, topics {COMMITS}, {CHANGES} and {NOTES}")
    _show(f'Try      cypher-shell -a {neo4j.bolt} "{BUSIEST_FILES}"')
    _show(f"         kcat -C -b {kafka.address} -t {CHANGES} -o -5")
    with suppress(KeyboardInterrupt):
        threading.Event().wait()
