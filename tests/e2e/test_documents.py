"""Documents to a graph and back, through the procedures, HTTP and the sink."""

import base64
import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from neo4j.exceptions import Neo4jError

from documents_support import Music, album, artist, track
from graphs import configured
from support import Record, create_topic, produce, status, unique_name, wait_for_records, wait_until

ROUND_TRIP = """
    CALL streams.document.load($document, $options) YIELD node
    CALL streams.document.get(node, {descriptor: $options.descriptor}) YIELD document RETURN document"""


@pytest.fixture
def music(neo4j):
    return Music(neo4j)


def exactly(value):
    """Tells 1 from 1.0 and from true, which == does not."""
    return json.dumps(value, sort_keys=True)


def writes(neo4j, query, **parameters):
    """Whether the query left a transaction in the log."""

    def newest():
        with neo4j.driver.session(database="neo4j") as session:
            session.run("RETURN 1").consume()
            return session.last_bookmarks().raw_values

    before = newest()
    neo4j.run(query, **parameters)
    return newest() != before


def test_objects_become_nodes_and_described_ones_are_shared(music):
    music.descriptor["relationships"] = {"tracks": "HAS_TRACK"}
    music.descriptor["paths"] = {"tracks": "track"}
    first = album(1, tags=["a", "b"], artists=[artist(7, name="Ann")], tracks=[{"id": 3}, {"id": 2}], café={"x": 1})
    music.load(first, json.dumps(album(2, artists=[artist(7, name="Ann")])))
    assert music.values("MATCH (a:Album)-[:ARTISTS]->(:Artist {name: 'Ann'}) RETURN a.id ORDER BY a.id") == [1, 2]
    assert music.values("MATCH (a:Artist) RETURN count(a)") == [1]
    assert music.values("MATCH (:Album)-[r:HAS_TRACK]->(t:Track) RETURN t.id ORDER BY r.index") == [3, 2]
    assert music.values("MATCH (a:Album)-[:CAFÉ]->(c) RETURN [a.tags, c.x]") == [[["a", "b"], 1]]


def test_a_new_version_removes_only_what_it_dropped(music):
    shared = track(5, title="T", length=3, artists=[artist(7), artist(8)])
    music.load(
        album(1, title="A", year=1999, cover={"size": {"w": 1}}, tracks=[{**shared, "bpm": 90}, track(6, title="U")]),
        album(2, tracks=[shared]),
    )
    music.run("MATCH (a:Album {id: 1}) SET a.rating = 5 CREATE (a)-[:NOTE]->(:Note), (:Fan)-[:LIKES]->(a)")
    owned = music.values("MATCH (:Album)-[:COVER|SIZE*]->(n) RETURN elementId(n)")
    music.load(album(1, title="B", tracks=[track(5, title="T", artists=[artist(7)])]))
    assert music.albums() == {
        1: album(1, title="B", rating=5, tracks=[track(5, title="T", artists=[artist(7)])]),
        2: album(2, tracks=[shared]),
    }
    assert music.values("MATCH (t:Track) RETURN [t.title, t.length, t.bpm] ORDER BY t.id") == [
        ["T", 3, None],
        ["U", None, None],
    ]
    assert music.values("MATCH (:Album {id: 1})-[r]-() RETURN type(r) AS t ORDER BY t") == ["LIKES", "NOTE", "TRACKS"]
    assert (len(owned), music.values("MATCH (n) WHERE elementId(n) IN $ids RETURN n", ids=owned)) == (2, [])
    music.load(album(2, tracks=[track(5)]))
    assert music.values("MATCH (t:Track {id: 5})-->(a) RETURN [t.length, a.id]") == [[None, 7]]


def test_what_a_user_attached_follows_its_item_and_outlives_it(music):
    music.load(album(1, reviews=[{"by": "a"}, {"by": "b"}]))
    music.run("MATCH (a:Album)-[:REVIEWS]->(r {by: 'b'}) SET r.helpful = true CREATE (:Artist {id: 1})-[:READ]->(r)")
    music.load(album(1, reviews=[{"by": "b"}, {"by": "c"}]))
    assert music.albums()[1]["reviews"] == [{"by": "b", "helpful": True}, {"by": "c"}]
    music.load(album(1))
    assert music.values("MATCH (:Artist)-[:READ]->(r) RETURN [r.by, r.helpful]") == [[None, True]]


def test_a_users_changes_show_and_loading_them_back_adds_nothing(music):
    music.load(album(1, artists=[], tracks=[track(1), track(2), track(3)]))
    music.run(
        """MATCH (a:Album)-[last:TRACKS]->({id: 3}), (a)-[gone:TRACKS]->({id: 2}) DELETE gone
        SET last.index = 0, a.released = date('2020-01-02'), a.made = point({x: 1, y: 2})
        CREATE (a)-[:ARTISTS]->(:Artist {id: 9})-[:HOMES]->({city: 'Oslo'})"""
    )
    document = music.albums()[1]
    assert document["tracks"] == [track(3), track(1)]
    assert document["artists"] == [artist(9, homes=[{"city": "Oslo"}])]
    census = "MATCH (a:Album) RETURN [a.released, a.made, COUNT { (a)-[*]->() }]"
    before = music.values(census)
    music.load({**document, "released": "2020-01-02", "made": {"crs": "cartesian", "x": 1.0, "y": 2.0}})
    assert music.values(census) == before
    assert music.albums()[1] == document


