"""Who may use the service: whoever has the token or, without one, this machine. Never another site's page."""

from base64 import b64decode
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from hmac import compare_digest
from http import HTTPStatus
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

from litestar import Request

from drivelike.service.failures import RefusedError

TOKEN = "DRIVELIKE_TOKEN"
_FORM_TYPES = ("", "text/plain", "application/x-www-form-urlencoded", "multipart/form-data")
"""Any page can post these anywhere. For other types a browser first asks, and we never agree."""


def check_access(request: Request[Any, Any, Any], token: str | None) -> None:
    """Raises `RefusedError` unless the request may go on."""
    if not token:
        _check_host(request)
    _check_site(request)
    if token and request.scope["path"] != "/health":
        _check_token(request, token)


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _check_host(request: Request[Any, Any, Any]) -> None:
    """Refuse DNS rebinding: a site that points its own name at 127.0.0.1 would count as ours."""
    with suppress(ValueError):
        if is_loopback(urlsplit(f"//{request.headers.get('host', 'localhost')}").hostname or ""):
            return
    remedy = f"call it as localhost or 127.0.0.1, or start it with {TOKEN}"
    raise RefusedError(HTTPStatus.FORBIDDEN, f"the service does not go by this host name; {remedy}")


def _check_site(request: Request[Any, Any, Any]) -> None:
    headers = request.headers
    if (request.method, request.scope["path"], headers.get("sec-fetch-dest")) == ("GET", "/", "document"):
        return  # A link to our page.
    if site := headers.get("sec-fetch-site"):
        is_ours = site in ("same-origin", "none")
    elif origin := headers.get("origin"):  # Over plain HTTP, browsers send the former to localhost only.
        is_ours = origin.partition("://")[2] == headers.get("host")
    elif request.method == "POST" and request.content_type[0].lower() in _FORM_TYPES:
        raise RefusedError(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "send 'Content-Type: application/json'")
    else:
        return
    if not is_ours:
        raise RefusedError(HTTPStatus.FORBIDDEN, "a page from another site cannot use this service")


def _check_token(request: Request[Any, Any, Any], token: str) -> None:
    wanted = _digest(token)  # Digests have one length, so not even that shows in the time taken.
    if not any(compare_digest(_digest(offer), wanted) for offer in _offered_tokens(request)):
        ways = "as 'Authorization: Bearer TOKEN', as ?api_key=TOKEN, or as the password"
        raise RefusedError(HTTPStatus.UNAUTHORIZED, f"the token is missing or wrong; send it {ways}")


def _offered_tokens(request: Request[Any, Any, Any]) -> Iterator[str]:
    yield request.query_params.get("api_key", "")
    yield (header := request.headers.get("authorization", ""))  # As openrouteservice's clients send it.
    scheme, _, credentials = header.partition(" ")
    if scheme.lower() == "bearer":
        yield credentials.strip()
    if scheme.lower() == "basic":
        with suppress(ValueError):
            yield b64decode(credentials).decode().partition(":")[2]


def _digest(text: str) -> bytes:
    return sha256(text.encode(errors="replace")).digest()
