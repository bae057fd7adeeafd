"""Runs the files of examples/ as they are, but for their ports. See ./dev pipelines."""

import json
import re
import shutil
import subprocess
import urllib.request

import pymongo
import pytest
import stores

from checked_servers import CheckedServers
from devtools import maven
from devtools.commands import output_of
from devtools.project import ROOT
from devtools.servers.jvm import QUICK_START, java
from devtools.servers.ports import LOOPBACK, free_port
from support import create_topic, produce, read_topic, status, wait_until

EXAMPLES = ROOT / "examples"
PATIENCE = 240


class Stage:
    """A broker, and whatever else one example starts."""

    def __init__(self, servers, folder):
        self.servers, self.folder = servers, folder
        self.kafka = servers.kafka()
        self.ports = {9092: self.kafka.port, 8083: free_port()}

    def localised(self, file):
        return re.sub(r"(?<=[:=])\d+$", lambda n: str(self.ports.get(int(n[0]), n[0])), file.read_text(), flags=re.M)

    def neo4j(self, example, line="5", before=()):
        """The queries of `before` run while Weir has no settings yet."""
        server = self.servers.neo4j(line, start=False)
        for descriptor in (EXAMPLES / example).glob("*.json"):
            shutil.copy(descriptor, server.home / "conf")
        server.start()
        for query in before:
            server.run(query)
        server.write_streams_conf(self.localised(EXAMPLES / example / "streams.conf"))
        wait_until(lambda: server.run("CALL streams.configuration.get()"))
        return server

    def connect(self, example, plugin):
        files = [EXAMPLES / "connect.properties", *(EXAMPLES / example).glob("*.properties")]
        for file in files:
            (self.folder / file.name).write_text(self.localised(file))
        stores.connect(self.servers, self.folder, plugin, self.ports[8083], [file.name for file in files])

    def topics(self, *names):
        for name in names:
            create_topic(self.kafka, name)


@pytest.fixture
def stage(tmp_path_factory, tmp_path):
    with CheckedServers(tmp_path_factory.mktemp) as servers:
        yield Stage(servers, tmp_path)


def becomes(read, expected):
    try:
        wait_until(lambda: read() == expected, PATIENCE, step=0.3)
    except TimeoutError:
        assert read() == expected


def rows(neo4j, query):
    return lambda: sorted(list(row.values()) for row in neo4j.run(query))


def test_mongodb(stage):
    stage.ports[27017] = port = stores.mongodb(stage.servers)
    client = stage.servers.enter_context(pymongo.MongoClient(LOOPBACK, port, directConnection=True))
    client.admin.command("replSetInitiate", {"_id": "r", "members": [{"_id": 0, "host": f"{LOOPBACK}:{port}"}]})
    wait_until(lambda: client.admin.command("hello")["isWritablePrimary"])
    albums = client.music.albums

    def album(name, artist, **more):
        return {"_id": name, "artists": [{"id": 7, "name": artist}], "tracks": [{"n": 1}, {"n": 2}], **more}

    def stored():
        return list(albums.find().sort("_id"))

    albums.insert_one(album("a", "Ann"))
    stage.topics("mongo.music.albums", "albums")
    neo4j = stage.neo4j("mongodb")
    stage.connect("mongodb", "mongo-kafka")
    credits = rows(neo4j, "MATCH (a:Album)-[:ARTISTS]->(b:Artist) RETURN a._id, b.name, a.plays")

    def at_rest():
        """Each side has taken all that the other has sent, twice running and with no record between."""

        def sizes():
            neo4j.run("CALL streams.source.drain()")
            return [len(read_topic(stage.kafka, topic)) for topic in ("mongo.music.albums", "albums")]

        seen = []
        wait_until(lambda: seen.append(sizes()) or seen[-6:] == [seen[-1]] * 6, PATIENCE, "the echoes to end", step=1)

    becomes(credits, [["a", "Ann", None]])
    albums.insert_one(album("b", "Ann"))
    becomes(credits, [["a", "Ann", None], ["b", "Ann", None]])
    at_rest()
    neo4j.run("MATCH (b:Artist) SET b.name = 'Bo'")
    becomes(stored, [album("a", "Bo"), album("b", "Bo")])
    at_rest()
    for plays in range(20):
        albums.update_one({"_id": "a"}, {"$set": {"plays": plays}})
        neo4j.run("CALL streams.source.drain()")
    at_rest()
    assert credits() == [["a", "Bo", stored()[0]["plays"]], ["b", "Bo", None]]
    albums.delete_one({"_id": "a"})
    neo4j.run("MATCH (a:Album {_id: 'b'}) DETACH DELETE a")
    becomes(lambda: (stored(), credits()), ([], []))
    assert [row["errors"] for row in status(neo4j).values()] == [0, 0]


def test_couchbase(stage):
    """No Couchbase server takes part: the records are in the forms that its connector's manual gives."""
    stage.topics("from-couchbase", "to-couchbase")
    neo4j = stage.neo4j("couchbase")
    produce(stage.kafka, "from-couchbase", (EXAMPLES / "couchbase" / "events.jsonl").read_bytes().splitlines())
    becomes(rows(neo4j, "MATCH (a:Album) OPTIONAL MATCH (a)-->(b) RETURN a.title, b.name"), [["Low Water", "Ann"]])
    neo4j.run("MATCH (b:Artist) SET b.name = 'Bo'")
    neo4j.run("CALL streams.source.drain()")
    last = read_topic(stage.kafka, "to-couchbase")[-1]
    artists = [{"type": "artist", "id": 7, "name": "Bo"}]
    assert (last.key, last.json) == (b"album::1", {"type": "album", "id": 1, "title": "Low Water", "artists": artists})


