"""Runs every benchmark, and writes docs/speed.md: python benchmarks [SECTION ...]

Needs the extra `benchmarks`, and R with pROC, glmnet, lme4 and rms. All patients are simulated.
"""

import os
import platform
import re
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
PAGE = HERE.parent / "docs/speed.md"
SECTIONS = (
    "commands",
    "scoring",
    "reading",
    "validating",
    "developing",
    "serving",
    "extracting",
    "limits",
)
OPENING = f"""<!-- Written by `python benchmarks`. Edit the scripts. -->

# Speed

Measured on {os.cpu_count()} cores ({platform.machine()}, Python {platform.python_version()}).
All patients are simulated. Each peer does the same work on the same data, on every core. Short
times are medians after a first run, and long ones are single runs; ratios move by about a fifth
between runs. A whole command includes starting Python, and reading and writing its files.
Memory is the peak of a command with its workers. A missed aim is in bold.
[Contributing](contributing.md) says how to run these.
"""


def measured(name):
    """Each in a process of its own. Its docstring introduces the table that it prints."""
    script = HERE / f"{name}.py"
    about = re.match(r'"""(.*?)"""', script.read_text("utf-8"), re.DOTALL)[1].strip()
    with subprocess.Popen([sys.executable, script], stdout=subprocess.PIPE, text=True) as process:
        lines = [print(line, end="", flush=True) or line for line in process.stdout]
    if process.returncode:
        sys.exit(f"{script.name} failed, so its section is unchanged.")
    return f"{name.capitalize()}\n\n{about}\n\n{''.join(lines)}"


if __name__ == "__main__":
    parts = {part.split()[0].lower(): part for part in PAGE.read_text("utf-8").split("\n## ")}
    for name in sys.argv[1:] or SECTIONS:
        parts[name] = measured(name)
        PAGE.write_text("\n## ".join([OPENING, *filter(None, map(parts.get, SECTIONS))]), "utf-8")
