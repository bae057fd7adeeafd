"""The jar in a server: beside APOC and a log-in, and where it cannot run."""

import json
import re
import shutil
from pathlib import Path
from zipfile import ZipFile

import pytest
from neo4j import GraphDatabase
from neo4j.exceptions import ClientError, Neo4jError, TransientError

from checked_servers import CheckedServers
from devtools.project import JAR
from devtools.releases import apoc_plugins
from support import HTTP_MOUNT, create_topic, status, unique_name, wait_for_records, wait_until
from web import fetch

FIRST_LOG_IN = ("neo4j", "neo4j")
LOG_IN = ("neo4j", "a-better-password")
LIMIT_MIB = 16


def complaints(server):
    """Weir's lines above INFO, and anything that Neo4j says of Weir's classes."""
    lines = server.console().splitlines()
    return [line for line in lines if re.search(r"(WARN|ERROR) .*(Weir|weir\.)", line)]


def mapped_libraries(server):
    return {
        line.split(maxsplit=5)[-1]
        for line in Path(f"/proc/{server.pid}/maps").read_text().splitlines()
        if ".so" in line
    }


def capture_to(server, kafka):
    topic = create_topic(kafka, unique_name())
    settings = {"kafka.bootstrap.servers": kafka.address, f"streams.source.topic.nodes.{topic}": "Seen{*}"}
    server.run("CALL streams.configuration.set($settings)", settings=settings)
    wait_until(lambda: status(server)["source"]["details"].get("capturing"))
    return topic


@pytest.fixture(scope="module")
def fitted(line, kafka, tmp_path_factory):
    """A server with APOC and a log-in, which starts with no settings. What only a new one can show is noted here."""
    allowed = {"dbms.security.auth_enabled": True, "dbms.security.http_auth_allowlist": "/streams/metrics,/streams/"}
    with CheckedServers(tmp_path_factory.mktemp) as servers:
        server = servers.neo4j(
            line,
            settings=HTTP_MOUNT | allowed | {"dbms.security.procedures.unrestricted": "apoc.*"},
            plugins=[JAR, *apoc_plugins()],
            env={"apoc.trigger.enabled": "true"},
            jvm_options=[f"-Dweir.transaction.limit.mib={LIMIT_MIB}"],
            auth=LOG_IN,
        )
        server.first_reply = fetch(f"{server.http}/streams/status", auth=FIRST_LOG_IN)
        with GraphDatabase.driver(server.bolt, auth=FIRST_LOG_IN, telemetry_disabled=True) as driver:
            change = f"ALTER CURRENT USER SET PASSWORD FROM '{FIRST_LOG_IN[1]}' TO '{LOG_IN[1]}'"
            driver.execute_query(change, database_="system")
        server.first_complaints = complaints(server)
        server.first_retention = retention(server)
        server.first_files = [file.name for file in (server.home / "data" / "weir").iterdir()]
        with server.driver.session() as session, session.begin_transaction() as early:
            early.run("CREATE (:Seen {early: true})").consume()
            server.topic = capture_to(server, kafka)
            with pytest.raises(TransientError) as refusal:
                early.commit()
        server.early_refusal = refusal.value
        yield server


def retention(server):
    return server.run("SHOW SETTINGS 'db.tx_log.rotation.retention_policy' YIELD value")[0]["value"]


def test_it_lives_beside_apoc_and_does_nothing_unasked(fitted):
    assert fitted.run("RETURN apoc.text.capitalize('weir') AS name") == [{"name": "Weir"}]
    assert fitted.first_complaints == []
    assert "weir.jar" not in "".join(line for line in fitted.debug_log().splitlines() if " WARN " in line)
    assert fitted.first_files == [".native"]
    assert fitted.first_retention != "keep_all" == retention(fitted)


def test_the_bundled_libraries_are_the_ones_in_use(fitted):
    """They run from the data folder, so a temporary folder that is mounted noexec does not matter."""
    mapped = mapped_libraries(fitted)
    with ZipFile(JAR) as jar:
        bundled = jar.read(next(name for name in jar.namelist() if name.endswith("/index"))).decode().split()
    assert {str(fitted.home / "data" / "weir" / ".native" / name) for name in bundled} <= mapped
    assert not [path for path in mapped if re.search(r"/lib(rdkafka|jansson|ssl|crypto|curl|ffi)\.", path)]


def test_a_writer_from_before_capture_is_told_to_try_again(fitted):
    assert "switched on during this transaction" in fitted.early_refusal.message
    assert fitted.run("MATCH (n:Seen {early: true}) RETURN n") == []


def test_http_needs_a_log_in_with_a_changed_password(fitted):
    url = f"{fitted.http}/streams/"
    assert fitted.first_reply.status == 403
    assert "password must be changed" in fitted.first_reply.json()["message"]
    assert fetch(url + "status").status == 401
    assert fetch(url + "status", auth=FIRST_LOG_IN).status == 401
    assert fetch(url + "status", auth=LOG_IN).status == 200
    # The operator has exempted both from the log-in, which only the metrics accept.
    assert (fetch(url + "metrics").status, fetch(url).status) == (200, 403)


