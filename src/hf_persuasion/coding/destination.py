"""Where the messages go, and with which key. No error here repeats an address, which may hold a secret."""

import os
import re
from urllib.request import getproxies, proxy_bypass

import httpx2
from huggingface_hub import InferenceClient, get_token, is_offline_mode

from ..errors import InputError

KEY_VARIABLE = "HF_PERSUASION_API_KEY"

_HUB_NAME = re.compile(r"[\w.-]+/[\w.-]+(:[\w-]+)?")
_LOOPBACK = re.compile(r"localhost|127(\.\d+){3}|::1|0\.0\.0\.0")
_SECONDS_FOR_A_REPLY = 600


class Destination:
    """The model `llm` at `endpoint`, or else at the Hub's providers."""

    def __init__(self, llm: str, endpoint: str | None) -> None:
        if not llm.strip() or "://" in llm:
            raise InputError("the model needs a name, and a server's address is its endpoint", "name it", "llm")
        if endpoint is None and not _HUB_NAME.fullmatch(llm):
            cause = f"{llm!r} is no Hub id, which reads owner/model"
            raise InputError(cause, "give one, or give your own server's address", "endpoint")
        self.llm = llm
        self.url = None if endpoint is None else _chat_url(endpoint)
        self.is_local = self.url is not None and bool(_LOOPBACK.fullmatch(self.url.host))
        self.key = ((os.environ.get(KEY_VARIABLE) if self.url else get_token()) or "").strip()
        self.key_fix = f"set {KEY_VARIABLE} to its key" if self.url else "set HF_TOKEN, or run `hf auth login`"

    def __str__(self) -> str:
        if self.url is None:
            return "Hugging Face (router.huggingface.co), which passes them to one of its inference providers"
        return f"{self.url} ({'this' if self.is_local else 'another'} machine)"

    def connect(self) -> InferenceClient:
        if is_offline_mode():
            raise InputError("HF_HUB_OFFLINE stops the client, even for a local server", "unset it for this command")
        if not re.fullmatch(r"[!-~]*" if self.url else r"hf_[!-~]+", self.key):
            raise InputError("the key is missing or malformed", self.key_fix)
        if self.url is None:
            return InferenceClient(api_key=self.key, timeout=_SECONDS_FOR_A_REPLY)
        if self.is_local and {self.url.scheme, "all"} & set(getproxies()) and not proxy_bypass(self.url.host):
            raise InputError("the messages would leave this machine for a proxy", f"add {self.url.host} to NO_PROXY")
        # Given no key, the client would send the user's Hugging Face token.
        return InferenceClient(base_url=str(self.url), api_key=self.key or "none", timeout=_SECONDS_FOR_A_REPLY)


def _chat_url(endpoint: str) -> httpx2.URL:
    try:
        url = httpx2.URL(endpoint.strip())
    except httpx2.InvalidURL:
        url = httpx2.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise InputError("the endpoint is no web address", "give one such as http://localhost:11434", "endpoint")
    if "@" in endpoint or url.query or url.fragment:
        # The HTTP libraries log addresses, and quote them in errors.
        cause = "the endpoint holds a user name, a password or a query"
        raise InputError(cause, f"put any key in {KEY_VARIABLE}, and give the bare address", "endpoint")
    path = url.path.rstrip("/")
    if not path.endswith("/chat/completions"):
        path += "/chat/completions" if re.search(r"/v\d", path) else "/v1/chat/completions"
    return url.copy_with(path=path)
