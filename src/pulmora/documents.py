"""The TOML files that users store: checked strictly, and each with a format version."""

import json
import re
import tomllib
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from pulmora.errors import InputError
from pulmora.files import FilePath

LARGEST_DOCUMENT = 5_000_000


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True
    )

    @classmethod
    def checked(cls, content: Mapping[str, Any], place: str) -> Self:
        try:
            return cls.model_validate(content)
        except ValidationError as error:
            first = error.errors()[0]
            key = ".".join(map(str, first["loc"]))
            cause = first["msg"].removeprefix("Value error, ")
            if first["type"] == "extra_forbidden":
                cause = "there is no such setting. Check its spelling and its section"
            raise InputError(
                f"{place}, at '{key}': {cause}." if key else f"{place}: {cause}."
            ) from None


class Document(Section):
    format: Literal[1] = 1

    @classmethod
    def load(cls, file: FilePath) -> Self:
        path = Path(file)
        try:
            if path.stat().st_size > LARGEST_DOCUMENT:
                raise InputError(f"{path} is over 5 MB, so it is not a settings file.")
            content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except OSError as error:
            raise InputError(
                f"{path} cannot be opened: {error.strerror}. Check the path."
            ) from None
        except UnicodeDecodeError:
            raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(f"{path} is not valid TOML: {error}. Correct it there.") from None
        check_format(path, content)
        return cls.checked(content, str(path))


def check_format(path: Path, content: Mapping[str, Any]) -> None:
    if "format" not in content:
        raise InputError(f"{path} has no format version. It must begin with: format = 1")
    if isinstance(content["format"], int) and content["format"] > 1:
        raise InputError(f"{path} has a newer format than this release reads. Upgrade Pulmora.")


def readable_json(content: Any, depth: int = 0) -> str:
    """Indented, but with each list of plain values on one line."""
    inner, outer = "\n" + "  " * (depth + 1), "\n" + "  " * depth
    if isinstance(content, Mapping) and content:
        lines = [
            f"{readable_json(str(k), 1)}: {readable_json(v, depth + 1)}" for k, v in content.items()
        ]
        text = "{" + inner + f",{inner}".join(lines) + outer + "}"
    elif isinstance(content, list) and any(isinstance(each, Mapping | list) for each in content):
        lines = [readable_json(each, depth + 1) for each in content]
        text = "[" + inner + f",{inner}".join(lines) + outer + "]"
    else:
        text = json.dumps(content, ensure_ascii=False, allow_nan=False)
    return text if depth else text + "\n"


def toml_key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else _toml(key)


def toml_line(key: str, value: object) -> str:
    return f"{toml_key(key)} = {_toml(value)}"


def _toml(value: object) -> str:
    if isinstance(value, Mapping):
        return "{ " + ", ".join(toml_line(k, v) for k, v in value.items()) + " }" if value else "{}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def parse_json(text: bytes | str, place: str) -> Any:
    """Strictly: were a name given twice, one of its values would be lost unseen."""

    def once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(pairs)) < len(pairs):
            name = Counter(name for name, _ in pairs).most_common(1)[0][0][:200]
            raise InputError(f"{place} gives '{name}' twice. Give it once.", field=name)
        return found

    try:
        return json.loads(text, object_pairs_hook=once_each)
    except InputError:
        raise
    except RecursionError:
        raise InputError(f"{place} is nested too deeply. Send ordinary JSON.") from None
    except ValueError as error:
        where = f" at character {error.pos + 1}" if isinstance(error, json.JSONDecodeError) else ""
        raise InputError(f"{place} is not valid JSON{where}. Correct it there.") from None
