"""What a record suggests of one patient, though it settles no finding."""

from typing import NamedTuple

from pulmora.records.features import DAY, PRESENT_EPISODE, Feature

ORAL = "warfarin phenprocoumon acenocoumarol apixaban rivaroxaban edoxaban dabigatran"
INJECTED = "heparin enoxaparin dalteparin tinzaparin nadroparin fondaparinux"
PREGNANCY = ("Z33*", "Z34*", "Z3A*", "ICD10/O*", "SNOMED/77386006")


class Hint(NamedTuple):
    feature: Feature
    variables: tuple[str, ...]  # that it leaves in doubt
    words: str


def _drugs(names: str) -> tuple[str, ...]:
    return tuple(f"*{name}*" for name in names.split())


def _hint(words: str, variables: str, days: int, of: str | tuple[str, ...]) -> Hint:
    item, codes = (of, ()) if isinstance(of, str) else (None, of)
    feature = Feature(words, item, "any", days * DAY, codes, unless_ended=item != "dvt")
    return Hint(feature, tuple(variables.split()), words)


HINTS = [
    _hint("a code of pregnancy", "pregnant", 300, PREGNANCY),
    _hint("a status of pregnant", "pregnant", 300, "pregnant"),
    _hint("an anticoagulant", "on_anticoagulant", 365, ("Z7901", "ICD10/Z921", *_drugs(ORAL))),
    _hint("an injected anticoagulant", "on_anticoagulant", 7, _drugs(INJECTED)),
    _hint("a recent DVT", "prior_vte dvt_signs", PRESENT_EPISODE // DAY, "dvt"),
    _hint("a recent code of cancer", "active_cancer", 183, "cancer_history"),
]
# The last value is the one scored, so an earlier and worse one is said beside it.
WORST = [
    Feature(f"{words} under 90", name, "lowest", DAY, below=90)
    for name, words in (("systolic_bp", "a systolic pressure"), ("spo2", "a saturation"))
]
