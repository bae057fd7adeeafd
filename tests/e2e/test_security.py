"""Secured brokers, and what callers may not do. No Java of Weir's takes part, so one line of Neo4j is enough."""

import shutil
import socket
import struct
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pytest
from neo4j.exceptions import ClientError, Neo4jError

from checked_servers import CheckedServers
from devtools.releases import LINES
from devtools.servers import Kafka, Neo4j
from devtools.servers.ports import LOOPBACK
from secured_broker import (
    CLIENT_SECRET,
    KEY_PASSWORD,
    PASSWORD,
    SCRAM_PASSWORD,
    SECRET,
    STORE_PASSWORD,
    TokenEndpoint,
    jaas,
    make_certificates,
    secure,
)
from source_support import await_source, drain, remove_settings, set_settings, source
from support import create_topic, produce, status, unique_name, wait_until

CODECS = ["none", "gzip", "snappy", "lz4", "zstd"]
COMPRESSIBLE = "weir " * 200


@dataclass
class Site:
    kafka: Kafka
    neo4j: Neo4j
    files: Path
    tokens: TokenEndpoint

    def settings(self):
        return {row["name"]: row["value"] for row in self.neo4j.run("CALL streams.configuration.get()")}

    def write(self, listener, client, streams):
        """`client` is without its prefix. Its files are named by Path, and its inline PEM by a tuple."""

        def spell(value):
            if isinstance(value, tuple):
                return " ".join((self.files / value[0]).read_text().split())
            if isinstance(value, Path):
                return self.files / value
            return value and value.replace("<files>", str(self.files)).replace("<tokens>", self.tokens.url)

        name = unique_name("own")
        client = {"bootstrap.servers": self.kafka.listeners[listener], "client.id": name, "group.id": name, **client}
        self.neo4j.write_streams_conf({f"kafka.{key}": spell(value) for key, value in client.items()} | streams)
        return name

    def configure(self, listener, client, streams):
        name = self.write(listener, client, streams)
        try:
            wait_until(lambda: self.settings().get("kafka.client.id") == name)
        except TimeoutError:
            pytest.fail(f"the settings are not in force: {self.refusal()}")

    def connect(self, listener, client, stem="own"):
        """Gives the source and a sink a new topic, which no client of earlier settings can have served."""
        topic = create_topic(self.kafka, unique_name(stem))
        self.configure(listener, client, {f"streams.source.topic.nodes.{topic}": f"`{topic}`{{*}}"} | sink_of(topic))
        return topic

    def refusal(self):
        return source(self.neo4j)["details"].get("settingsError", "")

    def create(self, topic):
        self.neo4j.run(f"CREATE (:`{topic}` {{text: $text}})", text=COMPRESSIBLE)

    def publish(self, topic):
        return self.neo4j.run("CALL streams.publish.sync($topic, $text)", topic=topic, text=COMPRESSIBLE)

    def consume(self, topic, **options):
        return self.neo4j.run("CALL streams.consume($topic, $options)", topic=topic, options=options)

    def await_sunk(self, topic, count):
        query = "MATCH (n:Sunk {topic: $topic}) RETURN count(n) AS count"
        wait_until(lambda: self.neo4j.run(query, topic=topic)[0]["count"] >= count, what=f"the sink of {topic}")

    def await_sink(self, *words):
        def errors():
            rows = [row for row in status(self.neo4j).values() if row["kind"] == "sink" and row["state"] != "RUNNING"]
            return [row["lastError"] for row in rows if all(word in (row["lastError"] or "") for word in words)]

        return wait_until(errors, what=f"a sink that says {words}")[0]

    def exchange(self, topic):
        self.create(topic)
        drain(self.neo4j, 60)
        assert self.publish(topic)[0]["value"]["offset"] >= 1
        assert len(self.consume(topic)) == 2
        self.await_sunk(topic, 2)


def sink_of(topic):
    return {"streams.sink.enabled": True, f"streams.sink.topic.cypher.{topic}": f"CREATE (:Sunk {{topic: '{topic}'}})"}


