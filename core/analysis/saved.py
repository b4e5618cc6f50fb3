"""Results on disk, as the command line writes them, and as jobs to build on."""

from pathlib import Path

from core.analysis.documents import from_json, provenance
from core.analysis.draws import piece_name, stems
from core.analysis.steps import RESULT, Files, Job
from core.errors import InputError
from core.problem import local_reader
from core.spec import parse_spec
from core.types import Json

_KINDS = {"hjcfit_samples": "sample", "hjcfit_result": "fit"}


def archive_path(prefix: str | Path, index: int) -> Path:
    return Path(f"{prefix}_chain{index}.npz")


def load_job(path: str | Path) -> tuple[Job, Files]:
    """The finished fit or `sample` job whose result is at `path`, with the very records that it was run on."""
    path = Path(path)
    files = {RESULT: _read(path)}
    try:
        result = from_json(files[RESULT])
        kind = next(kind for key, kind in _KINDS.items() if key in result)
        spec, source = dict(result["spec"]), dict(result["provenance"])
    except (KeyError, StopIteration, TypeError, ValueError):
        raise InputError(str(path), "this is not the result of `openshut fit` or `openshut sample`.") from None
    job = Job(kind, parse_spec(spec), local_reader(path.parent / source.get("spec_file", path.name)))
    _check_unchanged(job, source, path)
    if kind == "sample":
        prefix = str(path).removesuffix(".json")
        files |= {piece_name(stem, 0): _read(archive_path(prefix, index)) for index, stem in enumerate(stems(job))}
    return job, files


def _check_unchanged(job: Job, source: Json, path: Path) -> None:
    now = provenance(job)
    pairs = zip([source.get("mec_file"), *source.get("records", [])], [now["mec_file"], *now["records"]], strict=False)
    for then, file in pairs:
        if then and then["sha256"] != file["sha256"]:
            raise InputError(str(path), f"{file['record']} has changed since this result was made. Run the job again.")


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(str(path), f"it cannot be read: {error.strerror}.") from None