def test_a_commit_too_large_to_enrich_is_refused(fitted):
    create = "UNWIND range(1, $count) AS i CREATE (:Large {text: $text + i})"
    with pytest.raises(ClientError, match="too large for Weir's change capture"):
        fitted.run(create, count=LIMIT_MIB + 2, text="x" * 2**20)
    for _ in range(12):
        fitted.run(create, count=LIMIT_MIB // 8, text="x" * 2**20)
    # A small change, whose before images are large.
    with pytest.raises(Neo4jError, match="more than the limit"):
        fitted.run("MATCH (n:Large) SET n.touched = true")
    assert fitted.run("MATCH (n:Large) RETURN size(collect(n.text)) AS all, count(n.touched) AS touched") == [
        {"all": 3 * LIMIT_MIB // 2, "touched": 0}
    ]


def test_what_a_trigger_publishes_is_sent_once(fitted, kafka, line):
    if line != "5":
        pytest.skip("this APOC's triggers are for 5.26")
    topic = create_topic(kafka, unique_name())
    statement = f"UNWIND $createdNodes AS n CALL streams.publish('{topic}', 'trigger') RETURN count(*)"
    fitted.run("CALL apoc.trigger.add('publish', $statement, {phase: 'before'})", statement=statement)
    try:
        fitted.run("CREATE (:Triggering) WITH 1 AS one CALL streams.publish($topic, 'query') RETURN one", topic=topic)
        fitted.run("CREATE (:Triggering)")
    finally:
        fitted.run("CALL apoc.trigger.remove('publish')")
    fitted.run("CALL streams.publish($topic, 'last')", topic=topic)
    payloads = [json.loads(record.value)["payload"] for record in wait_for_records(kafka, topic, 4)]
    assert payloads == ["query", "trigger", "trigger", "last"]


def test_a_clients_copy_of_weirs_metadata_is_discarded(fitted, kafka):
    metadata = {"weir.messages": b"\x07", "WEIR.progress": b"\x07", "app": "shop"}
    with fitted.driver.session() as session, session.begin_transaction(metadata=metadata) as transaction:
        transaction.run("CREATE (:Seen)").consume()
    (record,) = wait_for_records(kafka, fitted.topic, 1)
    assert b'{"app":"shop"}' in record.value


def for_another_processor(name, content):
    return re.sub(r"native/linux-\w+", "native/linux-sparc", name), content


def for_another_c_library(name, content):
    return name, content.replace(b"libc.so.6", b"libx.so.6") if name.endswith("libweir.so") else content


def test_capture_fails_closed_while_the_library_will_not_load(new_neo4j, kafka, line):
    eager_pruning = {"db.tx_log.rotation.size": "128k", "db.tx_log.rotation.retention_policy": "keep_none"}
    server = new_neo4j(settings=eager_pruning | HTTP_MOUNT)
    topic = capture_to(server, kafka)
    server.stop()

    jar = server.home / "plugins" / JAR.name
    # One cause for each line, to spare the time.
    alter, cause = (for_another_processor, "no native library for") if line == "5" else (for_another_c_library, "glibc")
    with ZipFile(JAR) as ours, ZipFile(jar, "w") as altered:
        for name in ours.namelist():
            altered.writestr(*alter(name, ours.read(name)))
    server.start()
    (complaint,) = complaints(server)
    assert cause in complaint
    assert cause in status(server)["source"]["lastError"]
    assert fetch(f"{server.http}/streams/metrics").status == 503
    for n in range(6):
        server.run("CREATE (:Seen {n: $n, padding: $padding})", n=n, padding="x" * 100_000)
    server.stop()

    shutil.copy(JAR, jar)
    temporary = server.home / "tmp"
    temporary.mkdir()
    server.jvm_options.append(f"-Djava.io.tmpdir={temporary}")
    # A folder that cannot be used stands in for one that is mounted noexec.
    libraries = server.home / "data" / "weir" / ".native"
    shutil.rmtree(libraries)
    libraries.touch()
    server.start()
    events = [json.loads(record.value) for record in wait_for_records(kafka, topic, 6)]
    assert [event["payload"]["after"]["properties"]["n"] for event in events] == list(range(6))
    assert not list(temporary.glob("weir*"))
    wait_until(lambda: not (server.home / "data" / "transactions" / "neo4j" / "neostore.transaction.db.0").exists())


@pytest.mark.parametrize(
    ("real_line", "version", "cause"),
    [
        ("5", "5.20.0", "Weir is off: it supports Neo4j 5.26 and 2026.x, and this is 5.20.0"),
        ("2026", "5.26.99", "Weir is off: this build of it does not fit Neo4j 5.26.99: java.lang.NoSuchMethod"),
    ],
    ids=["older", "changed-inside"],
)
def test_an_unsupported_release_gives_one_line(servers, real_line, version, cause):
    server = servers.neo4j(real_line, jvm_options=[f"-Dinternal.neo4j.custom.version={version}"])
    (complaint,) = complaints(server)
    assert cause in complaint
    assert server.run("CREATE (n) RETURN count(n) AS created") == [{"created": 1}]
