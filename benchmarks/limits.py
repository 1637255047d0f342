"""Each stated limit, from both sides. At it, a command has 12 GB and 10 minutes. Past it, the
refusal has 2 GB and 20 seconds, except that a study's size shows only as its rows are read."""

import json
import os
import resource
import subprocess
import tempfile
import time
import zipfile
from pathlib import Path

import httpx
import numpy as np
import polars as pl
import psutil
import pyreadstat
from measure import PULMORA, duration, header, once, report, run, server

import pulmora

ROOM, LITTLE = (12, 600), (2, 20)  # gigabytes and seconds
MB = 10**6
PATIENT = '{"resourceType": "Patient", "id": "p", "birthDate": "1950-01-01"}'
PULSE = json.dumps(
    {
        "resourceType": "Observation",
        "subject": {"reference": "Patient/p"},
        "code": {"coding": [{"code": "8867-4"}]},
        "effectiveDateTime": "2024-01-01T10:00:00Z",
        "valueQuantity": {"value": 90, "unit": "/min"},
    }
)


def write(name, text):
    Path(name).write_text(text)
    return name


def padded(text, size):
    return text + " " * (size - len(text))


def score(name):
    return f"score {name} --rules spesi -o out.csv"


def numbers(rows, columns):
    values = np.random.default_rng(1).integers(18, 99, (columns, rows), dtype=np.int8)
    return pl.DataFrame(
        dict(zip(["age", *(f"x{j}" for j in range(1, columns))], values, strict=True))
    )


def columns(n):
    numbers(1000, n).write_csv("wide.csv")
    return score("wide.csv")


