"""One exchange with a chat server: what to leave out for it, when to try again, and when to give up."""

import random
import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from threading import Event
from typing import Any, NamedTuple

import httpx2
from huggingface_hub.errors import HfHubHTTPError

from ..errors import InputError
from ..printable import printable
from ..progress import log
from .answers import Problem
from .destination import Destination

_TRIES, _FIRST_WAIT, _LONGEST_WAIT = 7, 1.0, 600
_SMALLEST_CONTEXT = 500
_TOO_LONG = re.compile(r"(?i)context[ _](length|size|window)|too long|too many tokens|model length|`inputs` tokens")
_NO_MODEL = re.compile(
    r"(?i)model_not_|(unknown|invalid) model|not a valid model|pinned to"
    r"|model\b.{0,120}(not found|not exist|not supported by any|not a chat)"
)
_NO_KEY = re.compile(r"(?i)api[ _]key")
# What some servers reject, and how they name it. The likeliest is first, since an error may quote the whole call.
_OPTIONAL = {
    "schema": re.compile(r"(?i)response.format|schema|grammar|guided|structured"),
    "system role": re.compile(r"(?i)system (role|message)|roles must alternate|'system'"),
    "temperature": re.compile(r"(?i)temperature"),
}


class NoAnswerError(Exception):
    """This message gets no labels, but the next one may."""

    def __init__(self, problem: Problem, detail: str = "") -> None:
        self.problem, self.detail = problem, detail


class Reply(NamedTuple):
    text: str
    unfinished: bool
    tokens_read: int
    tokens_written: int


class _Unconverted(str):
    """Equal to no other string. For an endpoint the client rewrites "json_schema" in a form that only TGI obeys."""

    __hash__ = object.__hash__

    def __eq__(self, other: object) -> bool:
        return self is other


