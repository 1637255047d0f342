"""One patient's FHIR record at one moment, by the same logic as a cohort's."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

import polars as pl

from pulmora.errors import InputError
from pulmora.files import FilePath
from pulmora.intake.record_settings import Records
from pulmora.intake.site import Site
from pulmora.records import columns
from pulmora.records.clock import Clock
from pulmora.records.events import Log
from pulmora.records.features import DAY, HOUR, PRESENT_EPISODE, Feature, Features
from pulmora.records.fhir import FhirReader
from pulmora.records.fhir_files import Entry, entries_in, read_entries
from pulmora.records.hints import HINTS, LOW_PRESSURE, WORST
from pulmora.records.timeline import Timeline

ACUTE_PE = Feature("acute_pe", "acute_pe", "any", PRESENT_EPISODE, unless_ended=True)


@dataclass(frozen=True)
class Recorded:
    value: str
    time: str | None
    age: str  # how old the value is, in words
    source: str


@dataclass
class Record:
    patient: str
    at: str
    values: dict[str, Recorded]
    problems: list[str]
    has_acute_pe: bool
    hints: dict[str, str]  # by the variable that each leaves in doubt

    @property
    def cautions(self) -> list[str]:
        hints = "; ".join(dict.fromkeys(self.hints.values()))
        return self.problems + [f"The record has {hints}. Ask, and enter the answer."] * bool(hints)

    @property
    def alarms(self) -> dict[str, str]:
        """With these, PE is not ruled out. An answer to the finding of that name lifts one."""
        found = {
            ACUTE_PE.name: "an acute PE" * self.has_acute_pe,
            "transient_hypotension": self.hints.get("transient_hypotension"),
        }
        return {name: f"{said} in the record" for name, said in found.items() if said}


@cache
def _features() -> list[Feature]:
    return [*Features().all(), ACUTE_PE, *(hint.feature for hint in HINTS), *WORST]


def load_record(
    fhir: FilePath | Mapping[str, Any], site: Site, at: str | datetime | None, patient: str | None
) -> Record:
    log = Log()
    found = (
        entries_in(fhir, "the record", log)
        if isinstance(fhir, Mapping)
        else read_entries(Path(fhir), log)
    )
    return read_record(list(found), site, log, at=at, patient=patient)


def read_record(
    entries: Sequence[Entry], site: Site, log: Log, *, at: str | datetime | None = None,
    patient: str | None = None, base: str = "", may_be_empty: bool = False,
) -> Record:  # fmt: skip
    """Without `at` it is now, and all that the record holds is known."""
    reader, zone = FhirReader(log, base), (site.records or Records()).time_zone
    reader.survey(entries)
    key = patient if may_be_empty and patient else _the_patient(reader, entries, patient)
    clock = Clock(zone)
    index = pl.DataFrame({"patient": [key], "at": _moment(at, clock)}).with_row_index("row")
    timeline = Timeline(index, _features(), site, clock, log, live=at is None)
    for events in reader.events(entries, {key: [key]}, timeline):
        timeline.add(events)
    if may_be_empty and _patients(reader, entries) - {key}:
        log.note("Some of the resources sent are of another patient, and were not used.")
    found, values = columns.taken(timeline), {}
    for name in (feature.name for feature in _features() if feature.name in found):
        feature, event = found[name]
        if value := columns.cells(feature, event, site, as_text=True).item():
            recorded = Recorded(value, None, "", event["record"].item())
            if name not in ("age", "sex") and event["start"].item() is not None:
                time = event.select(clock.shown(pl.col("time"))).item()
                age = _age(index["at"].item() - event["time"].item())
                recorded = replace(recorded, time=time, age=age)
            values[name] = recorded
    has_acute_pe = values.pop(ACUTE_PE.name, None) is not None
    hints: dict[str, str] = {}
    for hint in HINTS:
        if (seen := values.pop(hint.feature.name, None)) and seen.value == "yes":
            hints |= {name: _said(hint.feature.name, seen) for name in hint.variables}
    hints = {name: said for name, said in hints.items() if name not in values}
    for worst in WORST:
        if (seen := values.pop(worst.name, None)) and seen.value == "yes":
            last = values.get(worst.of or "")
            if last and last.time == seen.time:
                continue
            if worst is LOW_PRESSURE:
                hints["transient_hypotension"] = _said(worst.name, seen)
            else:
                log.note(f"The record also has {_said(worst.name, seen)}.")
    shown = index.select(clock.shown(pl.col("at"))).item()
    return Record(key, shown, values, log.notes + log.lines(), has_acute_pe, hints)


def _said(words: str, seen: Recorded) -> str:
    return words + f" ({seen.age})" * bool(seen.age)


def _patients(reader: FhirReader, entries: Sequence[Entry]) -> set[str]:
    keys = set()
    for entry in entries:
        with suppress(AttributeError, ValueError, TypeError):  # reported when it is read
            keys.add(reader.subject(entry))
    return {key for key in keys if key}


def _the_patient(reader: FhirReader, entries: Sequence[Entry], named: str | None) -> str:
    patients = _patients(reader, entries)
    if named and reader.key_of(named) not in patients:
        raise InputError("The record has no patient with that id. Check --patient.")
    if not named and len(patients) != 1:
        raise InputError(
            f"The record is of {len(patients)} patients. "
            + (
                "Name one with --patient ID."
                if patients
                else "Give one whose resources name a subject."
            )
        )
    return reader.key_of(named) if named else min(patients)


def _moment(at: str | datetime | None, clock: Clock) -> pl.Series:
    """A date is that day's end. Without an offset or a site's zone, it is this machine's time."""
    try:
        text = at if isinstance(at, str) else (at or datetime.now().astimezone()).isoformat()
        moment = datetime.fromisoformat(f"{text}T23:59:59.999999" if len(text) == 10 else text)
        moment = moment if moment.tzinfo or clock.zone else moment.astimezone()
    except (ValueError, OverflowError):
        raise InputError(
            "--at is not a time. Write it as 2024-12-31T14:05+01:00.", field="at"
        ) from None
    return clock.read(pl.Series([moment.isoformat()]), "--at", "earliest")[1]


def _age(span: int) -> str:
    for length, unit in ((365 * DAY, "years"), (DAY, "days"), (HOUR, "h")):
        if span >= 2 * length:
            return f"{span // length} {unit} old"
    return f"{span * 60 // HOUR} min old"
