"""The findings behind a card's link, held in memory for a few minutes under a random token."""

import asyncio
import secrets
from typing import Any

from fastapi import HTTPException

from pulmora.records.patient import Record
from pulmora.rules import VARIABLES

MINUTES, MOST_HELD = 10, 20_000


class Launches:
    def __init__(self) -> None:
        self._held: dict[str, dict[str, Any]] = {}

    def add(self, record: Record, setting: str, who: str) -> str:
        values = {}
        for name, each in record.values.items():
            unit = getattr(VARIABLES[name], "unit", "")
            values[name] = {
                "value": each.value.removesuffix(unit).strip(),
                "unit": unit,
                "age": each.age,
            }
        message = f"Filled in from the record of {who}. Check each value."
        if len(self._held) >= MOST_HELD:
            del self._held[next(iter(self._held))]
        token = secrets.token_urlsafe()
        self._held[token] = {
            "setting": setting, "values": values, "hinted": list(record.hints),
            "alarms": record.alarms,
            "message": " ".join([message, *record.cautions]),
        }  # fmt: skip
        asyncio.get_running_loop().call_later(60 * MINUTES, self._held.pop, token, None)
        return token

    def find(self, token: str) -> dict[str, Any]:
        if token not in self._held:
            raise HTTPException(404, "This link has expired. Open the patient's card again.")
        return self._held[token]
