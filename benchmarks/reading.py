"""A workbook of 100,000 rows and 26 columns."""

import tempfile
from pathlib import Path

import pandas as pd
from measure import compare, header, seconds

import pulmora

if __name__ == "__main__":
    header()
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "cohort.xlsx"
        cohort = pulmora.simulate("pe-score", 100_000, seed=12)
        cohort.write_excel(path)
        ours = seconds(lambda: pulmora.score(path, "spesi,pesi"), 3)
        theirs = seconds(lambda: pd.read_excel(path), 1)
        compare("Reading, checking and scoring it", ours, "`pandas.read_excel` alone", theirs)
        out = path.with_name("scored.xlsx")
        ours = seconds(lambda: pulmora.score_file(cohort, out, "spesi"), 1)
        scored = pulmora.score(cohort, "spesi").to_pandas()
        theirs = seconds(lambda: scored.to_excel(out, index=False), 1)
        compare("Scoring it into a workbook", ours, "`DataFrame.to_excel` alone", theirs)
