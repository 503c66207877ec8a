"""A CA that lasts for one run, and a loopback certificate from it."""

import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from rig.http import LOOPBACK

CA_NAME = x509.Name.from_rfc4514_string("CN=Bench CA")


def certificate(name: x509.Name, key: rsa.RSAPrivateKey, ca: rsa.RSAPrivateKey, *uses: x509.ExtensionType) -> bytes:
    now, margin = datetime.now(UTC), timedelta(days=1)
    draft = x509.CertificateBuilder(
        CA_NAME, name, key.public_key(), x509.random_serial_number(), now - margin, now + margin
    )
    identifiers = (
        x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
        x509.AuthorityKeyIdentifier.from_issuer_public_key(ca.public_key()),
    )
    for extension in (*uses, *identifiers):
        draft = draft.add_extension(extension, critical=extension not in identifiers)
    return draft.sign(ca, hashes.SHA256()).public_bytes(Encoding.PEM)


def issue(folder: Path) -> tuple[ssl.SSLContext, dict[str, str]]:
    """The server's context, and the variables that make both sides trust the system's roots and the CA."""
    ca, key = (rsa.generate_private_key(65537, 2048) for _ in range(2))
    signs = x509.KeyUsage(False, False, False, False, False, True, True, False, False)
    root = certificate(CA_NAME, ca, ca, x509.BasicConstraints(ca=True, path_length=0), signs)
    address = x509.SubjectAlternativeName([x509.IPAddress(ip_address(LOOPBACK))])
    leaf = certificate(x509.Name.from_rfc4514_string("CN=Bench"), key, ca, address)

    system = ssl.get_default_verify_paths().cafile
    if system is None:
        raise SystemExit("The system's root certificates were not found. Name their bundle in SSL_CERT_FILE.")
    bundle, server = folder / "roots.pem", folder / "server.pem"
    bundle.write_bytes(Path(system).read_bytes() + b"\n" + root)
    server.write_bytes(leaf + key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(server)
    return context, {"SSL_CERT_FILE": str(bundle), "AWS_CA_BUNDLE": str(bundle)}
