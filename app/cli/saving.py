"""Writing a result without losing it: paths are checked before the work, and a late failure is survived."""

import json
import os
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from app.cli.outcomes import Outcome
from core.errors import InputError


def result_path(kind: str, output: Path) -> Path:
    """`output` is a prefix for `sample`, and the file itself for every other kind."""
    return Path(f"{output}.json") if kind == "sample" else output


def check_writable(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse a path that cannot be written, or that is one of the job's `inputs`."""
    existed = os.path.lexists(path)
    if path.is_file() and any(each.is_file() and path.samefile(each) for each in inputs):
        raise InputError(str(path), "is an input of this job. Write the result to another file.")
    try:
        path.open("ab").close()
    except OSError as error:
        raise InputError(str(path), f"cannot be written: {error.strerror}") from None
    if not existed:
        path.unlink()


def check_folder(folder: Path) -> None:
    """Make `folder` if need be, and refuse it unless files can be written in it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(str(folder), f"cannot be used as a folder: {error.strerror}") from None


def result_files(outcome: Outcome, output: Path) -> dict[Path, bytes]:
    """The result as JSON and, for `sample`, each chain's archive."""
    files = {result_path(outcome.kind, output): json.dumps(outcome.result, indent=2).encode() + b"\n"}
    if outcome.kind == "sample":
        from core.analysis.saved import archive_path

        files |= {archive_path(output, index): outcome.chain(index) for index in range(len(outcome.result["chains"]))}
    return files


def earlier_chains(prefix: Path) -> set[Path]:
    """The archives of the result that is at `prefix` now. Left behind, they would pass for a new run's."""
    from core.analysis.saved import archive_path

    try:
        count = len(json.loads(result_path("sample", prefix).read_bytes())["chains"])
    except (OSError, KeyError, TypeError, ValueError):
        return set()
    return {archive_path(prefix, index) for index in range(count)}


def write(files: Mapping[Path, bytes], superseded: Iterable[Path] = ()) -> None:
    """If any file cannot be written, all of them go to a new temporary folder, which the error names."""
    for path, data in files.items():
        try:
            path.write_bytes(data)
        except OSError as error:
            reason = f"cannot be written: {error.strerror}. The result is saved in {_rescue(files)}"
            raise InputError(str(path), reason) from None
    for path in superseded:
        path.unlink(missing_ok=True)


def _rescue(files: Mapping[Path, bytes]) -> Path:
    folder = Path(tempfile.mkdtemp(prefix="openshut-"))
    for path, data in files.items():
        (folder / path.name[-100:]).write_bytes(data)
    return folder