def line(n):
    half = "x" * 100_000 + ","
    cells = (half * (n // len(half)) + "x" * n)[: n - 4]
    names = ",".join(f"x{j}" for j in range(cells.count(",") + 1))
    return score(write("line.csv", f"age,{names}\n85,{cells}\n"[:-2] + "\n"))


def workbook(rows, width, cell, size=0):
    """Written as XML, since a library would take many minutes."""
    numbers(1, width).write_excel("small.xlsx")
    last = chr(64 + (width - 1) // 26) + chr(65 + (width - 1) % 26)
    names = "".join(
        f'<c t="inlineStr"><is><t>{name}</t></is></c>' for name in numbers(1, width).columns
    )
    row = f"<row>{cell * width}</row>".encode()
    with (
        zipfile.ZipFile("small.xlsx") as small,
        zipfile.ZipFile("book.xlsx", "w", 8, compresslevel=1) as book,
    ):
        for name in set(small.namelist()) - {sheet := "xl/worksheets/sheet1.xml"}:
            book.writestr(name, small.read(name))
        with book.open(sheet, "w") as xml:
            xml.write(
                (
                    f'<worksheet><dimension ref="A1:{last}{rows}"/><sheetData><row>{names}</row>'
                ).encode()
            )
            xml.writelines([row] * (rows - 1))
            xml.writelines([b" " * MB] * ((size - len(row) * rows) // MB))
            xml.write(b"</sheetData></worksheet>")
    return score("book.xlsx")


def stata(cells):
    frame = numbers(-(-cells // 100), 100).cast(pl.Int32)
    pyreadstat.write_dta(frame, "cohort.dta")
    return score("cohort.dta")


def mapping(size):
    codes = "".join(f'{n} = "yes"\n' for n in range(size // 16))
    return f"{score(write('a.csv', 'age,syncope' + chr(10) + '85,1'))} --mapping " + write(
        "m.toml", padded(f"format = 1\n[codes.syncope]\n{codes}", size)
    )


def model(size):
    study = pulmora.develop(
        pulmora.simulate(), "deteriorated", recipe="logistic", predictors="age", bootstraps=0
    )
    leaves = {
        "input": [0, -1, -1],
        "number": [60.5, 0.0001, -0.0001],
        "left": [1, 0, 0],
        "right": [2, 0, 0],
    }
    content, tree = json.loads(study.model.text()), len(json.dumps(leaves)) + 2
    content["equation"] = {
        "type": "trees",
        "inputs": [{"predictor": "age"}],
        "trees": [leaves] * (size // tree - 100),
    }
    return "assess age=70 --rules model --model " + write(
        "model.json", padded(json.dumps(content), size)
    )


def study(values):
    pulmora.simulate_file(
        "study.parquet", patients=-(-values // 22)
    )  # of which 22 columns are read
    return "validate study.parquet --outcome deteriorated -o v"


def groups(n):
    pulmora.simulate(patients=20_000).with_columns(ward=pl.int_range(pl.len()) % n).write_csv(
        "g.csv"
    )
    return "validate g.csv --outcome deteriorated --rules spesi --by ward -o v"


def predictors(n):
    numbers(5000, n).with_columns(y=pl.int_range(pl.len()) % 5 == 0).write_csv("p.csv")
    return "develop p.csv --outcome y --recipe logistic -o d"


def excel(rows):
    numbers(rows, 1).write_parquet("rows.parquet")
    return "score rows.parquet --rules spesi -o out.xlsx"


def simulated(n):
    return f"simulate lasso-mortality -n {n} -o out.parquet"


def bundle_text(size):
    entries = [
        f'{{"resource": {each}}}' for each in [PATIENT, *[PULSE] * (size // (len(PULSE) + 15) - 5)]
    ]
    return padded('{"resourceType": "Bundle", "entry": [' + ",".join(entries) + "]}", size)


def extract(name, size):
    index = write("index.csv", "patient_id,index_time\np,2024-01-01T12:00Z")
    return f"extract {write(name, bundle_text(size))} --index {index} -o out.csv"


# What is limited, the most that is taken, the least that is refused, and the command for a size.
LIMITS = [
    ("5,000 columns", 5000, 5001, columns),
    ("A line of a million characters", MB - 2, MB + 2, line),
    (
        "60 million cells in a sheet",
        600_000,
        600_001,
        lambda n: workbook(n, 100, "<c><v>55</v></c>"),
    ),
    (
        "A workbook of 1 GB, unpacked",
        999 * MB,
        1002 * MB,
        lambda n: workbook(1000, 30, "<c><v>55</v></c>", n),
    ),
    ("100 million cells from Stata, SPSS or SAS", 100 * MB, 100 * MB + 1, stata),
    ("A mapping, profile or study file of 5 MB", 5 * MB, 5 * MB + 1, mapping),
    ("A model of 100 MB", 100 * MB, 100 * MB + 1, model),
    ("100 million values in a study", 99 * MB, 101 * MB, study),
    ("100 groups", 100, 101, groups),
    ("500 predictors", 500, 501, predictors),
    ("Excel's 1,048,575 rows", 1_048_575, 1_048_576, excel),
    ("100 million simulated patients", 100 * MB, 100 * MB + 1, simulated),
    ("A FHIR Bundle of 200 MB", 200 * MB, 200 * MB + 1, lambda n: extract("b.json", n)),
    ("An NDJSON line of 20 MB", 20 * MB - 1, 20 * MB, lambda n: extract("b.ndjson", n)),
]


def capped(caps, line):
    gigabytes, seconds = caps
    return [
        "prlimit",
        f"--data={gigabytes * 10**9}",
        "timeout",
        str(seconds),
        PULMORA,
        *line.split(),
    ]


def refused(command):
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr[:6]) == (2, "Error:"), done
    return duration(time.perf_counter() - start)


def over_http():
    call = (
        '{"hook": "patient-view", "hookInstance": "1", "context": {"patientId": "p"}, "prefetch": '
    )
    call += '{"patient": null, "observations": null, "conditions": '
    limits = {
        "A JSON body of 5 MB": (
            "POST /api/v1/assess",
            5 * MB,
            lambda n: padded('{"patient": {}}', n),
        ),
        "A batch of 1,000": (
            "POST /api/v1/assess/batch",
            1000,
            lambda n: json.dumps({"patients": [{}] * n}),
        ),
        "A hook of 20 MB": (
            "POST /cds-services/pe-severity",
            20 * MB,
            lambda n: call + bundle_text(n - len(call) - 2) + "}}",
        ),
        "An upload of 200 MB": (
            "PUT /study/upload/cohort",
            200 * MB,
            lambda n: ("age\n" + "55\n" * (n // 3))[:n],
        ),
    }
    with (
        server() as (process, address),
        httpx.Client(base_url=f"http://{address}", timeout=20) as client,
    ):
        resource.prlimit(process.pid, resource.RLIMIT_DATA, (2 * 10**9,) * 2)
        for limit, (route, most, body) in limits.items():
            replies, times = [], []
            for content in (body(most), body(most + 1)):
                times.append(
                    once(lambda: replies.append(client.request(*route.split(), content=content)))
                )
            assert (replies[0].is_success, replies[1].status_code in (413, 422)) == (True, True), (
                replies
            )
            memory = psutil.Process(process.pid).memory_info().rss / MB
            report(limit, f"{duration(times[0])}, {memory:,.0f} MB after it", duration(times[1]))


if __name__ == "__main__":
    header("Limit", "At it", "Refused in")
    for limit, most, beyond, command in LIMITS:
        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)
            took, peak = run(*capped(ROOM, command(most)))
            refusal = refused(capped(ROOM if command is study else LITTLE, command(beyond)))
        report(limit, f"{duration(took)}, {peak:,.0f} MB", refusal)
    os.chdir(Path(__file__).parent)
    over_http()
