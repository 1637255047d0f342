"""The only calls that the server makes: to addresses in the profile, and never beyond them."""

import asyncio
import re
from collections.abc import Mapping
from functools import cache
from ssl import SSLContext
from typing import Any
from urllib.parse import unquote

import httpx

from pulmora.documents import parse_json
from pulmora.errors import InputError

SECONDS, MOST_PAGES, LARGEST_REPLY = 3, 20, 20_000_000


class FetchError(Exception):
    """Its cause is not kept, since an address may name a patient."""


@cache
def _certificates() -> SSLContext:
    return httpx.create_ssl_context()


async def fetch(url: str, headers: Mapping[str, str] | None = None) -> dict[str, Any]:
    """No redirect is followed, and no proxy of the environment is used."""
    body = bytearray()
    try:
        async with (
            asyncio.timeout(SECONDS),
            httpx.AsyncClient(verify=_certificates(), trust_env=False, headers=headers) as client,
            client.stream("GET", url) as response,
        ):
            async for chunk in response.raise_for_status().aiter_bytes():
                body += chunk
                if len(body) > LARGEST_REPLY:
                    raise FetchError
        content = parse_json(bytes(body), "")
    except (httpx.HTTPError, httpx.InvalidURL, TimeoutError, InputError, UnicodeError):
        raise FetchError from None
    if not isinstance(content, dict):
        raise FetchError
    return content


def next_page(bundle: Mapping[str, Any]) -> str | None:
    links = bundle.get("link")
    links = [each for each in links if isinstance(each, dict)] if isinstance(links, list) else []
    return next((str(each.get("url")) for each in links if each.get("relation") == "next"), None)


class FhirServer:
    def __init__(self, base: str, token: str | None) -> None:
        self.base = base
        self.headers = {"accept": "application/fhir+json"}
        self.headers |= {"authorization": f"Bearer {token}"} if token else {}

    async def get(self, url: str) -> dict[str, Any]:
        path = unquote(url.partition("?")[0])
        if not url.startswith((f"{self.base}/", f"{self.base}?")) or re.search(r"/\.\.|\\", path):
            raise FetchError
        content = await fetch(url, self.headers)
        if content.get("resourceType") in (None, "OperationOutcome"):
            raise FetchError
        return content

    async def pages(self, first: dict[str, Any]) -> list[dict[str, Any]]:
        """As many as can be had in time. The last has a next page if some are lacking."""
        found = [first]
        try:
            async with asyncio.timeout(SECONDS):
                while (url := next_page(found[-1])) and len(found) < MOST_PAGES:
                    found.append(await self.get(url))
        except (FetchError, TimeoutError):
            pass
        return found
