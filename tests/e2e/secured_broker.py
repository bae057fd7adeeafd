"""A broker with a listener for each way to be secured, its certificates, and an OAuth token endpoint."""

import base64
import json
import ssl
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs

from confluent_kafka.admin import (
    AclBinding,
    AclOperation,
    AclPermissionType,
    AdminClient,
    ResourcePatternType,
    ResourceType,
    ScramCredentialInfo,
    ScramMechanism,
    UserScramCredentialUpsertion,
)

from devtools import toolchain
from devtools.commands import output_of
from devtools.servers.jvm import QUICK_START
from devtools.servers.ports import LOOPBACK, free_port
from devtools.topics import client_settings

# Every secret has this in it, so that one search finds any that has leaked.
SECRET = "hunter2"
PASSWORD = f"a {SECRET}=; 'b'"
SCRAM_PASSWORD = f"scram-{SECRET}"
STORE_PASSWORD = f"store-{SECRET}"
KEY_PASSWORD = f"key-{SECRET}"
CLIENT_SECRET = f"client-{SECRET}"

LISTENERS = {
    "TLS": "SSL",
    "MUTUAL": "SSL",
    "MISNAMED": "SSL",
    "EXPIRED": "SSL",
    "SASL": "SASL_SSL",
    "OAUTH": "SASL_PLAINTEXT",
}
# All that the account "weir" may do. The rights on the cluster that a broker's tools hand out are not among them.
RIGHTS = [
    (ResourceType.TOPIC, "own-", AclOperation.READ),
    (ResourceType.TOPIC, "own-", AclOperation.WRITE),
    (ResourceType.TOPIC, "write-only-", AclOperation.WRITE),
    (ResourceType.TOPIC, "read-only-", AclOperation.READ),
    (ResourceType.GROUP, "own-", AclOperation.READ),
    (ResourceType.TRANSACTIONAL_ID, "own-", AclOperation.WRITE),
]


def jaas(module, **options):
    package = {"Plain": "plain", "Scram": "scram", "OAuthBearer": "oauthbearer"}[module]
    pairs = "".join(f' {name}="{value}"' for name, value in options.items())
    return f"org.apache.kafka.common.security.{package}.{module}LoginModule required{pairs};"


def make_certificates(folder):
    """Weir's own certificate comes from an intermediate authority, which the broker learns of only from Weir."""

    def openssl(arguments):
        output_of([toolchain.libraries() / "bin" / "openssl", *arguments.split()], folder)

    def keytool(arguments):
        quick = [f"-J{option}" for option in QUICK_START]
        output_of([toolchain.java_home(17) / "bin" / "keytool", *quick, "-noprompt", *arguments.split()], folder)

    def issue(name, issuer, extension, validity="-days 30"):
        signer = f"-CA {issuer}.crt -CAkey {issuer}.key" if issuer else ""
        openssl(
            f"req -config /dev/null -x509 -newkey ec -pkeyopt group:P-256 -noenc -subj /CN={name} {validity} "
            f"-addext {extension} {signer} -keyout {name}.key -out {name}.crt"
        )

    def join(name, *parts):
        (folder / name).write_text("".join((folder / part).read_text() for part in parts))

    for name, issuer in (("root", None), ("stranger", None), ("intermediate", "root")):
        issue(name, issuer, "basicConstraints=critical,CA:true")
    issue("weir", "intermediate", "extendedKeyUsage=clientAuth")
    issue("broker", "root", f"subjectAltName=IP:{LOOPBACK}")
    issue("misnamed", "root", "subjectAltName=DNS:elsewhere.test")
    issue("expired", "root", f"subjectAltName=IP:{LOOPBACK}", "-not_before 20200101000000Z -not_after 20210101000000Z")
    for name in ("broker", "misnamed", "expired"):
        join(f"{name}.pem", f"{name}.key", f"{name}.crt")
    join("chain.crt", "weir.crt", "intermediate.crt")
    join("weir.pem", "weir.key", "chain.crt")
    openssl(f"pkcs8 -topk8 -in weir.key -passout pass:{KEY_PASSWORD} -out locked.key")
    openssl(f"pkcs12 -export -in weir.pem -name weir -passout pass:{STORE_PASSWORD} -out weir.p12")
    stores = [
        f"-importcert -file root.crt -keystore trust.jks -storetype JKS -storepass {STORE_PASSWORD}",
        f"-importcert -file root.crt -keystore trust.p12 -storetype PKCS12 -storepass {STORE_PASSWORD}",
        f"-importkeystore -srckeystore weir.p12 -srcstorepass {STORE_PASSWORD} -srcalias weir -destkeystore weir.jks "
        f"-deststoretype JKS -deststorepass {STORE_PASSWORD} -destkeypass {KEY_PASSWORD}",
    ]
    with ThreadPoolExecutor() as pool:
        list(pool.map(keytool, stores))
    return folder