def codecs_in(kafka, topic):
    """Of each batch in the broker's own file."""
    segment = (kafka.home / "data" / f"{topic}-0" / f"{0:020}.log").read_bytes()
    found = []
    while segment:
        _, size, _, _, _, attributes = struct.unpack_from(">qiibih", segment)
        found.append(CODECS[attributes & 7])
        segment = segment[12 + size :]
    return found


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    files = make_certificates(tmp_path_factory.mktemp("certificates"))
    (files / "password").write_text(f"{SCRAM_PASSWORD}\n")
    env = {
        "SCRAM": SCRAM_PASSWORD,
        "STORE": STORE_PASSWORD,
        "WEIR_kafka_schema_registry_basic_auth_user_info": f"weir:{SECRET}",
    }
    with CheckedServers(tmp_path_factory.mktemp) as servers, TokenEndpoint(files) as tokens:
        kafka = secure(servers.kafka(start=False), files)
        idle = {"kafka.bootstrap.servers": kafka.address, "streams.source.enabled": False}
        yield Site(kafka, servers.neo4j(next(iter(LINES)), idle, env=env), files, tokens)


@pytest.fixture(autouse=True)
def no_secret_is_shown(site):
    yield
    assert SECRET not in f"{site.settings()} {status(site.neo4j)} {site.neo4j.log()} {site.neo4j.debug_log()}"


TLS = {"security.protocol": "SSL", "ssl.ca.location": Path("root.crt")}
JKS = {
    "security.protocol": "SSL",
    "ssl.truststore.location": Path("trust.jks"),
    "ssl.truststore.password": STORE_PASSWORD,
    "ssl.keystore.location": Path("weir.jks"),
    "ssl.keystore.password": STORE_PASSWORD,
    "ssl.key.password": KEY_PASSWORD,
}
PKCS12 = JKS | {
    "ssl.truststore.type": "PKCS12",
    "ssl.truststore.location": Path("trust.p12"),
    "ssl.keystore.type": "PKCS12",
    "ssl.keystore.location": Path("weir.p12"),
    "ssl.key.password": None,
}
PEM_FILES = {
    "security.protocol": "ssl",
    "ssl.truststore.type": "PEM",
    "ssl.truststore.location": Path("root.crt"),
    "ssl.keystore.location": Path("weir.pem"),
    "ssl.endpoint.identification.algorithm": "HTTPS",
}
PEM_INLINE = {
    "security.protocol": "SSL",
    "ssl.truststore.certificates": ("root.crt",),
    "ssl.keystore.certificate.chain": ("chain.crt",),
    "ssl.keystore.key": ("locked.key",),
    "ssl.key.password": KEY_PASSWORD,
}
SASL = {"security.protocol": "SASL_SSL", "ssl.truststore.location": Path("trust.jks")}
PLAIN = SASL | {"sasl.mechanism": "PLAIN", "sasl.jaas.config": jaas("Plain", username="weir", password=PASSWORD)}
SCRAM = SASL | {"sasl.mechanism": "SCRAM-SHA-256", "sasl.username": "weir", "sasl.password": "${env:SCRAM}"}
SCRAM_512 = SCRAM | {"sasl.mechanism": "scram-sha-512", "sasl.password": "${file:<files>/password}"}
OAUTH = {
    "security.protocol": "SASL_PLAINTEXT",
    "sasl.mechanism": "OAUTHBEARER",
    "sasl.login.callback.handler.class": "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginCallbackHandler",
    "sasl.oauthbearer.token.endpoint.url": "<tokens>",
    "sasl.jaas.config": jaas(
        "OAuthBearer", clientId="weir", clientSecret=CLIENT_SECRET, scope="graph", extension_a="b"
    ),
    "https.ca.location": Path("root.crt"),
}


@pytest.mark.parametrize(
    ("listener", "client", "codec"),
    [
        pytest.param("MISNAMED", TLS | {"ssl.endpoint.identification.algorithm": ""}, "none", id="tls-any-name"),
        pytest.param("MUTUAL", PEM_FILES, "gzip", id="pem-files"),
        pytest.param("MUTUAL", PEM_INLINE, "snappy", id="pem-inline"),
        pytest.param("MUTUAL", JKS, "lz4", id="jks"),
        pytest.param("MUTUAL", PKCS12, "zstd", id="pkcs12"),
        pytest.param("SASL", PLAIN, "none", id="plain"),
        pytest.param("SASL", SCRAM, "none", id="scram-256"),
        pytest.param("SASL", SCRAM_512, "none", id="scram-512"),
    ],
)
def test_every_flow_works(site, listener, client, codec):
    topic = site.connect(listener, client | {"compression.type": codec})
    site.exchange(topic)
    assert codecs_in(site.kafka, topic) == [codec, codec]