def test_a_cycle_ends_at_the_object_met_again_and_depth_is_limited(music):
    music.run("CREATE (a:Album {id: 1})-[:NEXT]->(:Album {id: 2})-[:NEXT]->(a)")
    assert music.albums()[1] == album(1, next=[album(2, next=[album(1)])])
    music.json = json.dumps({**music.descriptor, "depth": 1})
    assert music.albums()[1] == album(1, next=[album(2)])


NAMES = ["a", "b", "A", "c d", "é", "", "_weir", "index", "l", "v", "n", "`x`"]


def random_value(rng, depth, shared):
    choice = rng.randrange(9 if depth else 3)
    if choice < 3:
        return rng.choice([None, True, False, 0, 1, -(2**63), 2**63 - 1, 1.0, -2.5e-9, "", "x", "[1]", 'é"\n😀'])
    if choice == 3:
        return [rng.choice([1, 2, 2.5]) for _ in range(rng.randrange(4))]
    if choice < 6:
        items = [random_value(rng, depth - 1, shared) for _ in range(rng.randrange(4))]
        return items + items[: rng.randrange(2)]
    if choice == 6 and shared:
        return rng.choice(shared)
    return random_object(rng, depth - 1, shared)


def random_object(rng, depth, shared):
    return {name: random_value(rng, depth, shared) for name in rng.sample(NAMES, rng.randrange(5))}


def test_random_documents_come_back_as_they_went_in(neo4j):
    rng = random.Random(8)
    key = unique_name("key")
    for _ in range(60):
        document = random_object(rng, 4, [])
        given = json.dumps(document) if rng.randrange(2) else document
        arguments = {"document": given, "options": {"key": key}}
        assert exactly(neo4j.run(ROUND_TRIP, **arguments)[0]["document"]) == exactly(document)
        assert not writes(neo4j, ROUND_TRIP, **arguments), document
    assert writes(neo4j, ROUND_TRIP, document={"last": 1}, options={"key": key})
    assert neo4j.run("MATCH (d:Document {_weirKey: $key}) RETURN COUNT { (d)--() } AS n", key=key) == [{"n": 0}]


def test_random_versions_that_share_objects_leave_each_other_whole_and_nothing_behind(music):
    rng = random.Random(88)
    artists = [{**random_object(rng, 3, []), **artist(number)} for number in range(4)]
    everything = "MATCH (n) RETURN count(n)"
    nodes = music.values(everything)[0]
    latest = {}
    for _ in range(25):
        # Documents agree on a shared field's value, and differ in which fields they give.
        parts = [{k: v for k, v in each.items() if k in ("type", "id") or rng.randrange(3)} for each in artists]
        batch = [{**random_object(rng, 3, parts), **album(rng.randrange(4))} for _ in range(3)]
        music.load(*batch)
        latest |= {document["id"]: document for document in batch}
        assert exactly(music.albums()) == exactly(latest)
    music.load(*(album(number) for number in latest))
    kept = music.values("MATCH (:Artist)-[*0..]->(n) RETURN count(DISTINCT n)")[0]
    assert music.values(everything) == [nodes + kept + len(latest)]


def test_a_load_is_part_of_the_callers_transaction(music):
    with music.neo4j.driver.session(database="neo4j") as session, session.begin_transaction() as transaction:
        query = "CALL streams.document.load($a, {descriptor: $d}) YIELD node RETURN node.id AS id"
        assert transaction.run(query, a=album(4), d=music.descriptor).data() == [{"id": 4}]
        transaction.rollback()
    assert music.albums() == {}


def test_a_template_can_load(music, kafka):
    topic = create_topic(kafka, unique_name())
    template = "CALL streams.document.load(event.album, {descriptor: event.descriptor}) YIELD node SET node.seen = true"
    produce(kafka, topic, [{"album": album(n, artists=[artist(1)]), "descriptor": music.json} for n in (1, 2)])
    with configured(music.neo4j, {f"streams.sink.topic.cypher.{topic}": template, "streams.sink.enabled": "true"}):
        wait_until(lambda: status(music.neo4j)[topic]["records"] == 2)
    assert music.albums() == {n: album(n, artists=[artist(1)], seen=True) for n in (1, 2)}


def test_loads_at_the_same_time_keep_count_of_their_claims(music):
    def load_and_drop(number):
        for fields in [{"name": "Ann", "home": {"n": 1}}, {}] * 5:
            music.load(album(number, artists=[artist(7, **fields)]))

    music.load(album(0, artists=[artist(7, name="Ann")]))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(load_and_drop, range(1, 5)))
    assert music.values("MATCH (a:Artist) RETURN [a.name, COUNT { (a)-->() }]") == [["Ann", 0]]
    music.load(album(0, artists=[artist(7)]))
    assert music.values("MATCH (a:Artist) RETURN a.name") == [None]


