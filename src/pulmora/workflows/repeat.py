"""Repeating a study from its file."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from pulmora.errors import InputError
from pulmora.files import FilePath
from pulmora.studies.study_file import StudyFile, checksum
from pulmora.workflows.develop import develop
from pulmora.workflows.study import Study
from pulmora.workflows.validate import validate


def repeat(
    study: FilePath,
    *,
    cohort: Any = None,
    output: FilePath | None = None,
    progress: Callable[[float], object] = lambda share: None,
) -> Study:
    """Run a saved study again: on its own cohort, which must be unchanged, or on another."""
    saved, folder = StudyFile.load(study), Path(study).parent
    if cohort is None:
        cohort = folder / (saved.cohort or "")
        if not saved.cohort or not cohort.exists():
            raise InputError(
                f"{study} names no cohort file that is still there. Name it with --cohort."
            )
        if saved.cohort_sha256 not in (None, checksum(cohort)):
            raise InputError(
                f"{saved.cohort} has changed since the study was run. To run the same study on it "
                "as it is now, name it with --cohort."
            )
    if saved.reading.dictionary:
        saved.reading.dictionary = str(folder / saved.reading.dictionary)
    design = saved.validation or saved.development
    if design is None:
        raise InputError(f"{study} names no study. Use a study.toml that Pulmora wrote.")
    verbs: dict[bool, Callable[..., Study]] = {True: validate, False: develop}
    return verbs[design is saved.validation](
        cohort, **design.model_dump(), mapping=saved.reading, output=output,
        profile=folder / saved.profile if saved.profile else None,
        model=[folder / name for name in saved.models], progress=progress,
    )  # fmt: skip
