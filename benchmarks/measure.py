"""Timing and reporting, shared by the benchmarks."""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import warnings
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

PULMORA = str(Path(sys.executable).with_name("pulmora"))
warnings.filterwarnings("ignore", module="pulmora")


def once(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def seconds(work, repeats=5):
    """The median time of a function, after one run that is not counted."""
    work()
    return statistics.median(once(work) for _ in range(repeats))


def run(*command, environment=None):
    """A whole process's seconds, and its peak memory with its children's in MB."""
    start, peak, ended = time.perf_counter(), [0], threading.Event()
    process = psutil.Popen(
        [str(part) for part in command], env=os.environ | (environment or {}),
        stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
    )  # fmt: skip

    def watch():
        while not ended.wait(0.05):
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak.append(sum(each.memory_info().rss for each in family))

    threading.Thread(target=watch).start()
    status = os.waitpid(process.pid, 0)[1]
    ended.set()
    assert status == 0, command
    return time.perf_counter() - start, max(peak) / 1e6


def command_seconds(*command, repeats=5):
    command = [str(part) for part in command]
    return seconds(lambda: subprocess.run(command, capture_output=True, check=True), repeats)


def r_seconds(data, setup, work, repeats=1):
    """The median time of some R code on the data frame `d`, without reading it or `setup`."""
    with tempfile.TemporaryDirectory() as scratch:
        data.to_csv(path := Path(scratch) / "d.csv", index=False)
        timed = (
            f"replicate({repeats}, "
            f"{{ t <- Sys.time(); {work}; as.numeric(Sys.time() - t, units = 'secs') }})"
        )
        script = f"d <- read.csv('{path}'); suppressMessages({{{setup}}}); cat(median({timed}))"
        return float(subprocess.check_output(["Rscript", "-e", script], text=True).split()[-1])


@contextmanager
def server():
    with subprocess.Popen(
        [PULMORA, "serve", "--port", "0"], stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process, re.search(r"http://(\S+)", process.stderr.readline())[1]
        finally:
            process.terminate()


def duration(seconds):
    amount, unit = (seconds, "s") if seconds >= 0.1 else (1000 * seconds, "ms")
    return f"{amount:,.0f} {unit}" if amount >= 10 else f"{amount:#.2g} {unit}"


def report(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def header(*titles):
    titles = titles or ("Work", "Pulmora", "Peer", "Aim")
    report(*titles)
    print("|---" * len(titles) + "|")


def aimed(aim, is_met):
    return aim if is_met else f"**{aim}: missed**"


def compare(work, ours, peer, theirs, aim=2):
    ratio = theirs / ours
    times = f"{ratio:,.0f}x" if ratio >= 10 else f"{ratio:.1f}x"
    goal = aimed(f"{aim}x", ratio >= aim) if aim else ""
    report(work, duration(ours), f"{peer}, {duration(theirs)}: we are {times} faster", goal)
