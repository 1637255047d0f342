"""What a record suggests of one patient, though it settles no finding."""

from typing import NamedTuple

from pulmora.records.features import DAY, EVER, PRESENT_EPISODE, Feature

ORAL = "warfarin phenprocoumon acenocoumarol apixaban rivaroxaban edoxaban dabigatran"
INJECTED = "heparin enoxaparin dalteparin tinzaparin nadroparin fondaparinux"
PREGNANCY = ("Z33*", "Z34*", "Z3A*", "ICD10/O*", "SNOMED/77386006")


class Hint(NamedTuple):
    feature: Feature  # named in the words that are said of it
    variables: tuple[str, ...]  # that it leaves in doubt


def _drugs(names: str) -> tuple[str, ...]:
    return tuple(f"*{name}*" for name in names.split())


def _hint(
    words: str, variables: str, window: int, of: str | tuple[str, ...], *, ended_too: bool = False
) -> Hint:
    item, codes = (of, ()) if isinstance(of, str) else (None, of)
    feature = Feature(words, item, "any", window, codes, unless_ended=not ended_too)
    return Hint(feature, tuple(variables.split()))


def _under_90(words: str, name: str) -> Feature:
    return Feature(f"{words} under 90", name, "lowest", DAY, below=90)


ANTICOAGULANTS = ("Z7901", "ICD10/Z921", *_drugs(ORAL), *_drugs(INJECTED))
HINTS = [
    _hint("a code of pregnancy", "pregnant", 300 * DAY, PREGNANCY),
    _hint("a status of pregnant", "pregnant", 300 * DAY, "pregnant"),
    _hint("an anticoagulant", "on_anticoagulant", EVER, ANTICOAGULANTS),
    _hint("an oral anticoagulant", "on_anticoagulant", 365 * DAY, _drugs(ORAL), ended_too=True),
    _hint(
        "an injected anticoagulant", "on_anticoagulant", 7 * DAY, _drugs(INJECTED), ended_too=True
    ),
    _hint("a recent DVT", "prior_vte dvt_signs", PRESENT_EPISODE, "dvt", ended_too=True),
    _hint("a recent code of cancer", "active_cancer", 183 * DAY, "cancer_history"),
]
# The last value is the one scored, so an earlier and worse one is said beside it.
LOW_PRESSURE = _under_90("a systolic pressure", "systolic_bp")
WORST = [LOW_PRESSURE, _under_90("a saturation", "spo2")]
