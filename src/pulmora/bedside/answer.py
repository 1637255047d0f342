"""The shape of an answer at the bedside."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pulmora.bedside.wording import spoken
from pulmora.engine.rule import Rule
from pulmora.variables.terms import Term

NEEDING_CARE = ("image", "treat", "intermediate_low", "intermediate_high")


class Goal(NamedTuple):
    """Something still to settle: its name, its term, and words for each outcome's bits."""

    name: str
    term: Term
    outcomes: dict[int, str]
    comes_first: bool = False


def goal_of(rule: Rule) -> Goal:
    names = enumerate(rule.band_names)
    bands = {1 << position: f"{rule.short_title} {spoken(band)}" for position, band in names}
    return Goal(rule.short_title, rule.answer, bands)


@dataclass
class Answer:
    title: str
    decision: str
    headline: str
    steps: dict[str, str] = field(default_factory=dict)
    cautions: list[str] = field(default_factory=list)
    beside: dict[str, Sequence[Rule]] = field(default_factory=dict)
    goals: list[Goal] = field(default_factory=list)
    is_unstable: bool = False
    is_in_doubt: bool = False  # by something else that was entered or recorded

    @property
    def urgency(self) -> str:
        """Nothing with a caution is calm."""
        if self.is_unstable:
            return "critical"
        if self.cautions or self.is_in_doubt or self.decision in NEEDING_CARE:
            return "warning"
        return "calm" if self.decision in ("ruled_out", "low") else "open"

    def to_dict(self) -> dict[str, Any]:
        return {
            key: getattr(self, key)
            for key in ("decision", "urgency", "headline", "steps", "cautions")
        }
