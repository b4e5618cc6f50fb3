"""Uploaded records."""

from dataclasses import asdict
from typing import Annotated, Any, Literal

from fastapi import Query, Response
from pydantic import BaseModel, Field

from app.api.access import Caller, guarded_router
from app.api.answers import BINARY, document, download, gives
from app.api.parameters import COMPUTES, After, Limit, TheStore
from app.store import Page, Upload
from core.describe import describe_record

router = guarded_router("records")

Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]
_TIME = r"[0-9]*\.?[0-9]+([eE][-+]?[0-9]{1,2})?"


class Reading(BaseModel, extra="forbid"):
    """How to read a file that does not say. `columns` is a list with commas."""

    format: str | None = None
    time_unit: str | None = None
    columns: str | None = None


class Grouping(Reading):
    """The keys of a specification's `[[data]]`. `exclude` is FROM:TO, and may be repeated."""

    tres: Seconds | None = None
    tcrit: Seconds | Literal["auto"] | None = None
    max_open: Seconds | None = None
    exclude: list[Annotated[str, Field(pattern=f"^{_TIME}:{_TIME}$")]] = []

    def keywords(self) -> dict[str, Any]:
        return self.model_dump() | {"exclude": [tuple(map(float, span.split(":"))) for span in self.exclude]}


@router.get("/records")
def list_records(user: Caller, store: TheStore, limit: Limit = 50, after: After = None) -> Page[Upload]:
    """Own and shared records, newest first."""
    return store.uploads.page(user, "record", limit, after)


@router.get("/records/{id}", dependencies=COMPUTES, response_model=Upload)
def summarise_record(id: str, grouping: Annotated[Grouping, Query()], user: Caller, store: TheStore) -> Response:
    """The upload, and what `openshut record --json` gives: counts, histograms, stability and critical times."""
    upload = store.uploads.get(user, id, "record")
    return document(asdict(upload) | describe_record(store.uploads.read(user, id), upload.name, **grouping.keywords()))


@router.get("/records/{id}/file", dependencies=COMPUTES, **gives(BINARY))
def download_record(id: str, user: Caller, store: TheStore) -> Response:
    name = store.uploads.get(user, id, "record").name
    return download(store.uploads.read(user, id), name)
