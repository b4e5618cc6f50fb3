"""TOML as bytes, with errors that name the line and the usual slips of typing."""

import io
import re
import tomllib

import tomli_w

from core.errors import InputError
from core.limits import MAX_KEY_DEPTH, MAX_SPEC_BYTES
from core.types import Json

_KEY = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
# tomllib takes time and memory quadratic in the depth of a dotted key.
_DEEP_KEY = re.compile(rf"(?:^|[{{,])[ \t\[]*+(?:{_KEY}[ \t]*+\.[ \t]*+){{{MAX_KEY_DEPTH}}}", re.MULTILINE)
_SLIPS = (
    (r"[“”„‘’]", 'Use straight quotes (").'),
    (r"[\u00a0\u202f\u200b\ufeff]", "The line holds a non-breaking or invisible space: type it again."),
    (r"=\s*[-+]?\d+,\d", "Write numbers with a decimal point and no thousands separator, as in 1500.25."),
    (r"=\s*[-+]?(\.\d|\d+\.(\D|$))", "A decimal point needs a digit on each side, as in 0.5 or 5.0."),
    (r"=\s*[\d.]+(e[-+]?\d+)?\s*[µμumnp]?[sM]\b", "Write numbers without units, in seconds and molar: 25 µs is 25e-6."),
    (r'=\s*"[^"]*\\', "Write paths with forward slashes."),
    (r"^\s*[^\s\"'=\[{]*[()*+][^\"=]*=", 'Put quotes round a name that has brackets or signs, as in "k(+1)".'),
    (r"=\s*(?!true|false)[^\W\d]", 'Put quotes round text, as in vectors = "chs".'),
    (r"^[^=\[\]]+$", "A line is `key = value`, a `[section]`, or a comment that starts with #."),
)


def read_toml(data: bytes) -> Json:
    """The document in `data`: UTF-8, with or without a byte-order mark, and with any line ends."""
    if len(data) > MAX_SPEC_BYTES:
        raise InputError("", f"a specification may have at most {MAX_SPEC_BYTES:,} bytes")
    text = _text(data)
    if _DEEP_KEY.search(text):
        raise InputError("", f"a key may have at most {MAX_KEY_DEPTH} dotted parts")
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise InputError("", "lists or tables are nested too deeply") from None
    except ValueError as error:
        raise _explained(str(error), text.split("\n")) from None


def write_toml(document: Json) -> str:
    """A table of plain values goes under its own header. Lists and tables inside one stay on a line an item."""
    return "\n".join(_tables(document, ())).lstrip("\n") + "\n"


def _tables(table: Json, path: tuple[str, ...], header: str = "[{}]") -> list[str]:
    nested = {key: value for key, value in table.items() if _has_header(value, (*path, key))}
    lines = ["", header.format(".".join(path))] if path else []
    lines += [_entry(key, value) for key, value in table.items() if key not in nested]
    for key, value in nested.items():
        for each in value if isinstance(value, list) else [value]:
            lines += _tables(each, (*path, key), "[[{}]]" if isinstance(value, list) else "[{}]")
    return lines


def _has_header(value: object, path: tuple[str, ...]) -> bool:
    if path[0] == "data":
        return len(path) == 1
    return isinstance(value, dict) and len(path) <= 2


def _entry(key: str, value: object) -> str:
    name = tomli_w.dumps({key: 0}).removesuffix(" = 0\n")
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        return f"{name} = [\n" + "".join(f"  {_inline(item)},\n" for item in value) + "]"
    return f"{name} = {_inline(value)}"


def _inline(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(_entry(key, item) for key, item in value.items()) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(_inline, value)) + "]"
    if isinstance(value, float) and abs(value) >= 1e6 and float(f"{value:g}") == value:
        return f"{value:g}"
    return tomli_w.dumps({"_": value}).removeprefix("_ = ").removesuffix("\n")


def _text(data: bytes) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line}", "is not UTF-8 text. Save the file again as UTF-8.") from None


def _explained(message: str, lines: list[str]) -> InputError:
    found = re.fullmatch(r"(.*) \(at line (\d+), column \d+\)", message, re.DOTALL)
    if not found:
        return InputError("", f"not valid TOML: {message[:200]}")
    line = lines[int(found[2]) - 1][:200].strip(" \t")
    advice = next((advice for slip, advice in _SLIPS if re.search(slip, line.split("#")[0])), f"{found[1][:200]}.")
    return InputError(f"line {found[2]}", f"{line!r} is not valid TOML. {advice}")