class Server:
    def __init__(self, destination: Destination) -> None:
        self.destination, self._client = destination, destination.connect()
        self.stopping = Event()
        self.has_answered = False
        # What the first exchange had to do without, and the server's own names for the model.
        self.rejected: set[str] = set()
        self.models: set[str] = set()
        self._paused_until = 0.0

    def ask(self, instructions: str, message: str, schema: dict[str, Any], **options: Any) -> Reply:
        reply = self._exchange(instructions, message, schema, options)
        # Ollama cuts a prompt to fit and says nothing. If it has, a longer prompt counts no more tokens.
        if _may_be_cut(reply.tokens_read, f"{instructions} {message}"):
            longer = self._exchange(instructions, message + "\n." * 8, schema, options)
            if longer.tokens_read <= reply.tokens_read:
                raise NoAnswerError(Problem.TOO_LONG, f"the server read only {reply.tokens_read:,} tokens")
        return reply

    def _exchange(self, instructions: str, message: str, schema: dict[str, Any], options: dict[str, Any]) -> Reply:
        rejected = set(self.rejected)
        while True:
            outcome = self._send_patiently(_body(instructions, message, schema, options, rejected))
            if isinstance(outcome, Reply):
                if not self.has_answered:
                    self.rejected, self.has_answered = rejected, True
                return outcome
            if outcome.status_code == 413 or _TOO_LONG.search(outcome.text):
                raise NoAnswerError(Problem.TOO_LONG, self._quote(outcome))
            # A server that does not say what it dislikes most often means the schema.
            suspects = [*_named_options(outcome), "schema"]
            if not (untried := [name for name in suspects if name not in rejected]):
                raise NoAnswerError(Problem.REFUSED, self._quote(outcome))
            rejected.add(untried[0])

    def _send_patiently(self, body: dict[str, Any]) -> Reply | httpx2.Response:
        """The reply, or the response that rejects this body. What may pass is tried again, and all calls wait."""
        for attempt in range(_TRIES):
            while (pause := self._paused_until - time.monotonic()) > 0 and not self.stopping.wait(pause):
                pass
            if self.stopping.is_set():
                raise NoAnswerError(Problem.FAILED)
            wait = _FIRST_WAIT * 2**attempt * random.uniform(1, 1.25)
            outcome = self._send(body)
            if isinstance(outcome, Reply):
                return outcome
            if isinstance(outcome, str):
                detail = outcome
            else:
                self._stop_if_hopeless(outcome)
                if not _may_pass(outcome):
                    return outcome
                detail, wait = self._quote(outcome), max(wait, _retry_after(outcome))
            if wait > _LONGEST_WAIT:
                raise InputError(f"the server asks for a wait of {wait / 60:,.0f} minutes ({detail})", "run it then")
            if attempt < _TRIES - 1:
                if wait > 8:
                    log.warning("Waiting %d seconds to try again (%s)", wait, detail)
                self._paused_until = max(self._paused_until, time.monotonic() + wait)
        raise NoAnswerError(Problem.FAILED, detail)

    def _send(self, body: dict[str, Any]) -> Reply | httpx2.Response | str:
        """Failures are returned, so that no error of ours is chained to one that holds the key."""
        try:
            output = self._client.chat_completion(model=self.destination.llm, **body)
            choice, usage = output.choices[0], output.usage or {}
            counts = (int(usage.get(name) or 0) for name in ("prompt_tokens", "completion_tokens"))
            reply = Reply(str(choice.message.content or ""), choice.finish_reason == "length", *counts)
        except HfHubHTTPError as error:
            return error.response
        except httpx2.ConnectError as error:
            trouble = f"{self.destination.url or 'Hugging Face'} cannot be reached: {self._scrubbed(error)}"
        except (httpx2.HTTPError, TimeoutError) as error:
            return f"{type(error).__name__}: {self._scrubbed(error)}"
        except (ValueError, TypeError, LookupError, AttributeError):
            trouble = "the server's reply is no chat completion"
        else:
            self.models.add(self._scrubbed(output.model or self.destination.llm))
            return reply
        if self.has_answered:
            return trouble
        raise InputError(trouble, "check the address, and that an OpenAI-compatible server is running there")

    def _stop_if_hopeless(self, response: httpx2.Response) -> None:
        status, said = response.status_code, self._quote(response)
        # Some servers quote part of a wrong key.
        if status == 401 or (status == 400 and _NO_KEY.search(response.text)):
            raise InputError(f"the server did not accept the key (HTTP {status})", self.destination.key_fix)
        if status == 403:
            raise InputError(f"the server denies access ({said})", f"check your rights, and {self.destination.key_fix}")
        if status == 402 or "insufficient_quota" in response.text:
            raise InputError(f"the account is out of credit ({said})", "add some, and run it again to go on from here")
        if status < 500 and _NO_MODEL.search(response.text):
            raise InputError(f"the server has no model {self.destination.llm!r} ({said})", "name one it has", "llm")
        if status in (404, 405):
            raise InputError(f"the server has no such model or address ({said})", "check both")

    def _quote(self, response: httpx2.Response) -> str:
        return self._scrubbed(f"HTTP {response.status_code}: {response.text}")

    def _scrubbed(self, said: object) -> str:
        text = str(said).replace(self.destination.key, "[key]") if self.destination.key else str(said)
        return printable(" ".join(text.split())[:300])


def _body(
    instructions: str, message: str, schema: dict[str, Any], options: dict[str, Any], rejected: set[str]
) -> dict[str, Any]:
    turns = [{"role": "system", "content": instructions}, {"role": "user", "content": message}]
    if "system role" in rejected:
        turns = [{"role": "user", "content": f"{instructions}\n\n{message}"}]
    body = {name: value for name, value in options.items() if name not in rejected} | {"messages": turns}
    if "schema" not in rejected:
        described = {"name": "codes", "schema": schema, "strict": True}
        body["response_format"] = {"type": _Unconverted("json_schema"), "json_schema": described}
    return body


def _named_options(response: httpx2.Response) -> list[str]:
    return [name for name, mention in _OPTIONAL.items() if mention.search(response.text)]


def _may_pass(response: httpx2.Response) -> bool:
    """Some servers answer 500 to a request that they will never take."""
    if response.status_code in (500, 501):
        return not (_named_options(response) or _TOO_LONG.search(response.text))
    return response.status_code in (408, 429) or response.status_code > 500


def _retry_after(response: httpx2.Response) -> float:
    asked = response.headers.get("retry-after", "")
    with suppress(ValueError):
        return float(asked)
    with suppress(ValueError):
        return parsedate_to_datetime(asked).timestamp() - time.time()
    return 0


def _may_be_cut(tokens: int, prompt: str) -> bool:
    """A prompt has more tokens than words, and contexts come in round sizes."""
    is_round = any((tokens + 4) % size <= 8 for size in (1000, 1024))
    return tokens >= _SMALLEST_CONTEXT and (is_round or tokens < len(prompt.split()))