def test_search_index(stage):
    """The engine is real. In place of the connector, each record becomes the request that its settings ask for."""
    engine = stores.opensearch(stage.servers)
    stage.topics("albums")
    graph = "CREATE (b:Artist {id: 7, name: 'Ann'}) WITH b UNWIND [1, 2] AS n CREATE (:Album {id: n})-[:BY]->(b)"
    neo4j = stage.neo4j("search-index", before=[graph])

    def ask(method, path, body):
        request = urllib.request.Request(engine + path, body, {"Content-Type": "application/json"}, method=method)
        with urllib.request.urlopen(request, timeout=PATIENCE) as response:
            return json.load(response)

    def search(name):
        lines = []
        for record in read_topic(stage.kafka, "albums"):
            action = {"delete" if record.value is None else "index": {"_id": record.key.decode()}}
            lines += [json.dumps(action).encode(), *filter(None, [record.value])]
        if not lines:
            return []
        assert not ask("POST", "/albums/_bulk?refresh=true", b"\n".join([*lines, b""]))["errors"]
        return sorted(hit["_id"] for hit in ask("GET", f"/albums/_search?q=artists.name:{name}", None)["hits"]["hits"])

    ask("GET", "/_cluster/health?wait_for_status=yellow&timeout=120s", None)
    becomes(lambda: search("ann"), ["1", "2"])
    neo4j.run("MATCH (b:Artist), (a:Album {id: 1}) SET b.name = 'Bo' DETACH DELETE a")
    becomes(lambda: (search("ann"), search("bo")), ([], ["2"]))


def test_postgresql(stage):
    stage.ports[5432], sql = stores.postgresql(stage.servers)
    sql((EXAMPLES / "postgresql" / "shop.sql").read_text())
    stage.topics("shop.public.customers", "shop.public.purchases")
    neo4j = stage.neo4j("postgresql", "2026", ["CREATE CONSTRAINT FOR (c:Customer) REQUIRE c.id IS UNIQUE"])
    stage.connect("postgresql", "debezium-postgres")
    graph = rows(neo4j, "MATCH (c:Customer) RETURN c.id, c.name, c.city, [(c)-[:BOUGHT]->(p) | p.name]")
    becomes(graph, [[1, "Ann", "Oslo", ["kayak"]], [2, "Bo", "Turku", []]])
    sql("""UPDATE customers SET city = NULL WHERE id = 1; DELETE FROM customers WHERE id = 2;
        INSERT INTO purchases VALUES (2, 1, 'oar'); UPDATE purchases SET product = 'paddle' WHERE id = 2;
        DELETE FROM purchases WHERE id = 1""")
    becomes(graph, [[1, "Ann", None, ["paddle"]]])


def test_replica(stage):
    stage.topics("graph")
    constraint = "CREATE CONSTRAINT FOR (p:Person) REQUIRE p.name IS UNIQUE"
    origin = stage.neo4j("replica/origin", "5", [constraint, "CREATE (:Person {name: 'Ann'}), (:Person {name: 'Cy'})"])
    copy = stage.neo4j("replica/copy", "2026", [constraint])
    everything = "MATCH (p:Person) RETURN p.name, [(p)-[k:KNOWS]->(q) | [toString(k.since), q.name]]"
    becomes(rows(copy, everything), [["Ann", []], ["Cy", []]])
    origin.run("MATCH (a {name: 'Ann'}) CREATE (a)-[:KNOWS {since: date('2020-01-02')}]->(:Person {name: 'Bo'})")
    origin.run("MATCH (b {name: 'Bo'}), (c {name: 'Cy'}) SET b.name = 'Bob' DELETE c")
    becomes(rows(copy, everything), [["Ann", [["2020-01-02", "Bob"]]], ["Bob", []]])


@pytest.mark.parametrize("line", ["5", "2026"])
def test_clients(stage, line):
    stage.topics("tour-in", "tour-out", "tour-dead", "tour-cud")
    neo4j = stage.neo4j("clients", line)
    script = EXAMPLES / "clients" / "procedures.cypher"
    offered = {row["name"] for row in neo4j.run("SHOW PROCEDURES YIELD name WHERE name STARTS WITH 'streams.'")}
    assert set(re.findall(r"streams\.[\w.]+(?=\()", script.read_text())) == offered
    refusing = ["streams.sink.skip", "streams.source.skip"]

    driver = maven.jars("neo4j-jdbc", ["org.neo4j:neo4j-jdbc:6.8.0"])
    url = neo4j.bolt.replace("bolt:", "jdbc:neo4j:") + f"?timeout={1000 * PATIENCE}"
    output = output_of([java(17), *QUICK_START, "-cp", driver / "*", script.with_name("RunScript.java"), url, script])
    assert re.findall(r"^Refused: .*?CALL ([\w.]+)", output, re.M) == refusing, output
    assert {"text: hello", "text: at once"} & set(output.splitlines()) and "answer: 42" in output

    shell = maven.jars("cypher-shell", ["org.neo4j:cypher-shell:5.26.30"])
    command = [java(17), *QUICK_START, f"-Duser.home={stage.folder}", "-cp", shell / "*", "org.neo4j.shell.Main"]
    options = ["--address", neo4j.bolt, "--format", "plain", "--fail-at-end", "--file", script]
    result = subprocess.run([*command, *options], capture_output=True, text=True, check=False, timeout=PATIENCE)
    assert re.findall(r"(streams\.[\w.]+): ", result.stderr) == refusing, result.stderr
    assert "answer\n42\n" in result.stdout
