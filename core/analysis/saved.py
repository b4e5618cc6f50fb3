"""Results on disk, as the command line writes them, and as jobs to build on."""

from pathlib import Path

from core.analysis.documents import from_json
from core.analysis.draws import chain_archive, piece_name, stems
from core.analysis.steps import RESULT, Files, Job
from core.errors import InputError
from core.problem import local_reader
from core.spec import parse_spec

_KINDS = {"hjcfit_samples": "sample", "hjcfit_result": "fit"}


def archive_path(prefix: str | Path, index: int) -> Path:
    return Path(f"{prefix}_chain{index}.npz")


def save_sample(job: Job, files: Files, prefix: str | Path) -> list[Path]:
    """Write `PREFIX.json` and each `PREFIX_chain<i>.npz`."""
    paths = [Path(f"{prefix}.json")]
    paths[0].write_bytes(files[RESULT])
    for index in range(job.spec.mcmc.n_chains):
        paths.append(archive_path(prefix, index))
        paths[-1].write_bytes(chain_archive(job, files, index))
    return paths


def load_job(path: str | Path) -> tuple[Job, Files]:
    """The finished fit or `sample` job whose result is at `path`. Its records are looked for beside it, then here."""
    path = Path(path)
    files = {RESULT: _read(path)}
    try:
        result = from_json(files[RESULT])
        kind, spec = next(kind for key, kind in _KINDS.items() if key in result), dict(result["spec"])
    except (KeyError, StopIteration, TypeError, ValueError):
        raise InputError(str(path), "this is not the result of `openshut fit` or `openshut sample`.") from None
    job = Job(kind, parse_spec(spec), local_reader(path))
    if kind == "sample":
        prefix = str(path).removesuffix(".json")
        files |= {piece_name(stem, 0): _read(archive_path(prefix, index)) for index, stem in enumerate(stems(job))}
    return job, files


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(str(path), f"it cannot be read: {error.strerror}.") from None
