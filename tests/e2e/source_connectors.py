"""What the tests of source connectors share."""

from contextlib import suppress

from neo4j.exceptions import ClientError

from source_support import Feed
from support import read_topic, status, unique_name, wait_until

SOURCE = "org.neo4j.connectors.kafka.source.Neo4jConnector"
SINK = "org.neo4j.connectors.kafka.sink.Neo4jConnector"
JSON = "org.apache.kafka.connect.json.JsonConverter"
PLAIN = {
    "key.converter": JSON,
    "key.converter.schemas.enable": "false",
    "value.converter": JSON,
    "value.converter.schemas.enable": "false",
    "neo4j.payload-mode": "COMPACT",
}


class Connector(Feed):
    """A source connector with a topic and a label of its own. In a key, T stands for the topic's prefix."""

    def __init__(self, neo4j, kafka, cleanup):
        super().__init__(neo4j, kafka, cleanup)
        self.name = unique_name("connector")
        cleanup.callback(self._tidy)

    def config(self, settings):
        return {"connector.class": SOURCE} | {
            f"neo4j.cdc.topic.{self.topic}{key[1:]}" if key.startswith("T.") else key: self.fill(str(value))
            for key, value in settings.items()
            if value is not None
        }

    def put(self, settings):
        query = "CALL streams.connector.put($name, $config)"
        return self.neo4j.run(query, name=self.name, config=self.config(settings))[0]

    def cdc(self, settings, formats=PLAIN):
        return self.put({"neo4j.source-strategy": "CDC"} | formats | settings)

    def query(self, text, settings=None, formats=PLAIN):
        own = {"neo4j.query": text, "neo4j.query.topic": self.topic, "neo4j.query.poll-interval": "20ms"}
        start = {"neo4j.query.streaming-property": "rev", "neo4j.start-from": "EARLIEST"}
        return self.put(formats | own | start | (settings or {}))

    def order(self, verb):
        return self.neo4j.run(f"CALL streams.connector.{verb}($name)", name=self.name)

    def records(self, topic=None):
        self.neo4j.run("CALL streams.source.drain({connector: $name, timeout: 120000})", name=self.name)
        return read_topic(self.kafka, topic or self.topic)

    def events(self, topic=None):
        return [record.json["event"] for record in self.records(topic)]

    def status(self):
        return status(self.neo4j)[self.name]

    def await_state(self, state, words=""):
        def is_so():
            row = self.status()
            return row["state"] == state and words in (row["lastError"] or "")

        try:
            wait_until(is_so, 60)
        except TimeoutError:
            raise TimeoutError(f"the connector is not {state} with {words!r}: {self.status()}") from None

    def rows_through(self, value):
        """The query's records, once $lastCheck has reached the value."""
        wait_until(lambda: self.status()["details"].get("lastCheck") == value, 60, f"$lastCheck to be {value}")
        return [record.json for record in self.records()]

    def _tidy(self):
        with suppress(ClientError):
            self.order("delete")
        self.run("MATCH (n:$L) DETACH DELETE n")
