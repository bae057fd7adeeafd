"""This machine's certificate authorities in the form that Java reads.

A JDK from conda-forge trusts only its own list, which lacks the authority of a company's proxy or mirror.
"""

import hashlib
import re
import ssl
import struct
from pathlib import Path

PASSWORD = "changeit"
DEBIAN_BUNDLE = "/etc/ssl/certs/ca-certificates.crt"


def java_options(folder: Path) -> list[str]:
    """Writes a key store into the folder and returns the options that select it; none if the machine has no bundle."""
    bundle = Path(ssl.get_default_verify_paths().cafile or DEBIAN_BUNDLE)
    text = bundle.read_text(errors="replace") if bundle.exists() else ""
    blocks = re.findall(f"{ssl.PEM_HEADER}.*?{ssl.PEM_FOOTER}", text, re.DOTALL)
    if not blocks:
        return []
    store = folder / "authorities.jks"
    store.write_bytes(_key_store([ssl.PEM_cert_to_DER_cert(block) for block in blocks]))
    return [f"-Djavax.net.ssl.trustStore={store}", f"-Djavax.net.ssl.trustStorePassword={PASSWORD}"]


def _key_store(certificates: list[bytes]) -> bytes:
    """The JKS format. keytool would do, but it takes one run of the JVM for each certificate."""

    def sized(text: str) -> bytes:
        return struct.pack(">H", len(text)) + text.encode()

    magic, version, trusted_certificate, created = 0xFEEDFEED, 2, 2, 0
    content = struct.pack(">III", magic, version, len(certificates))
    for number, certificate in enumerate(certificates):
        content += struct.pack(">I", trusted_certificate) + sized(str(number)) + struct.pack(">Q", created)
        content += sized("X.509") + struct.pack(">I", len(certificate)) + certificate
    return content + hashlib.sha1(PASSWORD.encode("utf-16-be") + b"Mighty Aphrodite" + content).digest()
