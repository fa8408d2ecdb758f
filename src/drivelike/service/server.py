"""Starting and stopping the service."""

import asyncio
import errno
import logging
import os
import socket
from contextlib import suppress
from pathlib import Path
from typing import Any

import uvicorn

from drivelike.errors import DrivelikeError, InputError
from drivelike.report.page import Tiles
from drivelike.service.access import TOKEN, is_loopback
from drivelike.service.app import application
from drivelike.service.failures import Bug
from drivelike.service.gate import Gate
from drivelike.service.workers import Workers
from drivelike.settings import Settings

log = logging.getLogger(__name__)

_STOPPING_SECONDS = 8
"""For the requests under way. `docker stop` waits ten."""


def serve(model: Path, settings: Settings, host: str, port: int, tiles: Tiles | None = None) -> None:
    """Answer requests until Ctrl-C or SIGTERM. Port 0 picks a free one.

    Raises:
        InputError: If the address cannot be used, or needs a token.
        ModelError: If the folder holds no usable model.
    """
    token = _token()
    with _listening(host, port, token) as listener, suppress(KeyboardInterrupt):
        asyncio.run(_serve(Workers(model, settings), listener, token, tiles))
    log.info("Stopped.")


async def _serve(workers: Workers, listener: socket.socket, token: str | None, tiles: Tiles | None) -> None:
    asyncio.get_running_loop().set_exception_handler(_log_stray_error)
    config = uvicorn.Config(
        Gate(application(workers, tiles), workers.limits, token),
        http="h11",
        ws="none",
        lifespan="off",
        log_config=None,
        log_level="critical",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=_STOPPING_SECONDS,
    )
    log.info("Starting the workers. A first run compiles the solvers, which takes a minute or so.")
    async with workers.running():
        host, port = listener.getsockname()[:2]
        address = f"http://{f'[{host}]' if ':' in host else host}:{port}"
        log.info("Serving version %s of %s at %s", workers.model.version, workers.folder, address)
        await uvicorn.Server(config).serve([listener])


def _token() -> str | None:
    token = os.environ.get(TOKEN, "").strip()
    if not (token.isascii() and token.isprintable()):
        raise InputError(f"{TOKEN} may hold only printable ASCII, since it travels in a header")
    return token or None


def _listening(host: str, port: int, token: str | None) -> socket.socket:
    if not 0 <= port < 2**16:
        raise InputError(f"there is no port {port}; choose one from 1 to 65535, or 0 for any that is free")
    try:
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))  # IPv4 first.
        if not (token or is_loopback(str(address[0]))):
            remedy = f"set the environment variable {TOKEN} to a long random text, for clients to send"
            raise InputError(f"other machines could reach {host}, so it needs a token: {remedy}")
        listener = socket.create_server(address, family=family)
    except UnicodeError as error:
        raise InputError(f"cannot listen on {host!r}: it is no address") from error
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            remedy = "stop the program that has it, or choose another with --port"
            raise InputError(f"port {port} is in use; {remedy}") from error
        raise InputError(f"cannot listen on {host!r}, port {port}: {error.strerror}") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Or a short answer waits 40 ms.
    return listener


def _log_stray_error(_: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """In place of asyncio's handler, which prints the error's message, and so perhaps a request's data."""
    if isinstance(error := context.get("exception"), Exception) and not isinstance(error, DrivelikeError):
        Bug.of(error).reported()
