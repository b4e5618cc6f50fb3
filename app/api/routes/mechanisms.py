"""Built-in and uploaded mechanisms."""

from dataclasses import asdict

from fastapi import Response

from app.api.access import Caller, guarded_router
from app.api.answers import document
from app.api.parameters import COMPUTES, After, Body, Limit, TheStore
from app.store import Page, Upload
from core import catalogue
from core.types import Json

router = guarded_router("mechanisms")


class MechanismBody(Body):
    """`mechanism` is the `[mechanism]` section of a specification."""

    mechanism: Json


@router.get("/mechanisms", dependencies=COMPUTES, response_model=Page[Upload])
def list_mechanisms(user: Caller, store: TheStore, limit: Limit = 50, after: After = None) -> Response:
    """Own and shared `.mec` files. The answer also has `builtin`: each sample mechanism, written out."""
    return document({"builtin": catalogue.builtin(), **asdict(store.uploads.page(user, "mechanism", limit, after))})


@router.post("/mechanisms/describe", dependencies=COMPUTES, response_model=Json)
def describe_mechanism(body: MechanismBody, user: Caller, store: TheStore) -> Response:
    """A mechanism's states and rates as `description`, and its section written out in full as `mechanism`."""
    return document(catalogue.describe_mechanism(body.mechanism, store.uploads.reader(user)))


@router.get("/mechanisms/{id}", dependencies=COMPUTES, response_model=Upload)
def read_mechanisms(id: str, user: Caller, store: TheStore) -> Response:
    """The upload, and `mechanisms`: each one in the file, written out."""
    upload = store.uploads.get(user, id, "mechanism")
    return document(asdict(upload) | {"mechanisms": catalogue.mec_contents(store.uploads.read(user, id))})
