"""What the server holds between calls, and for how long."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import Annotated, Any, NamedTuple
from urllib.parse import urlsplit

from fastapi import Depends, Request

from .caches import Caches
from .choices import Choices, Form
from .jobs import Jobs
from .shelf import Shelf
from .uploads import Uploads

LOOPBACK = ("127.0.0.1", "localhost", "::1", "[::1]")
KEPT_SECONDS = 600
SMALL_BYTES = 50_000


class Limits(NamedTuple):
    megabytes: int
    rows: int | None
    may_train: bool


PUBLIC, OWN_MACHINE = Limits(20, 50_000, False), Limits(1000, None, True)


class Workshop:
    def __init__(self, shelf: Shelf, on_loopback: bool) -> None:
        self.shelf, self.on_loopback = shelf, on_loopback
        self.uploads, self.jobs = Uploads(), Jobs()
        self.caches = Caches(self.uploads.new_folder)

    def limits(self, request: Request) -> Limits:
        """A visitor through a proxy is not on this machine. A browser's POST tells, if the proxy does not."""
        hosts = {request.url.hostname, urlsplit(request.headers.get("origin", "")).hostname or LOOPBACK[0]}
        direct = hosts <= set(LOOPBACK) and "x-forwarded-for" not in request.headers
        return OWN_MACHINE if self.on_loopback and direct else PUBLIC

    def choices(self, token: str, form: Form, limits: Limits) -> Choices:
        """Even a look at a large table would hold up drafts. A small one is not worth the wait for a worker."""
        upload = self.uploads.get(token)
        look = partial(Choices, upload, form, limits.rows)
        choices = self.jobs.call(look) if upload.path.stat().st_size > SMALL_BYTES else look()
        upload.learned = choices.upload.learned
        return choices

    def sweep(self, unused_for: float = KEPT_SECONDS) -> None:
        """Delete what no page has asked for lately."""
        self.uploads.sweep_other_servers()
        self.caches.sweep()
        stores: tuple[Any, ...] = (self.jobs, self.uploads)
        for kept in stores:
            for token, item in list(kept.held.items()):
                if time.monotonic() - item.used >= unused_for:
                    kept.remove(token)

    @asynccontextmanager
    async def running(self, _app: object) -> AsyncIterator[None]:
        async def sweep_now_and_then() -> None:
            while True:
                await asyncio.sleep(30)
                await asyncio.to_thread(self.sweep)

        sweeper = asyncio.create_task(sweep_now_and_then())
        try:
            yield
        finally:
            sweeper.cancel()
            self.sweep(0)
            self.jobs.close()
            self.uploads.root.cleanup()


async def _workshop(request: Request) -> Workshop:
    return request.app.state.workshop


async def _limits(request: Request) -> Limits:
    return request.app.state.workshop.limits(request)


async def _login(request: Request) -> str | None:
    return request.scope.get("login")


Login = Annotated[str | None, Depends(_login)]
Shop = Annotated[Workshop, Depends(_workshop)]
Allowed = Annotated[Limits, Depends(_limits)]
