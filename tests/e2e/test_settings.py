"""Where settings come from, and how they change in a running server."""

import re
import threading

import pytest
from neo4j.exceptions import ClientError

from checked_servers import CheckedServers
from devtools.project import ROOT
from source_support import after, assert_dense_and_ordered, sent, set_settings, source
from support import unique_name, wait_until

SECRET = "s3cr3t-from-the-environment"


@pytest.fixture(scope="module")
def server(kafka, tmp_path_factory):
    """Its locale writes a comma for the decimal point, and has no ASCII capital for i."""
    env = {
        "NEO4J_kafka_bootstrap_servers": kafka.address,
        "NEO4J_kafka_client_id": "loses",
        "WEIR_kafka_client_id": "wins",
        "WEIR_kafka_sasl_password": SECRET,
        "WEIR_streams_source_topic_nodes_from___the__env": "FromEnv",
        "LC_ALL": "tr_TR.UTF-8",
    }
    with CheckedServers(tmp_path_factory.mktemp) as servers:
        yield servers.neo4j("2026", "", env=env, jvm_options=["-Duser.language=tr", "-Duser.country=TR"])


def settings_of(server):
    return {row["name"]: row["value"] for row in server.run("CALL streams.configuration.get()")}


def edit(server, content, key):
    (server.home / "conf/streams.conf").write_bytes(content.encode())
    wait_until(lambda: key in settings_of(server), 60, f"{key} to be in force")


def test_the_environment_gives_settings_and_its_secrets_stay_off_the_disk(server, kafka):
    server.run("CREATE (:FromEnv {length: 9.5, INDEX: datetime('2031-04-09T07:15[Europe/Istanbul]')})")
    (record,) = sent(server, kafka, "from-the_env")
    assert after(record) == {"length": 9.5, "INDEX": "2031-04-09T07:15+03:00[Europe/Istanbul]"}
    server.run("CALL streams.configuration.set({`kafka.linger.ms`: 1})")
    assert settings_of(server)["kafka.client.id"] == "wins"
    assert settings_of(server)["kafka.sasl.password"] == "********"
    with pytest.raises(ClientError, match="comes from the variable WEIR_kafka_client_id"):
        server.run("CALL streams.configuration.set({`kafka.client.id`: 'other'})")
    written = [file for folder in ("conf", "logs", "data/weir") for file in (server.home / folder).rglob("*")]
    assert not [file for file in written if file.is_file() and SECRET.encode() in file.read_bytes()]


def test_a_file_as_people_save_it(server, kafka):
    topic = unique_name()
    key = f"Streams.Source.Topic.Nodes.{topic}"
    edit(
        server,
        f"\ufeff# Bücher\r\n  {key} :\u00a0Bücher{{ títle ,\\\r\n   n }} ; \r\nstreams.source.enabled = TRUE \r\n",
        key,
    )
    server.run("CREATE (:Bücher {títle: 'a', n: 1, hidden: 2})")
    assert [after(record) for record in sent(server, kafka, topic)] == [{"títle": "a", "n": 1}]


def test_a_bad_edit_is_refused_with_its_place_and_the_old_settings_stay(server, kafka):
    topic = unique_name()
    key = f"streams.source.topic.nodes.{topic}"
    edit(server, f"{key}=Kept\nstreams.sink.enabeld=true\n", key)
    (warning,) = source(server)["details"]["settingsWarnings"]
    assert re.search(r"line 2: streams\.sink\.enabeld .* nearest is streams\.sink\.enabled", warning)
    server.write_streams_conf(f"# a comment\n{key}=Kept{{\n")
    wait_until(lambda: "settingsError" in source(server)["details"], 60, "the refusal")
    assert re.search(r"streams\.conf, line 2: .*expected a property name", source(server)["lastError"])
    with pytest.raises(ClientError, match="expected false or true"):
        set_settings(server, {"streams.source.enabled": "yes"})
    server.run("CREATE (:Kept {n: 1})")
    assert len(sent(server, kafka, topic)) == 1


def test_saving_keeps_the_rest_of_the_file_and_the_watcher_can_be_stopped(server):
    file = server.home / "conf/streams.conf"
    edit(server, "# mine\nkafka.linger.ms = 2\nkafka.batch.size=9000\n", "kafka.batch.size")
    server.run("CALL streams.configuration.set({`kafka.linger.ms`: 3, `kafka.compression.type`: 'lz4'})")
    server.run("CALL streams.configuration.remove(['kafka.batch.size', 'kafka.unset'])")
    assert file.read_text() == "# mine\nkafka.linger.ms=3\nkafka.compression.type=lz4\n"
    states = [server.run(f"CALL streams.configuration.{name}()")[0]["value"] for name in ("stop", "status", "start")]
    assert states == ["STOPPED", "STOPPED", "RUNNING"]


def test_edits_under_load_lose_and_repeat_nothing(server, kafka):
    topic = unique_name()
    rule = f"streams.source.topic.nodes.{topic}"
    edit(server, f"{rule}=Busy\n", rule)
    ending, written = threading.Event(), []

    def write():
        while not ending.is_set():
            server.run("CREATE (:Busy {n: $n})", n=len(written))
            written.append(len(written))

    writer = threading.Thread(target=write)
    writer.start()
    try:
        for key, value in (("kafka.linger.ms", 5), ("kafka.transactional.id", topic), ("kafka.batch.size", 500)):
            edit(server, f"{rule}=Busy\n{key}={value}\n", key)
    finally:
        ending.set()
        writer.join()
    records = sent(server, kafka, topic, "read_committed")
    assert [after(record)["n"] for record in records] == written
    assert_dense_and_ordered(records)


def test_the_settings_page_lists_the_keys_that_the_code_knows():
    table = re.search(r"known_keys\[\] = \{(.*?)\};", (ROOT / "core/settings.c").read_text(), re.DOTALL)[1]
    keys = (ROOT / "docs/settings.md").read_text().partition("## Keys")[2]
    documented = re.findall(r"^\| `([^`<]+)(?:<\w+>)?` \|", keys, re.MULTILINE)
    assert sorted(documented) == sorted(re.findall(r'"(.+?)"', table))
