"""Each command with its default options, at its paper's size and at 10 and 1,000 times that.

Python's times are with the libraries loaded. HTTP is the study page: the upload, its check, and the
job. All write the same files. The slower recipes stop at 10 times, and are run there only once.
"""

import os
import shlex
import tempfile
import time
from pathlib import Path

import httpx
from extracting import simulate as simulate_events
from measure import PULMORA, duration, header, once, report, run, server

import pulmora

SEED = 2027  # of no other benchmark or test
PAPERS = {
    "pe-score": (935, "deteriorated"),
    "lasso-mortality": (322, "died"),
    "con-perform": (559, "died"),
    "elastic-net-d-dimer": (3347, "pe"),
    "two-step-ehr": (925, "pe"),
}
# Each recipe's paper, options and largest multiple.
RECIPES = {
    "logistic": ("pe-score", {}, 1000),
    "lasso": ("lasso-mortality", {}, 1000),
    "points": ("pe-score", {"site": "site"}, 10),
    "auc-weights": ("con-perform", {"predictors": ["age", "heart_rate", "pao2"]}, 10),
    "rule-out": ("elastic-net-d-dimer", {}, 10),
    "compare": ("elastic-net-d-dimer", {}, 10),
    "two-step": ("two-step-ehr", {}, 10),
}
SLOW = ("rule-out", "compare", "two-step")
SCALES, NONE = (1, 10, 1000), "–"


def cohort(paper, scale):
    if not (path := Path(f"{paper}-{scale}.csv")).exists():
        pulmora.simulate_file(path, paper, PAPERS[paper][0] * scale, seed=SEED)
    return path


def command(line, **environment):
    seconds, megabytes = run(PULMORA, *shlex.split(line), environment=environment)
    return f"{duration(seconds)}, {megabytes:,.0f} MB"


def over_http(address, path, order):
    def finish():
        while "busy" in (state := study.get("state").json()):
            time.sleep(0.05)
        assert 'role="alert"' not in state["html"], state

    def work():
        study.put("upload/cohort", content=path.read_bytes()).raise_for_status()
        finish()
        if order:
            study.post("run", json=order).raise_for_status()
            finish()

    with httpx.Client(base_url=f"http://{address}/study", timeout=60) as study:
        seconds = once(work)
        study.delete(f"http://{address}/study")
    return duration(seconds)


def files(address):
    for scale in SCALES:
        path, n = cohort("pe-score", scale), 935 * scale
        verbs = {
            "simulate": (lambda: pulmora.simulate_file("s.csv", patients=n), f"-n {n} -o s.csv"),
            "check": (lambda: pulmora.check(path), f"{path} -o m.toml"),
            "score": (lambda: pulmora.score_file(path, "s.csv"), f"{path} -o s.csv"),
            "validate": (
                lambda: pulmora.validate(path, "deteriorated", output="v"),
                f"{path} --outcome deteriorated -o v",
            ),
        }
        for verb, (call, line) in verbs.items():
            order = verb != "check" and {"task": verb, "outcome": "deteriorated"}
            http = NONE if verb == "simulate" else over_http(address, path, order)
            report(f"`{verb}`", f"{n:,}", duration(once(call)), command(f"{verb} {line}"), http)


def recipes(address):
    for recipe, (paper, options, largest) in RECIPES.items():
        size, outcome = PAPERS[paper]
        flags = " ".join(f"--{k} {v if k == 'site' else ','.join(v)}" for k, v in options.items())
        options = options | {"outcome": outcome, "recipe": recipe}
        for scale in (scale for scale in SCALES if scale <= largest):
            path, python, http = cohort(paper, scale), NONE, NONE
            if scale == 1 or (scale == 10 and recipe not in SLOW):
                python = duration(once(lambda: pulmora.develop(path, **options, output="d")))
                http = over_http(address, path, options | {"task": "develop"})
            whole = command(f"develop {path} --outcome {outcome} --recipe {recipe} {flags} -o d")
            report(f"`develop`, {recipe}", f"{size * scale:,}", python, whole, http)


def records():
    for scale in SCALES:
        simulate_events(Path(), 92_500 * scale, 925 * scale, SEED)
        python = once(lambda: pulmora.extract("events.parquet", "index.parquet").save("x.parquet"))
        whole = command("extract events.parquet --index index.parquet -o x.parquet")
        report("`extract`, 100 events each", f"{925 * scale:,}", duration(python), whole, NONE)


def others():
    lines = ["rules", "variables", "sample-size --prevalence 0.05 --auc 0.8", "demo"]
    for line in [*lines, "repeat pe-score -o paper"]:
        report(f"`{line.partition(' -')[0]}`", NONE, NONE, command(line), NONE)


def first_runs():
    """After installing, the compiled kernels and the list of fonts are made once."""
    path = cohort("lasso-mortality", 1)
    lines = {
        "assess": "age=70",
        "validate": f"{path} --outcome died -o v",
        "develop": f"{path} --outcome died --recipe lasso -o d",
    }
    for verb, line in lines.items():
        with tempfile.TemporaryDirectory() as empty:
            first = command(f"{verb} {line}", NUMBA_CACHE_DIR=empty, MPLCONFIGDIR=empty)
        report(
            f"The first `{verb}` after installing",
            "1" if verb == "assess" else "322",
            NONE,
            first,
            NONE,
        )


def on_a_cluster():
    """Its workers share the same cores, so this shows what a cluster costs, not what it gains."""
    from distributed import LocalCluster

    pulmora.simulate_file("big.parquet", patients=935_000, seed=SEED)
    lines = {
        "`score`, Parquet": ("935,000", "score big.parquet -o s.parquet"),
        "`develop`, lasso": (
            "3,220",
            "develop lasso-mortality-10.csv --outcome died --recipe lasso -o d",
        ),
    }
    with LocalCluster(host="127.0.0.1", threads_per_worker=1, dashboard_address=None) as local:
        for work, (size, line) in lines.items():
            there = f"{line} --scheduler {local.scheduler_address}"
            command(there)
            times = (duration(run(PULMORA, *each.split())[0]) for each in (there, line))
            report(
                f"{work}, on a cluster of these same cores",
                size,
                NONE,
                "{}; {} without".format(*times),
                NONE,
            )


if __name__ == "__main__":
    header("Command", "Patients", "Python", "Whole command", "HTTP")
    with tempfile.TemporaryDirectory() as scratch, server() as (_, address):
        os.chdir(scratch)
        pulmora.repeat("lasso-mortality", output="warm")
        files(address)
        recipes(address)
        records()
        others()
        first_runs()
        on_a_cluster()