def test_every_codec_is_read_as_java_writes_it(site):
    topics = {
        codec: create_topic(site.kafka, unique_name("own"), 1, {"compression.type": codec}) for codec in CODECS[1:]
    }
    site.configure("TLS", TLS, {key: value for topic in topics.values() for key, value in sink_of(topic).items()})
    for codec, topic in topics.items():
        produce(site.kafka, topic, [{"text": COMPRESSIBLE}])
        assert codecs_in(site.kafka, topic) == [codec]
        assert [row["event"]["data"] for row in site.consume(topic, commit=False)] == [{"text": COMPRESSIBLE}]
        site.await_sunk(topic, 1)


def test_tokens_are_renewed_by_busy_clients_and_idle_ones(site, monkeypatch):
    def publishes():
        # A machine that stalls can outlast so short a token.
        with suppress(Neo4jError):
            return site.publish(topic)

    site.exchange(site.connect("OAUTH", OAUTH))
    monkeypatch.setattr(site.tokens, "lifetime", 3)
    topic = site.connect("OAUTH", OAUTH)
    site.create(topic)
    wait_until(publishes)
    site.await_sunk(topic, 2)
    last_expiry = site.tokens.expiries[-1]
    wait_until(lambda: time.time() > last_expiry)
    site.create(topic)
    wait_until(publishes)
    site.await_sunk(topic, 4)

    # Now the only client is that of publish.sync, which nothing polls between calls.
    site.configure("OAUTH", OAUTH, {"streams.source.enabled": False})
    await_source(site.neo4j, "STOPPED")
    wait_until(publishes)
    granted = len(site.tokens.expiries)
    wait_until(lambda: len(site.tokens.expiries) > granted, what="a new token")


@pytest.mark.parametrize(
    ("listener", "client", "cause", "advice"),
    [
        ("TLS", {"security.protocol": "SSL"}, "does not trust", "kafka.ssl.truststore.location"),
        ("MISNAMED", TLS, "another host name", "advertised.listeners"),
        ("EXPIRED", TLS, "has expired", "Renew"),
        ("MUTUAL", TLS, "Weir's certificate", "kafka.ssl.keystore.location"),
        ("SASL", SCRAM | {"sasl.password": SECRET}, "user name or password", "kafka.sasl.password"),
        ("OAUTH", PLAIN | {"security.protocol": "SASL_PLAINTEXT"}, "does not offer", "kafka.sasl.mechanism"),
        ("OAUTH", OAUTH | {"sasl.oauthbearer.scope": "other"}, "refused the token", "scope"),
        ("OAUTH", OAUTH | {"sasl.oauthbearer.client.secret": SECRET}, "invalid_client", "id and secret"),
        ("OAUTH", OAUTH | {"https.ca.location": None}, "issuer certificate", "kafka.https.ca.location"),
    ],
    ids=[
        "authority",
        "host",
        "date",
        "no-certificate",
        "password",
        "mechanism",
        "scope",
        "client-secret",
        "token-authority",
    ],
)
def test_each_mistake_has_its_own_message(site, listener, client, cause, advice):
    topic = site.connect(listener, client)
    await_source(site.neo4j, "RETRYING", cause, advice)
    site.await_sink(cause, advice)
    with pytest.raises(Neo4jError, match=cause) as refusal:
        site.publish(topic)
    assert SECRET not in str(refusal.value)


def test_an_account_with_too_few_rights_is_told_which_it_lacks(site):
    topic = site.connect("SASL", SCRAM, "write-only")
    site.create(topic)
    drain(site.neo4j, 60)
    site.await_sink("authorization failed", "Read on the topic")
    with pytest.raises(Neo4jError, match="Read on the group"):
        site.consume(topic, groupId="another")
    with pytest.raises(Neo4jError, match="Write if it sends"):
        site.publish(create_topic(site.kafka, unique_name("read-only")))

    # As after a crash, a new producer finds records past the last that it knows of. It cannot read them, and goes on.
    site.publish(topic)
    set_settings(site.neo4j, {"kafka.linger.ms": 1})

    def warning():
        site.create(topic)
        drain(site.neo4j, 60)
        site.publish(topic)
        return source(site.neo4j)["details"]["topics"][topic].get("warning")

    assert "Grant it Read" in wait_until(warning)
    assert source(site.neo4j)["state"] == "RUNNING"


