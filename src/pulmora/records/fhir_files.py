"""FHIR resources out of Bundles and NDJSON files."""

import gzip
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pulmora.documents import parse_json
from pulmora.errors import InputError
from pulmora.records.events import Log
from pulmora.variables.values import Problem

LARGEST_BUNDLE, LONGEST_LINE, DEEPEST_BUNDLE = 200_000_000, 20_000_000, 5
ENDINGS = (".json", ".ndjson", ".jsonl")
TYPE = re.compile(r"[A-Z][a-z][A-Za-z]*")
NOT_A_RESOURCE = Problem("malformed", "not a FHIR resource", "export it again")


class Entry(NamedTuple):
    resource: dict[str, Any]
    url: str
    source: str
    place: str  # in its source
    share_read: float = 1

    @property
    def name(self) -> str:
        has_id = isinstance(self.resource.get("id"), str)
        name = f"{self.resource['resourceType']}/{self.resource['id']}" if has_id else self.place
        return name[:100].encode(errors="replace").decode()


def ending(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def entries_in(
    content: object, source: str, log: Log, place: str = "", url: object = "", depth: int = 0
) -> Iterator[Entry]:
    kind = content.get("resourceType") if isinstance(content, dict) else None
    if not (isinstance(content, dict) and isinstance(kind, str) and TYPE.fullmatch(kind)):
        log.add(source, [place or "the whole"], "", NOT_A_RESOURCE)
    elif content["resourceType"] != "Bundle":
        yield Entry(content, url if isinstance(url, str) else "", source, place or "the whole")
    elif depth >= DEEPEST_BUNDLE or not isinstance(content.get("entry") or [], list):
        log.add(source, [place or "the whole"], "", NOT_A_RESOURCE)
    else:
        for number, entry in enumerate(content.get("entry") or (), 1):
            entry = entry if isinstance(entry, dict) else {}
            inner = f"{place} entry {number}".strip()
            yield from entries_in(
                entry.get("resource"), source, log, inner, entry.get("fullUrl"), depth + 1
            )


def read_entries(path: Path, log: Log, only: tuple[bytes, ...] = (b"",)) -> Iterator[Entry]:
    """Lines that hold none of `only` are passed over unread."""
    try:
        with path.open("rb") as raw:
            file = gzip.GzipFile(fileobj=raw) if path.suffix.lower() == ".gz" else raw
            if ending(path) == ".json":
                yield from entries_in(_bundle(file.read(LARGEST_BUNDLE + 1), path), path.name, log)
                return
            size = path.stat().st_size
            for number, line in enumerate(iter(lambda: file.readline(LONGEST_LINE), b""), 1):
                if len(line) == LONGEST_LINE:
                    raise InputError(f"{path.name}, line {number}, is over 20 MB, the limit.")
                if line.strip() and any(mark in line for mark in only):
                    try:
                        content = parse_json(line, "")
                    except InputError:
                        content = None
                    for entry in entries_in(content, path.name, log, f"line {number}"):
                        yield entry._replace(share_read=raw.tell() / size)
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or "it is truncated or damaged"
        raise InputError(f"{path} cannot be read: {cause}. Check the file.") from None


def _bundle(text: bytes, path: Path) -> object:
    if len(text) > LARGEST_BUNDLE:
        raise InputError(f"{path.name} is over 200 MB, the limit. Export it as NDJSON.")
    content = parse_json(text, path.name)
    if not isinstance(content, dict) or "resourceType" not in content:
        raise InputError(f"{path.name} is not FHIR: it has no resourceType. Give a Bundle.")
    return content
