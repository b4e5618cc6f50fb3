"""A finished job, wherever it ran, as the command line needs it."""

import json
from typing import TYPE_CHECKING, Protocol

from core.types import Json

if TYPE_CHECKING:
    from app.client import Client
    from core.analysis.steps import Files, Job


class Outcome(Protocol):
    kind: str
    result: Json

    def file(self, name: str) -> bytes: ...

    def chain(self, index: int) -> bytes: ...

    def diagnostics(self) -> Json: ...


class LocalOutcome:
    def __init__(self, job: "Job", files: "Files") -> None:
        from core.analysis.steps import RESULT

        self._job, self._files = job, files
        self.kind = job.kind
        self.result: Json = json.loads(files[RESULT])

    def file(self, name: str) -> bytes:
        return self._files[name]

    def chain(self, index: int) -> bytes:
        from core.analysis.sample import chain_archive

        return chain_archive(self._job, self._files, index)

    def diagnostics(self) -> Json:
        from core.analysis.sample import diagnostics

        return diagnostics(self._job, self._files)


class RemoteOutcome:
    """Its result says which job it came from, so that the file can be the input of another job on that server."""

    def __init__(self, client: "Client", job: Json) -> None:
        self._client, self._id = client, job["id"]
        self.kind: str = job["kind"]
        self.result = client.result(self._id)
        self.result["provenance"]["job"] = {"server": client.connection.url, "id": self._id}

    def file(self, name: str) -> bytes:
        return self._client.download(self._id, "files", name)

    def chain(self, index: int) -> bytes:
        return self._client.chain(self._id, index)

    def diagnostics(self) -> Json:
        return self._client.diagnostics(self._id)
