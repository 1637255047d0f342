"""A command that is stopped, or runs out of disk, leaves earlier files whole and no draft."""

import json
import signal
import subprocess
import sys
import time

import pytest

import pulmora

resource = pytest.importorskip("resource")
COMMANDS = {
    "score csv": "score cohort.csv -o out/scored.csv",
    "score xlsx": "score cohort.csv -o out/scored.xlsx",
    "score parquet": "score cohort.csv -o out/scored.parquet",
    "simulate": "simulate -o out/scored.csv",
    "check": "check cohort.csv -o out/scored.csv",
    "assess": "assess age=85 --risk-assessment out/scored.csv",
    "extract": "extract events.csv --index events.csv -o out/scored.csv",
    "check's problems": "check cohort.csv --problems out/scored.csv",
    "repeat": "repeat study.toml -o out",
    "validate": "validate cohort.csv --outcome deteriorated --rules spesi -o out",
    "develop": "develop cohort.csv --outcome deteriorated --recipe logistic --predictors age --repeats 1 --bootstraps 0 -o out",
}


@pytest.fixture
def earlier(tmp_path, write):
    """Fills the folder with earlier results, and returns a check that they alone are there."""
    pulmora.simulate_file(tmp_path / "cohort.csv")
    write("id,time,code,value\n" + "a,2024-01-01 10:00,spo2,95\n" * 40, "events.csv")
    write(
        'format = 1\ncohort = "cohort.csv"\nreading.outcome.column = "deteriorated"\nvalidation.rules = ["spesi"]',
        "study.toml",
    )
    (out := tmp_path / "out").mkdir()

    def prepare(command):
        study = "develop" if "develop" in command else "validate"
        files = dict.fromkeys(
            ("scored.csv", "scored.xlsx", "scored.parquet", "report.html"), "earlier"
        )
        files["results.json"] = f'{{"study": "{study}", "files": ["report.html", "results.json"]}}'
        for name, text in files.items():
            (out / name).write_text(text)
        return lambda drafts=False: (
            files
            == {
                path.name: path.is_file() and path.read_text()
                for path in out.iterdir()
                if not (drafts and path.name.startswith(".pulmora-"))
            }
        )

    return prepare


@pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)
def test_a_full_disk(earlier, tmp_path, run, command):
    if "develop" in command:
        run(*command.replace("-o out", "-o first").split())  # compiled kernels are cached on disk
    is_whole = earlier(command)
    done = subprocess.run(
        [sys.executable, "-B", "-m", "pulmora", *command.split()], cwd=tmp_path, capture_output=True, text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)), check=False,
    )  # fmt: skip
    assert "Traceback" not in done.stderr, done.stderr
    assert (done.returncode, "could not be written" in done.stderr) == (2, True)
    assert is_whole()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize(
    "command", ["simulate -n 50000000 -o out/scored.csv", "score big.parquet -o out/scored.xlsx"]
)
def test_stopped_while_writing(earlier, tmp_path, command, stop):
    pulmora.simulate_file(tmp_path / "big.parquet", patients=5_000)
    is_whole = earlier(command)
    with subprocess.Popen(
        [sys.executable, "-m", "pulmora", *command.split()], cwd=tmp_path, stderr=subprocess.PIPE, text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:  # fmt: skip
        while not list(tmp_path.glob("out/.pulmora-*/*")) and process.poll() is None:
            time.sleep(0.005)
        process.send_signal(stop)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 128 + stop
    assert is_whole()


# The command, which signals itself just before its nth file would take its place.
STOPPING = """
import itertools, os, signal, sys
from pulmora.cli import main
stop, nth, moves = int(sys.argv.pop(1)), int(sys.argv.pop(1)), itertools.count(1)
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(lambda event, paths: event == "os.rename" and ".pulmora-" in str(paths[0]) and next(moves) == nth and signal.raise_signal(stop))
main()
"""


def stopped(tmp_path, command, stop, nth=1):
    arguments = [sys.executable, "-c", STOPPING, str(int(stop)), str(nth), *command.split()]
    done = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == (-stop if stop == signal.SIGKILL else 128 + stop)


@pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)
def test_killed_with_all_drafted(earlier, tmp_path, command):
    is_whole = earlier(command)
    stopped(tmp_path, command, signal.SIGKILL)
    assert is_whole(drafts=True)


@pytest.mark.parametrize("command", [c for c in COMMANDS.values() if not c.endswith("-o out")])
def test_interrupted_with_all_drafted(earlier, tmp_path, command):
    is_whole = earlier(command)
    stopped(tmp_path, command, signal.SIGINT)
    assert is_whole()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_study_is_never_half_of_one_run_and_half_of_another(earlier, tmp_path, stop):
    earlier(command := COMMANDS["validate"])
    stopped(tmp_path, command, stop, nth=3)
    names = json.loads((tmp_path / "out/results.json").read_text("utf-8"))["files"]
    assert len(names) > 3
    assert all((tmp_path / "out" / name).read_bytes() != b"earlier" for name in names)
    assert not list(tmp_path.glob("out/.pulmora-*"))
