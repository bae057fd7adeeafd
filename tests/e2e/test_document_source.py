"""Whole documents from the graph to Kafka."""

import json
import random
import urllib.error
import urllib.request
from contextlib import closing, contextmanager

from documents_support import Music, album, artist, track
from graphs import configured
from source_support import assert_dense_and_ordered, held, on_line, sent, source
from support import HTTP_MOUNT, Record, create_topic, produce, read_topic, status, unique_name, wait_until


@contextmanager
def sending(neo4j, kafka, more=None, **descriptor):
    music = Music(neo4j, **descriptor)
    topic = create_topic(kafka, unique_name())
    settings = {f"streams.source.topic.documents.{topic}": music.json}
    if more:
        settings |= {"streams.sink.enabled": "true", f"streams.sink.topic.document.{more}": music.json}
    with configured(neo4j, settings):
        yield music, topic


def latest(records):
    last = {int(record.key): record.value for record in records}
    return {key: json.loads(value) for key, value in last.items() if value is not None}


def test_each_affected_document_is_sent_whole(neo4j, kafka):
    with sending(neo4j, kafka) as (music, topic):
        seen = []

        def news(query=None):
            if query:
                music.run(query)
            earlier = len(seen)
            seen[:] = sent(neo4j, kafka, topic)
            return {record.key: record.value and record.json for record in seen[earlier:]}

        def albums(name):
            first = album(1, artists=[artist(7, name=name)], cover={"size": {"w": 1}})
            return first, album("two", tracks=[track(1, by=artist(7, name=name))])

        music.load(*albums("Ann"), album(3))
        assert news() == {b"1": albums("Ann")[0], b"two": albums("Ann")[1], b"3": album(3)}
        assert news("MATCH (a:Artist) SET a.name = 'Bo'") == {b"1": albums("Bo")[0], b"two": albums("Bo")[1]}
        music.load(album(3, artists=[artist(7, name="Bo")]))
        assert list(news()) == [b"3"]
        assert news("MATCH (:Album)-[*2]->(s {w: 1}) SET s.w = 2")[b"1"]["cover"] == {"size": {"w": 2}}
        assert news("MATCH (a:Album {id: 3}) CREATE (:Fan {n: 1})-[:LIKES]->(a)") == {}
        assert news("MATCH (:Album {id: 3})-[r]->() DELETE r") == {b"3": album(3, artists=[])}
        assert news("MATCH (a:Album {id: 3}) SET a.id = 4") == {b"3": None, b"4": album(4, artists=[])}
        assert news("MATCH (a:Album {id: 4}) DETACH DELETE a") == {b"4": None}
        assert news("CREATE (:Album {id: 5})-[:TRACKS]->(:Track {id: 2})") == {b"5": album(5, tracks=[track(2)])}
        assert news("MATCH (t:Track {id: 2}) SET t.n = 1") == {b"5": album(5, tracks=[track(2, n=1)])}


def test_a_snapshot_sends_the_documents_that_were_there_before(neo4j, kafka):
    music, topic = Music(neo4j), create_topic(kafka, unique_name())
    music.load(album(1, artists=[artist(2)]))
    music.run("CREATE (:Album {id: 2})")
    with configured(neo4j, {f"streams.source.topic.documents.{topic}": music.json}):
        neo4j.run("CALL streams.source.snapshot({topic: $topic})", topic=topic)
        wait_until(lambda: latest(read_topic(kafka, topic)) == {1: album(1, artists=[artist(2)]), 2: album(2)})
        wait_until(lambda: source(neo4j)["details"]["snapshot"]["phase"] == "ended")


def change_at_random(music, rng, count):
    edits = [
        "MATCH (a:Artist {id: $b}) SET a.name = $n",
        "MATCH (t:Track {id: $b}) SET t.plays = $n",
        "MATCH (t:Track {id: $b}) DETACH DELETE t",
        "MATCH (a:Album {id: $a}) DETACH DELETE a",
        "MATCH (a:Album {id: $a}) WHERE NOT EXISTS { (:Album {id: $b}) } SET a.id = $b",
        "MATCH (a:Album {id: $a}), (t:Track {id: $b}) CREATE (a)-[:TRACKS]->(t)",
        "MATCH (t:Track {id: $a}), (b:Artist {id: $b}) CREATE (t)-[:GUESTS]->(b)",
        "MATCH (:Album {id: $a})-[r]->() WITH r LIMIT 1 DELETE r",
        "MATCH (:Artist {id: $a})-[:HOME]->(h) SET h.number = $n",
    ]
    for _ in range(count):
        a, b, n = rng.randrange(6), rng.randrange(6), rng.randrange(1000)
        if rng.randrange(3):
            music.run(rng.choice(edits), a=a, b=b, n=n)
        else:
            by = artist(b, name=n, home={"number": n})
            music.load(album(a, tracks=[track(t, by=by) for t in rng.sample(range(6), 2)]))


