"""What every request passes before the application sees it, whatever its path."""

import asyncio
from collections.abc import Awaitable, Callable
from http import HTTPStatus
from typing import Any

import msgspec
from litestar import Request

from drivelike.errors import TooLargeError
from drivelike.service.access import check_access
from drivelike.service.failures import RefusedError, as_failure
from drivelike.settings import ServeSettings

Message = Any
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

_ALWAYS = (
    (b"cache-control", b"no-store"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
    (b"x-frame-options", b"DENY"),
)
_BY_STATUS: dict[int, tuple[bytes, bytes]] = {
    HTTPStatus.UNAUTHORIZED: (b"www-authenticate", b'Basic realm="drivelike"'),  # A browser then asks for it.
    HTTPStatus.REQUEST_TIMEOUT: (b"connection", b"close"),
    HTTPStatus.SERVICE_UNAVAILABLE: (b"retry-after", b"1"),
}
_BODIES_AT_ONCE = 16
"""All the bodies in memory may together be this many times the limit for one."""


class Gate:
    """An ASGI wrapper. It checks access, takes in the body within limits, and notices a client hanging up."""

    def __init__(self, app: Callable[..., Awaitable[None]], limits: ServeSettings, token: str | None) -> None:
        self._app, self._limits, self._token = app, limits, token
        self._max_bytes, self._bytes_held = limits.max_megabytes * 1e6, 0

    async def __call__(self, scope: Any, receive: Receive, send: Send) -> None:
        chunks, reply = list[bytes](), _Reply(send)
        try:
            check_access(request := Request[Any, Any, Any](scope), self._token)
            self._check_size(request.content_length or 0)
            if await self._take_in(chunks, receive):
                await self._answer(scope, b"".join(chunks), receive, reply)
        except asyncio.CancelledError:
            await reply.fail(RefusedError(HTTPStatus.SERVICE_UNAVAILABLE, "the service is stopping"))
        except Exception as error:  # Uvicorn would log its message.
            await reply.fail(error)
        finally:
            self._bytes_held -= sum(map(len, chunks))

    async def _take_in(self, chunks: list[bytes], receive: Receive) -> bool:
        """Read the body into `chunks`, outside the queue. Returns whether the client is still there."""
        size = 0
        try:
            async with asyncio.timeout(self._limits.upload_seconds):
                while (message := await receive())["type"] == "http.request":
                    chunks.append(chunk := message["body"])
                    self._bytes_held += len(chunk)
                    self._check_size(size := size + len(chunk))
                    if not message["more_body"]:
                        return True
        except TimeoutError:
            slow = f"the request did not arrive in {self._limits.upload_seconds:g} seconds"
            raise RefusedError(HTTPStatus.REQUEST_TIMEOUT, f"{slow} (serve.upload_seconds)") from None
        return False

    def _check_size(self, size: int) -> None:
        if size > self._max_bytes:
            limit = f"{self._limits.max_megabytes:g} MB (serve.max_megabytes)"
            raise TooLargeError(f"the request is over the limit of {limit}")
        if size and self._bytes_held > _BODIES_AT_ONCE * self._max_bytes:
            busy = "the service is busy with other large requests, so try again shortly"
            raise RefusedError(HTTPStatus.SERVICE_UNAVAILABLE, busy)

    async def _answer(self, scope: Any, body: bytes, receive: Receive, reply: _Reply) -> None:
        messages = asyncio.Queue[Message]()
        messages.put_nowait({"type": "http.request", "body": body, "more_body": False})
        answer = asyncio.ensure_future(self._app(scope, messages.get, reply))
        hang_up = asyncio.ensure_future(receive())
        try:
            await asyncio.wait((answer, hang_up), return_when=asyncio.FIRST_COMPLETED)
            if answer.done() or reply.has_begun:
                messages.put_nowait({"type": "http.disconnect"})
                await answer
        finally:
            answer.cancel()
            hang_up.cancel()


class _Reply:
    """`send`, with the headers that every answer has."""

    def __init__(self, send: Send) -> None:
        self._send, self.has_begun = send, False

    async def __call__(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.has_begun = True
            extra = filter(None, (*_ALWAYS, _BY_STATUS.get(message["status"])))
            message["headers"] = [*message["headers"], *extra]
        await self._send(message)

    async def fail(self, error: Exception) -> None:
        status, failure = as_failure(error)
        if not self.has_begun:
            body = msgspec.json.encode(failure)
            headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
            await self({"type": "http.response.start", "status": status, "headers": headers})
            await self({"type": "http.response.body", "body": body})
