"""Opening the embedded server to other desks, over TLS."""

import ipaddress
import socket
import ssl
import subprocess
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from gvatlas import settings
from gvatlas.database import server
from gvatlas.errors import InputError, SetupError

if TYPE_CHECKING:
    from gvatlas.api.database import ShareOptions

_CERTIFICATE_DAYS = 3650


def share(options: "ShareOptions") -> Path:
    """Restart the server so that it also listens on an address. Return its certificate's file."""
    before = _embedded()
    address, port = options.address, options.port or before.port
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    # PostgreSQL only warns of an address that it cannot use.
    try:
        socket.create_server((address, 0 if port == before.port else port), family=family).close()
    except OSError as error:
        raise InputError(f"Cannot listen on {address}, port {port}: {error.strerror}") from None
    host = options.host or address
    if options.certificate and options.key:
        certificate, key = _own_pair(options.certificate, options.key)
    elif before.sharing and before.sharing["host"] == host:
        certificate, key = before.sharing["certificate"], before.sharing["key"]
    else:
        certificate, key = _self_signed(host)
    networks = [str(ipaddress.ip_network(network)) for network in options.allow]
    sharing = server.Sharing(
        address=address, host=host, networks=networks, certificate=certificate, key=key
    )
    _restart(before, replace(before, port=port, sharing=sharing))
    public = settings.home() / "server.crt"
    public.write_text(certificate)
    return public


def unshare() -> None:
    """Go back to loopback only, and forget the certificate."""
    before = _embedded()
    if before.sharing:
        _restart(before, replace(before, sharing=None))
        (settings.home() / "server.crt").unlink(missing_ok=True)


def _embedded() -> server.Secrets:
    if settings.database_url():
        raise InputError("GVATLAS_DATABASE_URL names your own server. Set its access up there.")
    return server.start()


def _restart(before: server.Secrets, after: server.Secrets) -> None:
    try:
        server.restart(after)
    except SetupError:
        server.restart(before)
        raise


def _own_pair(certificate: Path, key: Path) -> tuple[str, str]:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise InputError(
            f"{certificate} and {key} are not a PEM certificate and its unencrypted key: {error}"
        ) from None
    return certificate.read_text(), key.read_text()


def _self_signed(host: str) -> tuple[str, str]:
    name = f"DNS:{host}"
    with suppress(ValueError):
        name = f"IP:{ipaddress.ip_address(host)}"
    with tempfile.TemporaryDirectory() as folder:
        certificate, key = Path(folder) / "certificate", Path(folder) / "key"
        command: list[str | Path] = [
            *(server.program("openssl"), "req", "-x509", "-newkey", "rsa:3072", "-noenc"),
            *("-days", str(_CERTIFICATE_DAYS), "-subj", f"/CN={host[:64]}"),
            *("-addext", f"subjectAltName={name}", "-addext", "basicConstraints=CA:FALSE"),
            *("-out", certificate, "-keyout", key),
        ]
        made = subprocess.run(command, capture_output=True, text=True)
        if made.returncode:
            raise SetupError(f"Could not make a certificate: {made.stderr.strip()}")
        return certificate.read_text(), key.read_text()