def secure(kafka, certificates):
    """Starts the broker. Its plain listener stays open, for the tests' own clients."""
    kafka.listeners = {name: f"{LOOPBACK}:{free_port()}" for name in LISTENERS}
    for key in ("listeners", "advertised.listeners"):
        kafka.settings[key] += "".join(f",{name}://{address}" for name, address in kafka.listeners.items())
    kafka.settings["listener.security.protocol.map"] += "".join(f",{name}:{kind}" for name, kind in LISTENERS.items())
    kafka.settings |= {
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS",
        "num.network.threads": 1,
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": certificates / "broker.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": certificates / "root.crt",
        "ssl.principal.mapping.rules": "RULE:^CN=(.*)$/$1/",
        "listener.name.mutual.ssl.client.auth": "required",
        "listener.name.misnamed.ssl.keystore.location": certificates / "misnamed.pem",
        "listener.name.expired.ssl.keystore.location": certificates / "expired.pem",
        "listener.name.sasl.sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
        "listener.name.sasl.plain.sasl.jaas.config": jaas("Plain", user_weir=PASSWORD),
        "listener.name.sasl.scram-sha-256.sasl.jaas.config": jaas("Scram"),
        "listener.name.sasl.scram-sha-512.sasl.jaas.config": jaas("Scram"),
        "listener.name.oauth.sasl.enabled.mechanisms": "OAUTHBEARER",
        "listener.name.oauth.oauthbearer.sasl.jaas.config": jaas(
            "OAuthBearer", unsecuredLoginStringClaim_sub="broker", unsecuredValidatorRequiredScope="graph"
        ),
        # With this set, the broker closes a connection whose token has run out.
        "listener.name.oauth.oauthbearer.connections.max.reauth.ms": 3_600_000,
    }
    admin = AdminClient(client_settings(kafka.start()))
    for mechanism in (ScramMechanism.SCRAM_SHA_256, ScramMechanism.SCRAM_SHA_512):
        account = UserScramCredentialUpsertion("weir", ScramCredentialInfo(mechanism, 4096), SCRAM_PASSWORD.encode())
        admin.alter_user_scram_credentials([account])["weir"].result()
    bindings = [
        AclBinding(kind, prefix, ResourcePatternType.PREFIXED, "User:weir", "*", operation, AclPermissionType.ALLOW)
        for kind, prefix, operation in RIGHTS
    ]
    for created in admin.create_acls(bindings).values():
        created.result()
    return kafka


class TokenEndpoint(ThreadingHTTPServer):
    """Grants unsigned tokens over HTTPS. `expiries` has one for each that it has granted."""

    def __init__(self, certificates):
        super().__init__((LOOPBACK, 0), _TokenRequest)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificates / "broker.pem")
        self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.url = f"https://{LOOPBACK}:{self.server_port}/token"
        self.lifetime = 3600
        self.expiries = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *details):
        self.shutdown()
        super().__exit__(*details)


class _TokenRequest(BaseHTTPRequestHandler):
    def do_POST(self):
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        client = base64.b64decode(self.headers["Authorization"].removeprefix("Basic ")).decode()
        if client != f"weir:{CLIENT_SECRET}" or form["grant_type"] != ["client_credentials"]:
            self._answer(401, {"error": "invalid_client", "error_description": f"there is no {client}"})
            return
        claims = {"sub": "weir", "scope": form["scope"][0], "exp": int(time.time()) + self.server.lifetime}
        parts = [base64.urlsafe_b64encode(json.dumps(part).encode()).rstrip(b"=") for part in ({"alg": "none"}, claims)]
        self.server.expiries.append(claims["exp"])
        self._answer(200, {"access_token": b".".join([*parts, b""]).decode(), "token_type": "bearer"})

    def _answer(self, code, content):
        body = json.dumps(content).encode()
        self.send_response(code)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