def test_a_replaced_store_is_taken_up_when_the_settings_are_touched(site):
    shutil.copy(site.files / "stranger.crt", site.files / "renewed.crt")
    topic = site.connect("TLS", TLS | {"ssl.ca.location": Path("renewed.crt")})
    await_source(site.neo4j, "RETRYING", "does not trust")
    shutil.copy(site.files / "root.crt", site.files / "renewed.crt")
    (site.neo4j.home / "conf" / "streams.conf").touch()
    site.exchange(topic)


def test_a_bad_store_is_refused_with_its_line(site):
    site.write("MUTUAL", JKS | {"ssl.key.password": SECRET}, {})
    wait_until(lambda: "ssl.key.password missing or wrong" in site.refusal())
    assert "streams.conf, line 7: kafka.ssl.keystore.location" in site.refusal()


def test_callers_reach_no_code_no_file_and_no_credential(site):
    neo4j = site.neo4j
    topic = site.connect("SASL", SCRAM_512 | {"transactional.id": "own-weir"})
    site.exchange(topic)
    with socket.create_server((LOOPBACK, 0)) as elsewhere:
        address = f"{LOOPBACK}:{elsewhere.getsockname()[1]}"
        for key, value, cause in [
            ("plugin.library.paths", site.files / "none.so", "load code"),
            ("sasl.kerberos.kinit.cmd", "true", "Kerberos is not supported"),
            ("ssl.truststore.location", site.files / "trust.p12", "only in streams.conf"),
            ("client.id", f"${{file:{site.files}/password}}", "only in streams.conf"),
            ("bootstrap.servers", address, "elsewhere"),
            ("metadata.broker.list", address, "elsewhere"),
            ("security.protocol", "SASL_PLAINTEXT", "elsewhere"),
            ("schema.registry.url", f"http://{address}", "elsewhere"),
        ]:
            with pytest.raises(ClientError, match=cause):
                set_settings(neo4j, {f"kafka.{key}": str(value)})
        for options, cause in [
            ({"kafka.ssl.keystore.location": str(site.files / "weir.pem")}, "cannot be overridden"),
            ({"kafka.security.protocol": "SASL_PLAINTEXT"}, "Kerberos, which is not supported"),
            ({"kafka.security.protocol": "SASL_PLAINTEXT", "kafka.sasl.mechanism": "PLAIN"}, "must be set"),
        ]:
            with pytest.raises(Neo4jError, match=cause):
                site.consume(topic, broker=address, **options)

        # A credential that is only set aside would be back after a restart, to meet the address that was saved.
        remove_settings(neo4j, "kafka.sasl.username", "kafka.sasl.password")
        with pytest.raises(ClientError, match="elsewhere"):
            neo4j.run("CALL streams.configuration.set({`kafka.bootstrap.servers`: $address})", address=address)
        elsewhere.setblocking(False)
        with pytest.raises(BlockingIOError):
            elsewhere.accept()

    own_log_in = {
        "kafka.security.protocol": "SASL_SSL",
        "kafka.ssl.truststore.certificates": (site.files / "root.crt").read_text(),
        "kafka.sasl.mechanism": "SCRAM-SHA-256",
        "kafka.sasl.jaas.config": jaas("Scram", username="weir", password=SCRAM_PASSWORD),
    }
    assert len(site.consume(topic, broker=f"{site.kafka.listeners['SASL']},", groupId="own-call", **own_log_in)) == 2


def test_secrets_from_outside_are_not_written_to_disk(site):
    locked = {"ssl.keystore.location": Path("weir.p12"), "ssl.keystore.password": "${env:STORE}"}
    site.exchange(site.connect("SASL", SCRAM | locked))
    site.neo4j.run("CALL streams.configuration.set({`kafka.linger.ms`: 2})")
    saved = (site.neo4j.home / "conf" / "streams.conf").read_text()
    assert "kafka.linger.ms=2" in saved
    assert "${env:SCRAM}" in saved
    assert site.settings()["kafka.schema.registry.basic.auth.user.info"] == "********"
    key = (site.files / "weir.key").read_bytes().splitlines()[2]
    for file in filter(Path.is_file, site.neo4j.home.rglob("*")):
        with suppress(FileNotFoundError):
            content = file.read_bytes()
            assert SECRET.encode() not in content, file
            assert key not in content, file
