"""Specifications: the shipped example, and conversion between TOML and JSON."""

from pathlib import Path

from app.api.access import Caller, guarded_router
from app.api.parameters import COMPUTES, Body, TheStore
from app.api.routes.uploads import add_record
from app.file_names import renamed
from core.example import example_spec_path
from core.problem import load_spec, local_reader
from core.spec import parse_spec, read_spec
from core.types import Json

router = guarded_router("specifications")


class AsToml(Body):
    toml: str


class AsJson(Body):
    spec: Json


@router.post("/example", dependencies=COMPUTES)
def example(user: Caller, store: TheStore) -> AsJson:
    """Upload the shipped example's records for the caller, and give its specification, ready to submit."""
    path = example_spec_path()
    read = local_reader(path)
    spec = load_spec(path).to_json()
    return AsJson(spec=renamed(spec, lambda name: add_record(store, user, Path(name).name, read(name)).id))


@router.post("/specs/from-toml")
def from_toml(body: AsToml) -> AsJson:
    """Check a TOML specification and give it as JSON. The files that it names are not looked for."""
    return AsJson(spec=read_spec(body.toml.encode(errors="surrogatepass")).to_json())


@router.post("/specs/to-toml")
def to_toml(body: AsJson) -> AsToml:
    return AsToml(toml=parse_spec(body.spec).to_toml())
