"""The routes that take files, which have a larger body limit than the rest. A file is read before it is kept."""

from dataclasses import asdict
from typing import Annotated

from fastapi import Depends, Query, Request, Response, UploadFile

from app.api.access import Caller, guarded_router
from app.api.answers import document
from app.api.parameters import COMPUTES, TheStore
from app.api.routes.records import Reading
from app.store import Store, Upload, User
from core.catalogue import mec_contents
from core.describe import count_record
from core.errors import NeedsOptions

router = guarded_router("uploads")

_JSON_RECORD = {"time_unit": "ms", "first": "open", "durations": [1.2, 0.4, 3.1]}
_JSON_BODY = {
    "required": True,
    "content": {"application/json": {"schema": {"type": "object"}, "example": _JSON_RECORD}},
}


def add_record(store: Store, user: User, name: str, data: bytes, **reading: str | None) -> Upload:
    """A file that does not state its unit or columns is kept uncounted, since a specification can state them."""
    try:
        details = count_record(data, name, **reading)
    except NeedsOptions as error:
        details = {"needs": error.reason}
    return store.uploads.add(user, "record", name, data, details)


async def _raw_body(request: Request) -> bytes:
    return await request.body()


@router.post("/records", status_code=201, dependencies=COMPUTES)
def upload_record(file: UploadFile, reading: Annotated[Reading, Query()], user: Caller, store: TheStore) -> Upload:
    """Store an idealised record. The same bytes give the same id."""
    return add_record(store, user, file.filename or "record", file.file.read(), **reading.model_dump())


@router.post(
    "/records/intervals",
    status_code=201,
    dependencies=[Depends(_raw_body), *COMPUTES],
    openapi_extra={"requestBody": _JSON_BODY},
)
def upload_intervals(
    data: Annotated[bytes, Depends(_raw_body)],
    user: Caller,
    store: TheStore,
    name: Annotated[str, Query(min_length=1, max_length=255)] = "intervals.json",
) -> Upload:
    """Store a record given as JSON lists of intervals."""
    return store.uploads.add(user, "record", name, data, count_record(data, name, format="json"))


@router.post("/mechanisms", status_code=201, dependencies=COMPUTES, response_model=Upload)
def upload_mechanisms(file: UploadFile, user: Caller, store: TheStore) -> Response:
    """Store a `.mec` file. The answer also has `mechanisms`: each one in the file, written out."""
    data = file.file.read()
    contents = mec_contents(data)
    upload = store.uploads.add(user, "mechanism", file.filename or "mechanisms.mec", data)
    return document(asdict(upload) | {"mechanisms": contents}, 201)
