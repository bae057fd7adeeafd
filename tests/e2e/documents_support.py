"""What the tests of documents share."""

import json
import uuid


class Music:
    """A descriptor whose labels no other test uses."""

    def __init__(self, neo4j, **more):
        self.neo4j = neo4j
        suffix = uuid.uuid4().hex[:8]
        self.labels = {name: f"{name.title()}{suffix}" for name in ("album", "artist", "track")}
        types = {name: {"label": label, "key": ["id"]} for name, label in self.labels.items()}
        self.descriptor = {"typeField": "type", "types": types, **more}
        self.json = json.dumps(self.descriptor)

    def run(self, query, **parameters):
        for name, label in self.labels.items():
            query = query.replace(f":{name.title()}", f":{label}")
        return self.neo4j.run(query, **parameters)

    def values(self, query, **parameters):
        return [next(iter(row.values())) for row in self.run(query, **parameters)]

    def load(self, *documents):
        self.run(
            "UNWIND $all AS each CALL streams.document.load(each, {descriptor: $d}) YIELD node RETURN count(node)",
            all=documents,
            d=self.descriptor,
        )

    def albums(self):
        found = self.values(
            "MATCH (a:Album) CALL streams.document.get(a, {descriptor: $d}) YIELD document RETURN document", d=self.json
        )
        return {document["id"]: document for document in found}


def album(number, **fields):
    return {"type": "album", "id": number, **fields}


def artist(number, **fields):
    return {"type": "artist", "id": number, **fields}


def track(number, **fields):
    return {"type": "track", "id": number, **fields}
