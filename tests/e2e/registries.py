"""What the tests of the formats share: a door in front of the real registry, and Protobuf's compiler."""

import json
import ssl
import subprocess
import threading
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import resources
from pathlib import Path

import confluent_kafka.schema_registry.confluent.meta_pb2 as confluent_meta
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.type import date_pb2
from grpc_tools import protoc

from devtools import toolchain
from devtools.servers.ports import LOOPBACK
from devtools.servers.registry import API


class Door(ThreadingHTTPServer):
    """Passes requests on to the registry, unless `answer` is a status to give instead, or "silence"."""

    def __init__(self, registry, authorization=None, tls=None):
        super().__init__((LOOPBACK, 0), _Handler)
        self.registry, self.authorization = registry, authorization
        self.answer = None
        self.requests = []
        self.closing = threading.Event()
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://{LOOPBACK}:{self.server_port}{API}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        door = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        door.requests.append((self.path, self.headers.get("Authorization")))
        answer = door.answer
        if answer == "silence":
            door.closing.wait()
        elif answer or door.authorization not in (None, self.headers.get("Authorization")):
            self._reply(answer or 401, b"<html>no</html>")
        else:
            onward = HTTPConnection(LOOPBACK, door.registry.port)
            onward.request(self.command, self.path, body, {"Content-Type": "application/vnd.schemaregistry.v1+json"})
            response = onward.getresponse()
            self._reply(response.status, response.read())
            onward.close()

    do_POST = do_GET

    def _reply(self, status, body):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Location", f"{self.server.url}/elsewhere")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def mutual_tls(folder):
    """A server's context, and the files of the one certificate and key that both sides use."""
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    request = ["req", "-x509", "-config", "/dev/null", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    names = ["-subj", "/CN=weir-test", "-addext", f"subjectAltName=IP:{LOOPBACK}"]
    openssl = toolchain.libraries() / "bin" / "openssl"
    subprocess.run([openssl, *request, *names, "-out", certificate, "-keyout", key], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    context.load_verify_locations(certificate)
    context.verify_mode = ssl.CERT_REQUIRED
    return context, certificate, key


def message_class(folder: Path, files, name):
    """Compiles .proto texts, given by file name, with protoc."""
    for file, text in files.items():
        (folder / file).write_text(text)
    known = descriptor_pb2.FileDescriptorSet()
    for module in (confluent_meta, date_pb2):
        module.DESCRIPTOR.CopyToProto(known.file.add())
    (folder / "known").write_bytes(known.SerializeToString())
    includes = [f"-I{folder}", f"-I{resources.files('grpc_tools') / '_proto'}", f"--descriptor_set_in={folder}/known"]
    assert protoc.main(["protoc", *includes, "--include_imports", f"-o{folder}/set", *files]) == 0, json.dumps(files)
    pool = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString((folder / "set").read_bytes()).file:
        pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(name))
