"""Each paper's study file runs its whole analysis, here with few resamples."""

import json
import re
from importlib.util import find_spec
from pathlib import Path

import polars as pl
import pytest

import pulmora
from pulmora.workflows.repeat import PAPERS

PAGE = (Path(__file__).parents[1] / "docs/papers.md").read_text("utf-8")


def quickly(paper, tmp_path):
    text = PAPERS[paper].read_text("utf-8").replace("impute = 15", "impute = 2")
    text = re.sub(r"(?m)^recipe = .*", r"\g<0>\nfolds = 2\nrepeats = 1\nbootstraps = 10", text)
    (tmp_path / "study.toml").write_text(
        text.replace("keep = 24", "keep = 24, folds = 2, trials = 2"), "utf-8"
    )
    return tmp_path / "study.toml"


@pytest.mark.parametrize("paper", sorted(PAPERS))
def test_all_that_the_manual_names_is_made(paper, tmp_path):
    if paper in ("two-step-ehr", "elastic-net-d-dimer") and not find_spec("catboost"):
        pytest.skip("it needs the ml extra")
    steps = pulmora.repeat(quickly(paper, tmp_path), output=tmp_path / "out")
    section = next(part for part in PAGE.split("\n## ") if f"(`{paper}`)" in part.splitlines()[0])
    rows = [
        [cell.strip() for cell in line.split("|")]
        for line in section.splitlines()
        if line.startswith("|")
    ]
    checked = set()
    for *_, names, made, _ in rows[2:]:
        for step in steps.keys() & set(re.findall("`(.+?)`", names)):
            captions = [getattr(block, "caption", "") for block in steps[step].document.blocks]
            for caption in re.findall('"(.+?)"', made):
                assert any(caption in each for each in captions), (step, caption)
            for figure in re.findall(r"`([\w-]+\.svg)`", made):
                assert (tmp_path / "out" / step / "figures" / figure).exists(), (step, figure)
            checked.add(step)
    assert checked == steps.keys()
    overview = (tmp_path / "out/index.html").read_text("utf-8")
    assert all(f'href="{step}/report.html"' in overview for step in steps)


def test_the_whole_study_has_the_paper_s_cohorts():
    cohort = pulmora.simulate("con-perform", whole_study=True)
    assert dict(cohort["cohort"].value_counts().rows()) == {
        "training": 373,
        "validation": 186,
        "prospective": 128,
    }
    days = cohort.select(
        (pl.col("death_date") - pl.col("admission_date")).dt.total_days()
    ).to_series()
    assert (days.is_not_null() == (cohort["died"] == 1)).all()
    assert 1 <= days.min() <= days.max() <= 30
    assert pulmora.simulate("pe-score", whole_study=True).filter(died=1, deteriorated=0).is_empty()


STEPS = """format = 1
cohort = "cohort.csv"
reading.outcome = { column = "deteriorated" }
[steps.first]
reading.filter = [{ column = "site", keep = ["A", "B"] }]
development = { recipe = "logistic", predictors = ["age"], rules = ["spesi"], repeats = 1, bootstraps = 0 }
[steps.elsewhere]
uses = ["first"]
reading.filter = [{ column = "site", keep = ["C"] }]
validation = { rules = ["spesi"] }
[steps.everywhere]
uses = ["first"]
validation = { rules = ["spesi"] }
"""


def test_a_step_uses_an_earlier_one_s_model(tmp_path, write, run):
    (cohort := pulmora.simulate()).write_csv(tmp_path / "cohort.csv")
    write(STEPS, "steps.toml")
    run("repeat", "steps.toml", "-o", "out")
    apart, mixed = (
        json.loads((tmp_path / f"out/{s}/results.json").read_text())
        for s in ("elsewhere", "everywhere")
    )
    assert apart["predictors"]["model"]["n"] == (cohort["site"] == "C").sum()
    assert (apart["cohort"]["cautions"], "apparent" in mixed["cohort"]["cautions"][0]) == ([], True)
    again = pulmora.repeat(tmp_path / "out/elsewhere/study.toml")
    assert again["predictors"]["model"]["auc"].value == apart["predictors"]["model"]["auc"]["value"]


def test_a_model_names_no_patient_whom_a_filter_kept(write):
    cohort = pulmora.simulate()
    ids = cohort["id"].head(300).to_list()
    mapping = write(f'format = 1\n[[filter]]\ncolumn = "id"\nkeep = {json.dumps(ids)}', "m.toml")
    options = {"recipe": "logistic", "predictors": "age", "repeats": 1, "bootstraps": 0}
    study = pulmora.develop(cohort, "deteriorated", mapping=mapping, **options)
    assert (study["cohort"]["n"], ids[0] in study.model.text()) == (300, False)


def test_a_failed_step_leaves_the_earlier_run_whole(tmp_path, write):
    cohort, study, out = pulmora.simulate(), write(STEPS, "steps.toml"), tmp_path / "out"
    steps = pulmora.repeat(study, cohort=cohort, output=out)
    assert "flatter" in steps["everywhere"]["cohort"]["cautions"][0]  # of a data frame too
    before = {path: path.read_bytes() for path in out.rglob("*.*")}
    with pytest.raises(pulmora.InputError, match="step 'elsewhere'"):
        pulmora.repeat(study, cohort=cohort.filter(site="A"), output=out)
    assert {path: path.read_bytes() for path in out.rglob("*.*")} == before


def test_a_paper_s_analysis_on_one_s_own_file(tmp_path, write):
    own = pulmora.simulate("lasso-mortality", 400, seed=5).rename(
        {"died": "Tod", "syncope": "Synkope"}
    )
    mapping = write(
        'format = 1\ncolumns = { syncope = "Synkope" }\noutcome = { column = "Tod" }', "m.toml"
    )
    study = pulmora.repeat(quickly("lasso-mortality", tmp_path), cohort=own, mapping=mapping)[
        "development"
    ]
    assert (study["cohort"]["n"], study["cohort"]["events"]) == (400, own["Tod"].sum())
    assert "syncope" in study["candidates"]["used"]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('uses = ["first"]', 'uses = ["everywhere"]', "not an earlier step"),
        ('uses = ["first"]', 'uses = ["first", "first"]', "two models of one name"),
        ("steps.first", 'steps."../first"', "pattern"),
        ('validation = { rules = ["spesi"] }', "", "exactly one of"),
        ('["age"]', '["height"]', "In the step 'first'"),
    ],
)
def test_bad_steps(tmp_path, write, old, new, said):
    pulmora.simulate_file(tmp_path / "cohort.csv")
    with pytest.raises(pulmora.InputError, match=said):
        pulmora.repeat(write(STEPS.replace(old, new), "steps.toml"))


def test_another_s_file_is_never_replaced(tmp_path, write):
    write("mine", "simulated.csv")
    with pytest.raises(pulmora.InputError, match="would be lost"):
        pulmora.repeat("lasso-mortality", output=tmp_path)
