"""Reading a specification, and the files that it names."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from core.errors import InputError
from core.limits import MAX_SPEC_BYTES
from core.spec import Spec, read_spec

HJCFIT_RECORDS = ("CH82", "CO", "CCO")

Reader = Callable[[str], bytes]
"""Gives the bytes of a named file: by path on disk, and by the id of an upload on a server."""


@dataclass(frozen=True)
class LocalReader:
    """Finds a file in the first of `folders` that has it."""

    folders: tuple[Path, ...]

    def __call__(self, name: str) -> bytes:
        return self.path(name).read_bytes()

    def path(self, name: str) -> Path:
        candidates = dict.fromkeys(folder / name for folder in self.folders)
        for path in candidates:
            if path.is_file():
                return path
        if name in HJCFIT_RECORDS:
            raise InputError(
                "", f"{name!r} is a sample record inside hjcfit, not here. Give the path of a record file."
            )
        advice = " Write paths with forward slashes." if "\\" in name else ""
        raise InputError("", f"there is no file {' or '.join(map(str, candidates))}.{advice}")


def local_reader(spec_path: Path) -> LocalReader:
    """Paths are relative to the specification's folder or, failing that, to the working folder."""
    return LocalReader((Path(spec_path).absolute().parent, Path.cwd()))


def load_spec(path: Path) -> Spec:
    with Path(path).open("rb") as file:
        return read_spec(file.read(MAX_SPEC_BYTES + 1), str(path))


def read_named(read: Reader, name: str, place: str) -> bytes:
    """A failure to read is put down to the key at `place`."""
    try:
        return read(name)
    except InputError as error:
        raise InputError(place, error.reason) from None
    except OSError as error:
        raise InputError(place, f"cannot read {name!r}: {error.strerror or error}") from None