def test_the_last_record_equals_the_graph_however_late_it_is_read(neo4j, kafka):
    rng = random.Random(3)
    with sending(neo4j, kafka) as (music, topic):
        for _ in range(4):
            change_at_random(music, rng, 15)
            assert latest(sent(neo4j, kafka, topic)) == music.albums()
            with held(neo4j):
                change_at_random(music, rng, 15)
            assert latest(sent(neo4j, kafka, topic)) == music.albums()


def test_two_versions_do_not_chase_each_other_through_another_store(neo4j, kafka):
    """The other store is as unhelpful as can be: it returns every record, and one at a time."""
    inbound = create_topic(kafka, unique_name("in"))
    with sending(neo4j, kafka, inbound) as (music, outbound):
        for version in (1, 2):
            music.load(album(1, version=version))
            records = sent(neo4j, kafka, outbound)
        returned = 0
        while returned < len(records) or latest(records) != music.albums():
            assert returned < 12
            if returned < len(records):
                produce(kafka, inbound, [Record(records[returned].value, records[returned].key)])
                returned += 1
                wait_until(lambda n=returned: status(neo4j)[inbound]["records"] == n)
            records = sent(neo4j, kafka, outbound)
        produce(kafka, inbound, [Record(album(1, version=3), 1)])
        wait_until(lambda: latest(read_topic(kafka, outbound)) == {1: album(1, version=3)})


def post(neo4j, query, document):
    headers = {"Content-Type": "application/json"}
    request = urllib.request.Request(f"{neo4j.http}/streams/documents?{query}", json.dumps(document).encode(), headers)
    try:
        response = urllib.request.urlopen(request, timeout=60)
    except urllib.error.HTTPError as refusal:
        response = refusal
    with closing(response):
        return response.status, json.load(response)


@on_line("5")
def test_files_http_an_outage_and_a_kill(new_neo4j, kafka):
    topic, inbound = create_topic(kafka, unique_name(), 3), create_topic(kafka, unique_name("in"))
    neo4j = new_neo4j(start=False, settings=HTTP_MOUNT)
    music = Music(neo4j)
    (neo4j.home / "conf" / "music.json").write_text(music.json)
    settings = {
        "kafka.bootstrap.servers": kafka.address,
        "kafka.group.id": unique_name("group"),
        "streams.sink.enabled": "true",
        f"streams.source.topic.documents.{topic}": "music.json",
        f"streams.sink.topic.document.{inbound}": "music.json",
    }
    neo4j.write_streams_conf(settings)
    neo4j.start()
    assert post(neo4j, "descriptor=music", album(9, v=1)) == (200, {"label": music.labels["album"], "key": {"id": 9}})
    for query in ("descriptor=neo4j.conf", "descripter=music", "descriptor=%ff"):
        assert post(neo4j, query, album(8))[0] == 400
    assert latest(sent(neo4j, kafka, topic)) == {9: album(9, v=1)}

    rng = random.Random(4)
    change_at_random(music, rng, 30)
    # A sink's return to an earlier version is held back, and that must outlast the kill.
    for count, version in enumerate((2, 1), 1):
        produce(kafka, inbound, [Record(album(9, v=version), 9)])
        wait_until(lambda n=count: status(neo4j)[inbound]["records"] == n)
        sent(neo4j, kafka, topic)
    kafka.pause()
    try:
        change_at_random(music, rng, 30)
        neo4j.kill()
    finally:
        kafka.resume()
    neo4j.start()
    change_at_random(music, rng, 5)
    graph = music.albums()
    wait_until(lambda: latest(sent(neo4j, kafka, topic)) == graph)
    assert_dense_and_ordered(sent(neo4j, kafka, topic))
    assert (graph[9], source(neo4j)["errors"]) == (album(9, v=1), 0)
