"""Uploads and jobs on a server, as Python calls. Answers are the REST API's JSON."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from json import JSONDecodeError
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

from app.client.connection import Connection
from app.client.errors import Refused
from app.errors import ServiceError
from app.file_names import renamed
from core.errors import InputError
from core.spec import Spec
from core.spec_files import load_spec, local_reader
from core.types import Json


class Client:
    """`url` and `token` default to `OPENSHUT_URL` and `OPENSHUT_TOKEN`, then to this user's running `openshut serve`.

    A lost connection is tried again for `patience` seconds. Jobs run on regardless, and `wait` picks one up by its id.
    """

    def __init__(self, url: str | None = None, token: str | None = None, *, patience: float = 900) -> None:
        self.connection = Connection(url, token, patience)
        self._paths: dict[str, str] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.connection.close()

    @cached_property
    def limits(self) -> Json:
        return self._json("GET", "/limits")

    def upload_record(self, data: bytes, name: str, **reading: str | list[str]) -> str:
        """Store a record and return its id. `reading` is `format`, `time_unit` or `columns`, if needed."""
        query = {key: value if isinstance(value, str) else ",".join(value) for key, value in reading.items()}
        return self._upload("/records", data, name, query)

    def upload_mechanisms(self, data: bytes, name: str) -> str:
        """Store a `.mec` file and return its id."""
        return self._upload("/mechanisms", data, name, {})

    def upload_spec(self, path: str | Path) -> Json:
        """Read a TOML specification, upload the files that it names, and return it with their ids."""
        return self.upload_files(load_spec(Path(path)), local_reader(Path(path)))

    def upload_files(self, spec: Spec, read: Callable[[str], bytes]) -> Json:
        """`spec` as JSON, with each file that it names uploaded from `read` and replaced by its id."""
        document = spec.to_json()
        if name := spec.mechanism.mec_file:
            with _at("mechanism.mec_file"):
                document["mechanism"]["mec_file"] = self.upload_mechanisms(read(name), name)
        for index, data in enumerate(document.get("data", [])):
            reading = {key: data[key] for key in ("format", "time_unit", "columns") if key in data}
            with _at(f"data[{index}].record"):
                data["record"] = self.upload_record(read(data["record"]), data["record"], **reading)
        return document

    def submit(self, kind: str, spec: Json | None, options: Json | None = None, inputs: Sequence[str] = ()) -> Json:
        """Start a job. The same job again gives the one that exists. Without `spec`, the first input's is taken."""
        body = {"kind": kind, "spec": spec, "options": options or {}, "inputs": list(inputs)}
        return self._json("POST", "/jobs", json=body)

    def validate(self, spec: Json) -> Json:
        """What `openshut check` prints, for a specification whose files are uploaded."""
        return self._with_paths(self._json("POST", "/jobs/validate", json={"spec": spec}))

    def describe_mechanism(self, section: Json) -> Json:
        """A `[mechanism]` section written out in full, as `mechanism`, with its `description`."""
        return self._json("POST", "/mechanisms/describe", json={"mechanism": section})

    def job(self, job: str) -> Json:
        return self._json("GET", _path(job))

    def jobs(self, **filters: str | None) -> Iterator[Json]:
        """Jobs, newest first, filtered by `status`, `kind`, `scope` (mine, shared, all), `search` or `input`."""
        query = {name: value for name, value in filters.items() if value is not None}
        while True:
            page = self._json("GET", "/jobs", params=query)
            yield from page["items"]
            if page["next"] is None:
                return
            query["after"] = page["next"]

    def wait(self, job: str, on_progress: Callable[[Json], None] | None = None) -> Json:
        """Wait for a job to succeed, and return it. One that fails or is cancelled raises `ServiceError`."""
        began = time.monotonic()
        while (view := self.job(job))["status"] in ("queued", "running"):
            if on_progress:
                on_progress(view)
            time.sleep(min(0.1 + (time.monotonic() - began) / 50, 2.0))
        if view["status"] != "succeeded":
            raise ServiceError(f"job {job} {view['status']}" + (f": {view['error']}" if view["error"] else ""))
        return view

    def result(self, job: str) -> Json:
        """The result, in which the files that this client uploaded have their paths again."""
        return self._with_paths(self._json("GET", _path(job, "result")))

    def diagnostics(self, job: str) -> Json:
        return self._json("GET", _path(job, "diagnostics"))

    def chain(self, job: str, index: int) -> bytes:
        """A chain's `.npz` archive, with its draws so far."""
        return self.download(job, "chains", str(index))

    def download(self, job: str, *parts: str) -> bytes:
        """What lies under a job's address: `download(id, "draws.csv")`, `download(id, "figures", "traces.svg")`."""
        return self.connection.request("GET", _path(job, *parts)).content

    def cancel(self, job: str) -> Json:
        return self._json("POST", _path(job, "cancel"))

    def retry(self, job: str) -> Json:
        return self._json("POST", _path(job, "retry"), repeatable=False)

    def extend(
        self, job: str, *, n: int | None = None, ess: float | None = None, max_seconds: float | None = None
    ) -> Json:
        """Run finished chains on: to `n` iterations in all, or for `auto` to a new `ess` or `max_seconds`."""
        body = {"n": n, "ess": ess, "max_seconds": max_seconds}
        return self._json("POST", _path(job, "extend"), json=body, repeatable=False)

    def share(self, job: str, shared: bool = True) -> Json:
        return self._json("PATCH", _path(job), json={"shared": shared})

    def delete(self, job: str) -> None:
        self.connection.request("DELETE", _path(job), repeatable=False)

    def _with_paths(self, document: Json) -> Json:
        named: Json = renamed(document, lambda name: self._paths.get(name, name))
        return named

    def _upload(self, path: str, data: bytes, name: str, query: dict[str, str]) -> str:
        """The size is checked here, since a refusal from the server would come only after the whole file was sent."""
        if len(data) > (most := self.limits["max_upload_bytes"]):
            reason = f"{name} has {len(data):,} bytes, and this server allows {most:,} (limit max_upload_bytes)"
            raise Refused(reason, 413, "max_upload_bytes")
        upload: str = self._json("POST", path, files={"file": (Path(name).name, data)}, params=query)["id"]
        self._paths[upload] = name
        return upload

    def _json(self, method: str, path: str, **arguments: Any) -> Json:
        try:
            answer: Json = self.connection.request(method, path, **arguments).json()
        except (JSONDecodeError, UnicodeDecodeError):
            raise ServiceError(f"{self.connection.url} is not an openshut server: its answer is not JSON") from None
        return answer


def _path(*parts: str) -> str:
    return "/".join(["/jobs", *(quote(part, safe="") for part in parts)])


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        raise InputError(place, str(error)) from None