@pytest.mark.parametrize(
    ("document", "options", "complaint"),
    [
        ("[1]", {}, "must be an object"),
        ('{"a": ', {}, "the document"),
        (None, {}, "no document"),
        ('{"a":' * 70 + "1" + "}" * 70, {}, "64 levels"),
        ({}, {"descriptr": {}}, "no option"),
        ({}, {"descriptor": {"typefeld": "t"}}, 'nearest is "typeField"'),
        ({"x": [{}]}, {"descriptor": {"types": {"t": {"key": "id"}}, "paths": {"x": "t"}}}, '"x": it lacks the key'),
        ({}, {"descriptor": "../conf/neo4j.conf"}, "no descriptor named"),
    ],
)
def test_bad_input_is_refused_by_name(neo4j, document, options, complaint):
    with pytest.raises(Neo4jError, match=complaint):
        neo4j.run("CALL streams.document.load($d, $o)", d=document, o=options)


def test_a_caller_names_a_descriptor_and_never_a_path(music):
    conf = music.neo4j.home / "conf"
    (conf / "descriptors").mkdir(exist_ok=True)
    for file in (conf / "descriptors" / "music.json", conf / "private.json"):
        file.write_text("\ufeff" + music.json + "\r\n")
    load = "CALL streams.document.load($a, {descriptor: $d})"
    music.run(load, a=album(1), d="music")
    assert list(music.albums()) == [1]
    for path in ("../private", "private.json", str(conf / "private.json")):
        with pytest.raises(Neo4jError, match="no descriptor named"):
            music.run(load, a=album(2), d=path)
        with pytest.raises(Neo4jError, match=r"only in streams\.conf"):
            music.run("CALL streams.configuration.set({`streams.sink.topic.document.t`: $d}, {save: false})", d=path)


def test_the_sink_loads_deletes_and_dead_letters(music, kafka):
    topic, dead = unique_name(), unique_name("dead")
    create_topic(kafka, topic, 1)
    ann = artist(7, name="Ann")
    settings = {
        f"streams.sink.topic.document.{topic}": music.json,
        "streams.sink.enabled": "true",
        "streams.sink.errors.tolerance": "all",
        "streams.sink.errors.deadletterqueue.topic.name": dead,
    }
    music.load(album(4))
    versions = [
        ("1", album(1, artists=[ann], cover={"w": 1})),
        ("album::2", album(2, artists=[ann])),
        ("3", album(3, title="C", tracks=[track(1, album=album(3))])),
        ("bad", album(9, artists=[{"type": "artist"}])),
        ("5", album(5, title="E")),
    ]
    with configured(music.neo4j, settings):
        produce(kafka, topic, [Record(document, key.encode()) for key, document in versions])
        wait_until(lambda: 5 in music.albums())
        assert music.albums() == {d["id"]: d for key, d in versions if key != "bad"} | {4: album(4)}
        music.run("MATCH (a:Album {id: 5}) CREATE (:Fan)-[:LIKES]->(a)")
        deletions = [Record(None, key.encode()) for key in ("1", "album::2", "3", "4", "5", "7")]
        produce(kafka, topic, [*deletions, Record(album(6), 6)])
        wait_until(lambda: 6 in music.albums())
        assert [record.key for record in wait_for_records(kafka, dead, 1)] == [b"bad"]
    assert music.albums() == {5: album(5), 6: album(6)}
    assert music.values("MATCH (a:Artist) RETURN a.name") == ["Ann"]


def test_the_sink_reads_couchbase_events_and_needs_no_descriptor(neo4j, kafka):
    topic = unique_name()
    create_topic(kafka, topic, 1)

    def event(key, name, content=None):
        encoded = content and base64.b64encode(json.dumps(content).encode()).decode()
        payload = {"event": name, "partition": 1, "key": key, "cas": 1, "bySeqno": 1, "revSeqno": 1, "content": encoded}
        return {"schema": {"type": "struct", "name": "com.couchbase.DcpMessage"}, "payload": payload}

    events = [event("a", "mutation", {"n": 1}), event("b", "mutation", {"n": [{"m": 2}]}), event("a", "deletion")]
    settings = {f"streams.sink.topic.document.{topic}": '{"envelope": "couchbase"}', "streams.sink.enabled": "true"}
    with configured(neo4j, settings):
        produce(kafka, topic, events)
        wait_until(lambda: status(neo4j)[topic]["records"] == 3)
    assert neo4j.run(
        "MATCH (d:Document {_weirTopic: $t}) CALL streams.document.get(d) YIELD document RETURN d._weirKey, document",
        t=topic,
    ) == [{"d._weirKey": "b", "document": {"n": [{"m": 2}]}}]
