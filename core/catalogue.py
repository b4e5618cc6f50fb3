"""Mechanisms as JSON, written out in full: the built-in ones, those in a `.mec` file, and any `[mechanism]` section."""

from functools import cache

from core.channel import mec
from core.channel.from_scalcs import SAMPLES, stored_sample
from core.channel.mechanism import Mechanism
from core.channel.sources import build_mechanism
from core.errors import InputError
from core.spec import parse_mechanism, section_json
from core.spec_files import Reader
from core.types import Json


@cache
def builtin() -> list[Json]:
    """`{sample, title, mechanism, description}` for each sample."""
    return [{"sample": name} | _entry(stored_sample(name).build()) for name in SAMPLES]


def mec_contents(data: bytes) -> list[Json]:
    """`{mec_number, title, mechanism, description}` for each mechanism, or an `error` for one that cannot be used."""
    return [{"mec_number": number} | _mec_entry(data, entry) for number, entry in mec.entries(data).items()]


def describe_mechanism(section: object, read: Reader) -> Json:
    """`{title, mechanism, description}` for a `[mechanism]` section, with its changes made."""
    return _entry(build_mechanism(parse_mechanism(section), read))


def _mec_entry(data: bytes, entry: mec.Entry) -> Json:
    try:
        return _entry(mec.stored_entry(data, entry).build())
    except InputError as error:
        return {"title": entry.name, "error": error.reason}


def _entry(mechanism: Mechanism) -> Json:
    written = section_json(mechanism.written_out())
    return {"title": mechanism.title, "mechanism": written, "description": mechanism.describe()}
