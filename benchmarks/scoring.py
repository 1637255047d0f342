"""One patient, and CSV to CSV with sPESI and PESI. The peers are scripts that check nothing."""

import sys
import tempfile
from pathlib import Path

import peers
import polars as pl
from measure import PULMORA, aimed, command_seconds, compare, duration, header, report, run, seconds

import pulmora

PATIENT = {
    "age": 72, "sex": "male", "heart_rate": 112, "systolic_bp": 104, "spo2": 93, "syncope": "yes",
    "cancer_history": "no", "dvt_signs": "no", "temperature": "98.6F", "ct_rv_lv_ratio": 1.2,
    "d_dimer": "1.4 mg/L FEU", "creatinine": "180 umol/L",
}  # fmt: skip


def million_rows():
    """Simulated patients, with four more columns to make 30."""
    return pulmora.simulate("pe-score", 1_000_000, seed=11).with_columns(
        admitted=pl.date(2020, 1, 1) + pl.duration(days=pl.int_range(pl.len()) % 1500),
        bmi=(pl.col("age") / 7 + 20).round(1),
        stay=pl.col("heart_rate") // 20,
        ward=pl.lit("medical"),
    )


def one_patient():
    results = seconds(lambda: pulmora.assess(PATIENT), 200)
    whole = seconds(lambda: pulmora.assess(PATIENT).to_dict(), 200)
    report(
        "One patient, all rules, in process", duration(results), "", aimed("5 ms", results <= 0.005)
    )
    report("The same, with both answers and the next steps", duration(whole), "", "")
    ours = command_seconds(PULMORA, "assess", *(f"{k}={v}" for k, v in PATIENT.items()), repeats=15)
    floor = command_seconds(sys.executable, "-c", "import polars", repeats=15)
    within("The `assess` command", ours, "`import polars`", floor, 4)


def within(work, ours, floor, theirs, aim):
    peer = f"{floor}, {duration(theirs)}: we take {ours / theirs:.1f}x as long"
    report(work, duration(ours), peer, aimed(f"within {aim}x", ours <= aim * theirs))


def files(folder):
    source, target = folder / "million.csv", folder / "scored.csv"
    million_rows().write_csv(source)
    score = [PULMORA, "score", source, "-o", target, "--rules", "spesi,pesi"]
    ways = {
        "whole command": [
            command_seconds(*score),
            command_seconds(sys.executable, peers.__file__, "pandas", source, target, repeats=1),
            command_seconds(sys.executable, peers.__file__, "polars", source, target),
        ],
        "in process": [
            seconds(lambda: pulmora.score_file(source, target, "spesi,pesi")),
            seconds(lambda: peers.with_pandas(source, target), 1),
            seconds(lambda: peers.with_polars(source, target)),
        ],
    }
    for way, (ours, pandas, polars) in ways.items():
        compare(f"A million rows of 30 columns, {way}", ours, "pandas", pandas)
        within("The same", ours, "Polars", polars, 3)
    names, rows = source.read_bytes().split(b"\n", 1)
    with source.open("wb") as file:
        file.writelines([names, b"\n", *[rows] * 10])
    took, peak = run(*score)
    report("Ten million rows", f"{duration(took)}, {peak:,.0f} MB", "", aimed("1 GB", peak < 1000))


if __name__ == "__main__":
    header()
    one_patient()
    with tempfile.TemporaryDirectory() as scratch:
        files(Path(scratch))
