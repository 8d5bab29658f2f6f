"""One HTTP request to a provider, and what a refresh has learnt about each provider's host."""

import os
import re
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import httpx

from foreshock.errors import InputError, NotPublishedError, SourceError, UnreachableError

MAX_DOWNLOAD_BYTES = 1_000_000_000
CONNECT_SECONDS = 7.0
SILENCE_SECONDS = 150.0  # the World Bank's API can think for more than 90 s

_MIRROR = r"https?://([^/@\s]+@)?([\w.-]+|\[[\w:]+\])(:\d{1,5})?(/\S*)?"


class PassingError(SourceError):
    """A failure that another attempt may not meet."""

    def __init__(self, message: str, *, wait: float = 0, whole_host: bool = False) -> None:
        super().__init__(message)
        self.wait = wait
        self.whole_host = whole_host


@dataclass
class Host:
    turn: threading.Lock = field(default_factory=threading.Lock)
    answered: bool = False
    failure: SourceError | None = None
    """Once set, the host is asked for nothing more."""


class Network:
    """Shared by the sources of one refresh, so that a host gets one request at a time."""

    def __init__(self) -> None:
        self._hosts: dict[str, Host] = {}
        self._opening = threading.Lock()
        self._cancelled = False
        self._mirror = os.environ.get("FORESHOCK_MIRROR", "").strip().rstrip("/")
        if self._mirror and not re.fullmatch(_MIRROR, self._mirror):
            raise InputError(
                f"FORESHOCK_MIRROR is {self._mirror!r}; it should look like http://HOST:PORT."
            )

    def host(self, url: str) -> Host:
        return self._hosts.setdefault(urlsplit(url).netloc, Host())

    def cancel(self) -> None:
        """Fail every request, under way or later, so that an interrupted refresh ends soon."""
        self._cancelled = True

    def close(self) -> None:
        if "_client" in vars(self):
            self._client.close()

    def save(self, url: str, headers: dict[str, str], file: Path) -> str | None:
        """Write the reply's body to the file and give its ETag; None means "not modified"."""
        host = self.host(url)
        address = f"{self._mirror}/{url.partition('://')[2]}" if self._mirror else url
        with host.turn:
            self._check_cancelled()
            if host.failure:
                raise host.failure
            try:
                reply = self._send(address, headers)
                host.answered = True
                try:
                    return _save_body(reply, url, file, self._check_cancelled)
                finally:
                    reply.close()
            except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
                message = f"No connection to {urlsplit(address).hostname}: {error}"
                if host.answered:
                    raise PassingError(message, whole_host=True) from error
                host.failure = UnreachableError(message)
                raise host.failure from error
            except httpx.HTTPError as error:
                silent = isinstance(error, httpx.TimeoutException)
                raise PassingError(f"{url} broke off: {error}", whole_host=silent) from error

    def _check_cancelled(self) -> None:
        if self._cancelled:
            raise SourceError("The download was interrupted.")

    @cached_property
    def _client(self) -> httpx.Client:
        return httpx.Client(
            follow_redirects=True,
            timeout=httpx.Timeout(SILENCE_SECONDS, connect=CONNECT_SECONDS),
            headers={"User-Agent": f"foreshock/{version('foreshock')}"},
        )

    def _send(self, address: str, headers: dict[str, str]) -> httpx.Response:
        # A socket's timeout leaves out the name look-up and restarts for each of a host's
        # addresses, so the deadline for connecting is kept from another thread.
        connected = threading.Event()
        reply: Future[httpx.Response] = Future()

        def trace(event: str, _: dict[str, Any]) -> None:
            if event.endswith("send_request_headers.started"):
                connected.set()

        def send() -> None:
            try:
                reply.set_result(client.send(request, stream=True))
            except Exception as error:
                reply.set_exception(error)
            connected.set()

        with self._opening:
            client = self._client
        request = client.build_request("GET", address, headers=headers, extensions={"trace": trace})
        threading.Thread(target=send, daemon=True).start()
        if not connected.wait(CONNECT_SECONDS):
            raise httpx.ConnectTimeout("timed out")
        while not wait([reply], timeout=0.2).done:
            self._check_cancelled()
        return reply.result()


def _save_body(
    reply: httpx.Response, url: str, file: Path, check: Callable[[], None]
) -> str | None:
    status = reply.status_code
    answer = f"{url} answered {status} {reply.reason_phrase}"
    if status == 304:
        return None
    if status in (204, 404, 410):
        raise NotPublishedError(answer)
    # The World Bank's API also sends 400 for sound requests, now and then.
    if status in (400, 408, 429) or status >= 500:
        raise PassingError(answer, wait=_retry_after(reply), whole_host=status in (429, 503))
    if status != 200:
        raise SourceError(f"{answer}. Download the file in a browser and use `foreshock add`.")
    too_large = SourceError(f"{url} is over the limit of {MAX_DOWNLOAD_BYTES:,} bytes.")
    if int(reply.headers.get("Content-Length", 0)) > MAX_DOWNLOAD_BYTES:
        raise too_large
    with file.open("wb") as stream:
        for chunk in reply.iter_bytes():
            check()
            stream.write(chunk)
            if stream.tell() > MAX_DOWNLOAD_BYTES:
                raise too_large
    return str(reply.headers.get("ETag", ""))


def _retry_after(reply: httpx.Response) -> float:
    """The header holds either seconds or a date."""
    text = reply.headers.get("Retry-After", "0")
    try:
        if text.isdigit():
            return float(text)
        return float((parsedate_to_datetime(text) - datetime.now(UTC)).total_seconds())
    except (ValueError, TypeError):
        return 0
