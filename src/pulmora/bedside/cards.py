"""An assessment of a record as a CDS Hooks card."""

import re
import textwrap
from typing import Any
from uuid import uuid4

from pulmora.bedside import chart
from pulmora.bedside.answer import Answer
from pulmora.bedside.assessment import Assessment
from pulmora.rules import VARIABLES

LONGEST_SUMMARY, MOST_STEPS = 139, 8
SUMMARIES = {
    "image": "The PE pathway supports imaging.",
    "ruled_out": "Imaging may not be needed: the pathway rules PE out, if its conditions hold.",
    "urgent": "Unstable or hypotensive: no score or D-dimer can rule PE out. Image urgently.",
}


def card(assessment: Assessment, setting: str) -> dict[str, Any]:
    answer, record = assessment.answers[setting], assessment.record
    assert record is not None
    needed = [step.label for step in assessment.next]
    summary = SUMMARIES.get(answer.decision, answer.headline)
    if setting == "confirmed":
        summary = f"Acute PE. {summary}"
    elif answer.decision == "undetermined" and needed:
        summary = f"The record does not settle whether to image. Needed: {'; '.join(needed)}"
    sections = {
        "Cautions": [*chart.problems(assessment), *answer.cautions],
        answer.title: [
            answer.headline,
            *(f"{k}: {v}" for k, v in answer.steps.items()),
        ],
        "Scores": [] if answer.is_unstable else chart.scores(assessment, setting),
        "Still needed": needed[:MOST_STEPS]
        + [f"and {len(needed) - MOST_STEPS} more"] * bool(needed[MOST_STEPS:]),
        "From the record": [
            f"{VARIABLES[name].label}: {each.value}" + f" ({each.age})" * bool(each.age)
            for name, each in record.values.items()
        ],
    }
    detail = [
        f"**{title}**\n\n" + "\n".join(f"- {_plain(line)}" for line in lines)
        for title, lines in sections.items()
        if lines
    ]
    return {
        "uuid": str(uuid4()),
        "summary": textwrap.shorten(summary, LONGEST_SUMMARY, placeholder=" …"),
        "indicator": _indicator(answer),
        "detail": "\n\n".join([*detail, assessment.notice]),
        "source": {"label": "Pulmora"},
    }


def _indicator(answer: Answer) -> str:
    """An order that the pathway supports needs no warning; one that it rules out does."""
    if answer.is_unstable:
        return "critical"
    needs_a_look = answer.decision in ("ruled_out", "treat", "intermediate_high")
    return "warning" if needs_a_look or answer.cautions or answer.is_in_doubt else "info"


def _plain(text: str) -> str:
    """A record's own words must not become Markdown."""
    return re.sub(r"[\\`*_\[\]<>!#|~&@]|:(?=//)|(?<=www)\.", r"\\\g<0>", " ".join(text.split()))
