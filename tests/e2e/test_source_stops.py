"""Where the source cannot go on without a loss, it stops and says so, and an operator decides."""

import json
import shutil
from functools import partial

import pytest
from neo4j.exceptions import ClientError

from devtools.releases import LINES
from source_support import MISSPELT, after, await_source, drain, on_line, record_id, remove_settings, sent, set_settings
from support import read_topic, unique_name, wait_until


class Story:
    def __init__(self, new_neo4j, kafka, **options):
        self.kafka, self.topic = kafka, unique_name()
        self.neo4j = new_neo4j(
            {"kafka.bootstrap.servers": kafka.address, f"streams.source.topic.nodes.{self.topic}": "N"}, **options
        )
        self.state = self.neo4j.home / "data/weir/neo4j"

    def write(self, name, padding=0):
        self.neo4j.run("CREATE (:N {name: $name, padding: $padding})", name=name, padding="x" * padding)

    def names(self):
        return [after(record)["name"] for record in read_topic(self.kafka, self.topic)]

    def skip_after_stop(self, cause):
        """What is committed while the source is stopped must not be sent before the skip, nor lost by it."""
        self.write("meanwhile")
        await_source(self.neo4j, "FAILED", cause, "streams.source.skip")
        with pytest.raises(ClientError, match=cause):
            drain(self.neo4j)
        assert "meanwhile" not in self.names()
        (row,) = self.neo4j.run("CALL streams.source.skip()")
        noted = json.loads((self.state / "skipped.jsonl").read_text().splitlines()[-1])
        assert noted["skipped"] == row["skipped"]
        assert cause in noted["cause"]

    def without_weir(self, action):
        jar = self.neo4j.home / "plugins/weir.jar"
        self.neo4j.stop()
        shelved = jar.rename(self.neo4j.home / jar.name)
        self.neo4j.start()
        action()
        self.neo4j.stop()
        shelved.rename(jar)
        self.neo4j.start()


@on_line("5")
def test_changes_made_without_weir(new_neo4j, kafka):
    story = Story(new_neo4j, kafka)
    story.write("before")
    story.without_weir(lambda: story.write("unseen"))
    story.skip_after_stop("while Weir was not installed")
    records = sent(story.neo4j, kafka, story.topic)
    assert [(after(each)["name"], each.headers["weir.seq"]) for each in records] == [
        ("before", b"1"),
        ("meanwhile", b"3"),
    ]


@on_line("2026")
def test_upgrading_and_uninstalling(new_neo4j, kafka):
    story = Story(partial(new_neo4j, start=False), kafka)
    neo4j = story.neo4j
    neo4j.line, newer = LINES["5"], neo4j.line
    offline = {name: neo4j.settings.pop(name) for name in newer.offline_settings}
    neo4j.start()
    story.write("old")
    drain(neo4j)
    neo4j.stop()
    neo4j.line = newer
    neo4j.settings |= offline
    neo4j.start()
    story.write("new")
    drain(neo4j)
    assert story.names() == ["old", "new"]

    neo4j.stop()
    shutil.rmtree(story.state.parent)
    for file in ("plugins/weir.jar", "conf/streams.conf"):
        (neo4j.home / file).unlink()
    neo4j.start()
    assert neo4j.run("MATCH (n:N) RETURN count(n) AS count") == [{"count": 2}]


@on_line("2026")
def test_a_pruned_log(new_neo4j, kafka):
    story = Story(new_neo4j, kafka, settings={"db.tx_log.rotation.size": "512k"})
    set_settings(story.neo4j, {MISSPELT: "*"})
    for number in range(30):
        story.write(number, 50_000)
    story.neo4j.stop()
    (story.neo4j.home / "data/transactions/neo4j/neostore.transaction.db.0").unlink()
    story.neo4j.start()
    story.skip_after_stop("pruned")
    drain(story.neo4j)
    *kept, last = story.names()
    assert (kept, last) == (list(range(30 - len(kept), 30)), "meanwhile")
    assert 0 < len(kept) < 30


@on_line("5")
@pytest.mark.parametrize("restored", [("databases", "transactions"), ("databases", "transactions", "weir")], ids=len)
def test_a_restore_begins_a_new_epoch(new_neo4j, kafka, restored):
    story = Story(new_neo4j, kafka)
    neo4j = story.neo4j
    folders = [neo4j.home / "data" / kind / "neo4j" for kind in restored]
    story.write("backed up")
    drain(neo4j)
    neo4j.stop()
    backups = [shutil.copytree(folder, neo4j.home / "backup" / folder.parent.name) for folder in folders]
    neo4j.start()
    story.write("undone")
    drain(neo4j)
    neo4j.stop()
    for backup, folder in zip(backups, folders, strict=True):
        shutil.rmtree(folder)
        shutil.copytree(backup, folder)
    neo4j.start()
    story.skip_after_stop("restored")
    records = sent(neo4j, kafka, story.topic)
    assert [after(record)["name"] for record in records] == ["backed up", "undone", "meanwhile"]
    undone, meanwhile = map(record_id, records[1:])
    assert meanwhile[0] > undone[0]
    assert meanwhile[1] == undone[1], "the transaction id is used again, which is what the epoch is for"


@on_line("2026")
def test_a_damaged_state_file_is_kept_and_settings_that_do_not_parse_lose_nothing(new_neo4j, kafka):
    story = Story(new_neo4j, kafka)
    neo4j = story.neo4j
    story.write("before")
    drain(neo4j)
    neo4j.stop()
    file, settings = story.state / "source", neo4j.home / "conf/streams.conf"
    damaged = file.read_bytes().replace(b'"sequence":1', b'"sequence":7')
    file.write_bytes(damaged)
    sound = settings.read_text()
    neo4j.write_streams_conf(sound + "streams.source.topic.nodes.other=Book{\n")
    neo4j.start()
    story.write("held")
    await_source(neo4j, "FAILED", "damaged")
    assert file.read_bytes() == damaged
    neo4j.run("CALL streams.source.skip()")
    await_source(neo4j, "FAILED", "streams.conf, line 3", "expected a property name")
    remove_settings(neo4j, "streams.source.topic.nodes.other")
    wait_until(lambda: story.names() == ["before", "held"], 60, "the change made under broken settings")
