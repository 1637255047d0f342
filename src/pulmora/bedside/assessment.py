"""Assessing one patient."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any

from pulmora.bedside.answer import Answer, goal_of
from pulmora.bedside.next_steps import Step, next_steps
from pulmora.bedside.pathway import pathway
from pulmora.bedside.severity import severity
from pulmora.bedside.wording import band_text
from pulmora.engine.evaluation import Evaluation, evaluate
from pulmora.engine.explanation import Line, explain
from pulmora.engine.ranges import Reading
from pulmora.engine.results import Result, result
from pulmora.engine.rule import Purpose, Rule
from pulmora.errors import InputError
from pulmora.files import FilePath
from pulmora.intake.patient import contradiction, read_patient
from pulmora.intake.site import Models, Site, load_site
from pulmora.rules import USUAL, choose_rules
from pulmora.variables import DICTIONARY
from pulmora.variables.kinds import Place, Variable
from pulmora.variables.values import whole_scale

if TYPE_CHECKING:
    from pulmora.records.patient import Record

SETTINGS = ("suspected", "confirmed")


IMAGING = {v.name for v in DICTIONARY.values() if v.place is Place.IMAGING}
# Findings that show which question is asked. Vital signs, history and most blood tests do not.
TELLING = {
    "suspected": {
        "d_dimer", "dvt_signs", "pe_most_likely", "low_clinical_suspicion",
        *(rule.id for rule in USUAL if rule.predicts.purpose is Purpose.DIAGNOSIS),
    },
    "confirmed": {
        "incidental_pe", "medical_social_reason",
        *(IMAGING - {"leg_ultrasound_dvt"}),
        *(rule.id for rule in USUAL if rule.predicts.purpose is not Purpose.DIAGNOSIS),
    },
}  # fmt: skip
SEEN_ON_CT = {"ct_rv_lv_ratio", "ct_rv_dilated", "saddle_embolus", "subsegmental_only"}


class Assessment:
    """`results` holds each rule's `Result` by id. Printing gives the answer in words."""

    notice = "Research software, not a medical device."

    def __init__(
        self,
        evaluation: Evaluation,
        site: Site,
        rules: list[Rule] | None,
        setting: str | None,
        record: Record | None = None,
    ) -> None:
        self.evaluation, self.site, self.record = evaluation, site, record
        self.alarms = list(record.alarms.values()) if record else []
        self.rules = rules or site.rules(None, USUAL)
        self.results: dict[str, Result] = {r.id: result(r, evaluation) for r in self.rules}
        self.by_name = rules is not None
        names = {variable.name for variable in evaluation.readings}
        told = [each for each, telling in TELLING.items() if telling & names] or list(SETTINGS)
        told = ["confirmed"] if names & SEEN_ON_CT else told
        self.settings = [setting] if setting else [] if self.by_name else told

    @cached_property
    def answers(self) -> dict[str, Answer]:
        """The pathway for suspected PE, the severity of confirmed PE, or both."""
        if not self.settings:
            return {}
        results = self.results | {
            rule.id: result(rule, self.evaluation) for rule in USUAL if rule.id not in self.results
        }
        answers = {
            setting: pathway(self.evaluation, results, self.site.strategy, self.alarms)
            if setting == "suspected"
            else severity(self.evaluation, results)
            for setting in self.settings
        }
        for answer in answers.values():
            answer.is_in_doubt |= bool(self.problems)
        return answers

    @cached_property
    def next(self) -> list[Step]:
        """The fewest findings that settle what is open, whatever they turn out to be."""
        goals = [goal for answer in self.answers.values() for goal in answer.goals]
        if not self.settings:
            goals = [goal_of(r) for r in self.rules if self.results[r.id].status == "undetermined"]
        else:
            goals += map(goal_of, self.site.models.values())
        return next_steps(self.evaluation, goals)

    @property
    def problems(self) -> list[str]:
        return [
            f"{fact.name}: {contradiction(fact, self.evaluation.readings).sentence}"
            for fact, contradicted in self.evaluation.contradictions.items()
            if contradicted
        ] + (self.record.cautions if self.record else [])

    def explain(self, rule: str) -> list[Line]:
        """Each of a rule's items, with the value read and its points."""
        known = {each.id: each for each in self.rules}
        return explain(known.get(rule) or choose_rules(rule)[0], self.evaluation)

    def __getitem__(self, rule: str) -> Result:
        return self.results[rule]

    def to_dict(self, *, explain: bool = False) -> dict[str, Any]:
        results = {id: found.to_dict() for id, found in self.results.items()}
        for rule in self.rules:
            if self.results[rule.id].status == "not_applicable":
                results[rule.id]["notes"] = [band_text(rule, self[rule.id], self.evaluation)]
        for id in results if explain else ():
            results[id]["items"] = [asdict(line) for line in self.explain(id)]
        return {
            "results": results,
            **{setting: answer.to_dict() for setting, answer in self.answers.items()},
            "next": [vars(step) for step in self.next],
            "problems": self.problems,
            **({"record": asdict(self.record)} if self.record else {}),
            "assume_absent": self.evaluation.assume_absent,
            "notice": self.notice,
        }

    def to_fhir(self) -> dict[str, Any]:
        """A Bundle of RiskAssessment resources."""
        from pulmora.bedside.risk_assessment import risk_assessments

        return risk_assessments(self)

    def __repr__(self) -> str:
        from pulmora.bedside.display import as_text

        return as_text(self)


def _in_doubt(record: Record | None) -> dict[Variable, Reading]:
    """What a record hints at is given but unclear, so it is never assumed absent."""
    hinted = [DICTIONARY[name] for name in (record.hints if record else ())]
    return {variable: Reading(whole_scale(variable), True) for variable in hinted}


def assess_record(record: Record, site: Site, setting: str) -> Assessment:
    readings = read_patient(((name, each.value) for name, each in record.values.items()), site)
    return Assessment(evaluate(_in_doubt(record) | readings), site, None, setting, record)


def assess(
    patient: Mapping[str, object] | Iterable[tuple[str, object]] = (),
    /,
    *,
    rules: str | Iterable[str] | None = None,
    setting: str | None = None,
    profile: FilePath | Site | None = None,
    model: Models = None,
    assume_absent: bool = False,
    fhir: FilePath | Mapping[str, Any] | None = None,
    at: str | datetime | None = None,
    patient_id: str | None = None,
    **values: object,
) -> Assessment:
    """Assess one patient from whatever is known, as in `assess(age=70, temperature="98.6F")`.

    `setting` is "suspected" or "confirmed"; without it, the findings given show which is meant.
    `fhir` fills in what a record knew `at` a time, or now. Values given here override it.
    """
    if setting not in (None, *SETTINGS):
        raise InputError("The setting is 'suspected' or 'confirmed'.", field="setting")
    site = load_site(profile, model)
    pairs = patient.items() if isinstance(patient, Mapping) else patient
    typed, record = [*pairs, *values.items()], None
    if fhir is not None:
        from pulmora.records.patient import load_record

        record = load_record(fhir, site, at, patient_id)
        for name, _ in typed:
            record.values.pop(site.variable(name).name, None)
            record.hints.pop(site.variable(name).name, None)
        typed += [(name, each.value) for name, each in record.values.items()]
    elif at or patient_id:
        raise InputError("--at and --patient go with a record. Name it with --fhir.")
    chosen = None if rules is None else site.rules(rules, ())
    evaluation = evaluate(
        _in_doubt(record) | read_patient(typed, site), assume_absent=assume_absent
    )
    return Assessment(evaluation, site, chosen, setting, record)
