"""Each variable's last value, as a researcher would script it: python plain_extract.py FOLDER"""

import sys
from pathlib import Path

import pandas as pd

WINDOWS = {
    "heart_rate": ("8867-4", 24), "systolic_bp": ("8480-6", 24), "respiratory_rate": ("9279-1", 24),
    "spo2": ("2708-6", 24), "temperature": ("8310-5", 24), "creatinine": ("2160-0", 168),
    "hemoglobin": ("718-7", 168), "lactate": ("2524-7", 24),
}  # fmt: skip


def with_pandas(folder):
    events = pd.read_parquet(
        folder / "events.parquet", columns=["subject_id", "time", "code", "numeric_value"]
    )
    cohort = pd.read_parquet(folder / "index.parquet").sort_values("index_time")
    for name, (code, hours) in WINDOWS.items():
        own = events.loc[events.code == code, ["subject_id", "time", "numeric_value"]].sort_values(
            "time"
        )
        cohort[name] = pd.merge_asof(
            cohort[["subject_id", "index_time"]], own, left_on="index_time", right_on="time",
            by="subject_id", tolerance=pd.Timedelta(hours=hours),
        ).numeric_value.to_numpy()  # fmt: skip
    cohort.to_parquet(folder / "theirs.parquet")


if __name__ == "__main__":
    with_pandas(Path(sys.argv[1]))
