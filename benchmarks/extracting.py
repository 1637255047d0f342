"""For 100,000 index times. The peer is a `merge_asof` script that checks no unit and no value."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import plain_extract
import polars as pl
import pyarrow.parquet as pq
from measure import PULMORA, aimed, command_seconds, compare, duration, header, report, run, seconds

import pulmora

# Each item's code, unit, mean and SD. A third of the events are other tests.
ITEMS = {
    "heart_rate": ("8867-4", "/min", 90, 15),
    "systolic_bp": ("8480-6", "mm[Hg]", 125, 18),
    "respiratory_rate": ("9279-1", "/min", 22, 3),
    "spo2": ("2708-6", "%", 90, 1.5),
    "temperature": ("8310-5", "Cel", 37, 0.6),
    "creatinine": ("2160-0", "mg/dL", 2, 0.3),
    "hemoglobin": ("718-7", "g/dL", 13, 1.5),
    "lactate": ("2524-7", "mmol/L", 3, 0.4),
    **{f"other_{j}": (f"9999{j}-0", "U/L", 50, 5) for j in range(4)},
}
DAY = 86_400_000_000


def simulate(folder, events, patients=100_000, seed=41):
    """Events in no order, from 30 days before each index time to 10 days after."""
    random = np.random.default_rng(seed)
    at = 19_000 * DAY + random.integers(0, 700 * DAY, patients) // 10**6 * 10**6
    index = pl.DataFrame({"subject_id": np.arange(patients), "index_time": at.astype("M8[us]")})
    index.write_parquet(folder / "index.parquet")
    items = pl.DataFrame(list(ITEMS.values()), ["code", "unit", "mean", "sd"], orient="row")
    writer = None
    for start in range(0, events, 10**6):
        n = min(10**6, events - start)
        who, what = random.integers(0, patients, n), items[random.integers(0, len(ITEMS), n)]
        part = what.select(
            "code",
            "unit",
            subject_id=who,
            time=(at[who] + random.integers(-30 * DAY, 10 * DAY, n)).astype("M8[us]"),
            numeric_value=(pl.col("mean") + pl.col("sd") * pl.Series(random.normal(size=n))).round(
                1
            ),
        ).to_arrow()
        writer = writer or pq.ParquetWriter(folder / "events.parquet", part.schema)
        writer.write_table(part)
    writer.close()


def command(folder):
    files = folder / "events.parquet", "--index", folder / "index.parquet"
    return PULMORA, "extract", *files, "-o", folder / "ours.parquet"


def ten_million(folder):
    simulate(folder, 10**7)
    files = folder / "events.parquet", folder / "index.parquet"
    ours = seconds(lambda: pulmora.extract(*files).save(folder / "ours.parquet"))
    theirs = seconds(lambda: plain_extract.with_pandas(folder))
    a, b = (pl.read_parquet(folder / f"{n}.parquet").sort("subject_id") for n in ("ours", "theirs"))
    assert all(np.allclose(a[name], b[name], equal_nan=True) for name in plain_extract.WINDOWS)
    compare("10 million events, in process", ours, "pandas", theirs, 3)
    theirs = command_seconds(sys.executable, plain_extract.__file__, folder)
    compare("The same, as a whole command", command_seconds(*command(folder)), "pandas", theirs, 3)


def hundred_million(folder):
    simulate(folder, 10**8)
    took, peak = run(*command(folder))
    report(
        "100 million events", f"{duration(took)}, {peak:,.0f} MB", "", aimed("4 GB", peak < 4000)
    )


if __name__ == "__main__":
    header()
    for part in (ten_million, hundred_million):
        with tempfile.TemporaryDirectory() as scratch:
            part(Path(scratch))
