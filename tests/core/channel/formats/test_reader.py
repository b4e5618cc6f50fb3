"""Every format gives the same recording, however the file was saved, and bad input gets a clear error."""

import io
import json
import re
import struct
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from dcio.formats import scn as dcio_scn

from core.channel import recording as recording_module
from core.channel.formats import read_recording, write_recording
from core.channel.formats.names import WRITABLE
from core.channel.grouping import make_record
from core.errors import InputError, NeedsOptions
from tests.core.channel.formats import files

STRETCHES = files.random_stretches(1)
TEXTS = {name: write(STRETCHES) for name, write in (files.WRITERS | {"dwt": files.dwt}).items()}
BARE = {"columns": "level,duration", "time_unit": "ms"}


def separated_by(separator):
    return lambda text: re.sub("[,\t]", separator, text).encode()


def quoted_decimal_commas(text):
    rows = (re.split("[,\t]", row) for row in text.splitlines())
    return "\n".join(",".join(f'"{cell.replace(".", ",")}"' for cell in row) for row in rows).encode()


SAVED = {
    "clean": str.encode,
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "no last line end": lambda text: text.rstrip().encode(),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "titles": lambda text: f"Patch 12 at 10 µM, 21 °C\nDate,2024-01-02\n\n{text}".encode("cp1252"),
    "empty rows": lambda text: text.replace("\n", "\n\n,,,\n \t\n").encode(),
    "tabs": separated_by("\t"),
    "commas and spaces": separated_by(", "),
    "semicolons and decimal commas": lambda text: separated_by(";")(text).replace(b".", b","),
    "tabs and decimal commas": lambda text: separated_by("\t")(text).replace(b".", b","),
    "quoted decimal commas": quoted_decimal_commas,
    "padded rows": lambda text: separated_by(",")(text).replace(b"\n", b",,,\n"),
}


def read(text, **options):
    return read_recording(text.encode(), "file", **options)


def assert_holds(recording, stretches=STRETCHES):
    durations, levels = np.concatenate(stretches).T
    assert recording.durations == pytest.approx(durations, rel=1e-7)
    assert recording.is_open.tolist() == (levels != 0).tolist()
    assert recording.firsts.tolist() == np.cumsum([0, *map(len, stretches[:-1])]).tolist()


def groups_of(recording):
    record = make_record(recording, conc=0.0, tres=0.0, tcrit=None, vectors="equilibrium")
    return [np.round(group * 1e3, 6).tolist() for group in record.groups]


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("format", TEXTS)
def test_files_read_the_same_however_they_were_saved(format, saved):
    recording = read_recording(SAVED[saved](TEXTS[format]))
    assert recording.format == format
    assert_holds(recording)


@pytest.mark.parametrize("saved", SAVED)
def test_bare_columns_read_the_same_however_they_were_saved(saved):
    assert_holds(read_recording(SAVED[saved](files.bare(STRETCHES[0])), **BARE), STRETCHES[:1])


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("1 1.5\n0\t2\n1   0.25\n", BARE),
        ("1 1,5\n0 2\n1 0,25\n", BARE),
        ("\t1\t1.5\n\t0\t2\n\t1\t0.25\n", BARE),
        ("1500,a,−3.1\n2000,b,0\n250,c,−3.0\n", {"columns": ["duration", "skip", "amplitude"], "time_unit": "µs"}),
        ("State,Dwell (µs)\nopen,1500\nClosed,2000\nO,250\n", {}),
        ("# level duration [ms]\n1 1.5\n0 2\n2 0.25\n", {}),
        ("Level;Duration\n;ms\n1;1,5\n0;2\n1;0,25\n", {}),
        ("level,duration\n1,1.5\n0,2\n1,0.25\n", {"time_unit": "ms"}),
        ("1,0,1.5\n0,1.5,3.5\n1,3.5,3.75\n", {"columns": "level,start,end", "time_unit": "ms"}),
        ("Segment: 1 Dwells: 99\n1.00\t1.5\n0.00\t2\n1.00\t0.25\n", {}),
        ('{"time_unit": "ms", "first": "open", "durations": [1.5, 2, 0.25]}', {}),
        ('{"durations": [1.5, 2, 0.25], "levels": [-3, 0, 1]}', {"time_unit": "ms"}),
    ],
)
def test_records_as_people_type_them(text, options):
    assert_holds(read(text, **options), [[(1.5e-3, 1), (2e-3, 0), (0.25e-3, 1)]])


def test_json_stretches():
    parts = [{"durations": [dwell[0] for dwell in part], "levels": [dwell[1] for dwell in part]} for part in STRETCHES]
    assert_holds(read(json.dumps({"time_unit": "s", "stretches": parts})))


def test_workbook_with_a_sheet_of_notes():
    assert_holds(read_recording(files.workbook(notes="Patch,12", events=TEXTS["clampfit"])))


def test_workbook_with_two_records_is_refused():
    with pytest.raises(InputError, match="'first', 'second'"):
        read_recording(files.workbook(first=TEXTS["clampfit"], second=TEXTS["clampfit"]))


def test_events_rejected_or_suppressed_in_clampfit_are_unusable():
    rows = files.clampfit_rows(STRETCHES[0]).splitlines(keepends=True)
    for at, state in {2: "AB", 4: "R", 7: "SB", 9: ""}.items():
        rows[at] = rows[at].replace(",A,", f",{state},")
    assert np.flatnonzero(read("".join(rows)).unusable).tolist() == [4, 7]


def test_side_tables_in_a_clampfit_sheet_are_not_events():
    header, first, second, *rest = TEXTS["clampfit"].splitlines()
    rows = [header, f"{first},,tau,1.5,2.5", f"{second},7", *rest, ",,,,,,,,,,,,mean,3.5"]
    assert_holds(read("\n".join(rows)))


def test_a_gap_in_an_event_table_ends_a_group():
    before, after = [(1e-3, 1), (2e-3, 0), (3e-3, 1), (4e-3, 0)], [(5e-3, 0), (6e-3, 1), (7e-3, 0)]
    recording = read(files.clampfit_rows(before) + files.clampfit_rows(after, start=10.1e-3))
    assert groups_of(recording) == [[1, 2, 3], [6]]


def test_a_block_of_events_listed_again_counts_once():
    rows = files.clampfit_rows(STRETCHES[0]).splitlines(keepends=True)
    recording = read("".join(rows[:20] + rows[15:] + rows[3:4]))
    assert_holds(recording, STRETCHES[:1])
    assert recording.counts()["dwells"] == len(rows) + 6


def test_a_dwell_that_crosses_between_windows_ends_a_group():
    dwells = [(1e-3, 1), (2e-3, 0), (3e-3, 1), (1.0, 0), (5e-3, 1), (6e-3, 0), (7e-3, 1), (8e-3, 0)]
    assert groups_of(read(files.evt([dwells]))) == [[1, 2, 3, 1000, 5, 6, 7]]
    assert groups_of(read(files.evt([dwells], "1\t2\t0\t0.1\t1.0\t2.0"))) == [[1, 2, 3], [5, 6, 7]]
    assert groups_of(read(files.evt([dwells], "1\t1\t1.0\t2.0"))) == [[5, 6, 7]]


def test_times_run_on_through_sweeps_and_keep_stated_starts():
    assert read(TEXTS["evt"]).starts == pytest.approx(read(TEXTS["dwt"]).starts)
    text = "Segment: 1 Dwells: 2 Start(ms): 500\n1 1\n0 2\nSegment: 2 Dwells: 1 Start(ms): 900\n1 3\n"
    assert read(text).starts == pytest.approx([0.5, 0.501, 0.9])


@pytest.mark.parametrize("format", WRITABLE)
def test_what_is_written_reads_back(format):
    recording = read(TEXTS["dwt"])
    flagged = replace(recording, unusable=(np.arange(len(recording)) == 7) & (format != "dwt"))
    again = read_recording(write_recording(flagged, format))
    assert_holds(again)
    assert again.unusable.tolist() == flagged.unusable.tolist()


def test_dcio_and_openshut_read_each_other(tmp_path):
    durations, levels = np.array(STRETCHES[0]).T
    path = dcio_scn.write(tmp_path / "theirs.scn", durations, levels * -5, np.zeros(len(levels)))
    recording = read_recording(path.read_bytes())
    assert_holds(recording, STRETCHES[:1])
    path.write_bytes(write_recording(recording, "scn"))
    assert dcio_scn.read(path).intervals == pytest.approx(durations, rel=1e-7)
    assert dcio_scn.read(path).amplitudes.tolist() == levels.tolist()


@pytest.mark.parametrize(
    ("text", "options", "option"),
    [
        ("1\t1.5\n0\t2\n", {}, "columns"),
        ("1\t1.5\n0\t2\n", {"time_unit": "ms"}, "columns"),
        ("1\t1.5\n0\t2\n", {"columns": "level,duration"}, "time_unit"),
        ("level,duration\n1,1.5\n0,2\n", {}, "time_unit"),
        ("1.5\t-3\t0\n0.2\t0\t0\n2.5\t-3\t0\n", {}, "columns"),
        ('{"first": "open", "durations": [1]}', {}, "time_unit"),
    ],
)
def test_units_and_columns_are_never_guessed(text, options, option):
    with pytest.raises(NeedsOptions) as raised:
        read(text, **options)
    assert raised.value.place == f"file, {option}"


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("title\n\n1\t1.5\n\n0\t-2\n1\t3\n", BARE, "line 5: the duration is -2"),
        ("1\t1.5\n0\tnan\n1\t3\n", BARE, "line 2: the duration is nan"),
        ("1\t1.5\n0\t1e999\n1\t3\n", BARE, "line 2: the duration is inf"),
        ("1\tabc\n0\t2\n1\t3\n", BARE, "line 1: 'abc' in column 2 is not a number"),
        ("1\t1.5\n0\n1\t3\n", BARE, "line 2: column 2 is missing"),
        ("state,dwell ms\nopen,1.5\najar,2\nopen,3\n", {}, "line 3"),
        ("1;1,5\n0;1.200\n1;0,25\n", BARE, "line 2: '1.200' is ambiguous"),
        ("1\t950\n0\t1,200\n1\t30\n", BARE, "line 2: the ',' in 1,200 may mark decimals or thousands"),
        ("1;950\n0;1.200\n1;30\n", BARE, "line 2: the '.' in 1.200 may mark decimals or thousands"),
        ("level,duration (ms)\n1,2\n0,2,5\n1,3\n", {}, "line 3: this row has more numbers"),
        ("Segment: 1 Dwells: 3\n1\t1.5\n0\t21\t3\n0\t4\n", {}, "line 3: .* is not laid out like the other rows"),
        ("1\t1.5\t7\n0\t2\t7\n", BARE, "has 3 columns, and columns names 2"),
        ("1\t1.5\n0\t2\n", BARE | {"columns": "level,time"}, "'time', which is none of duration"),
        ("1\t1.5\n0\t2\n", BARE | {"columns": "level,skip"}, "must name a level"),
        ("1\t1.5\n0\t2\n", BARE | {"time_unit": "min"}, "'min' is not a time unit"),
        ("level,duration (s)\n1,1.5\n0,2\n", BARE, "this file's times are in s"),
        ("level,start (s),duration (ms)\n1,0,1.5\n0,0.0015,2\n", {}, "both ms and s"),
        (TEXTS["dwt"], {"time_unit": "s"}, "this file's times are in ms"),
        (TEXTS["dwt"], {"columns": "duration,level"}, "fixed columns"),
        (TEXTS["dwt"], {"format": "abf"}, "none of scn, dwt"),
        (files.evt([[(1e-3, 1), (-5e-4, 0), (1e-3, 1)]]), {}, "line 11: the duration is -0.0005"),
        (files.evt(STRETCHES, "1\t2\t0\t1"), {}, "line 7: a row of Segments"),
        (TEXTS["clampfit"] + "2,1,0,A,900,901,0,0,7,N/A,N/A", {}, "line 67: the dwell time is 7"),
        ('{"time_unit": "s", "first": "open", "durations": [1, -1]}', {}, "interval 2: the duration is -1"),
        ('{"time_unit": "s", "levels": [1], "durations": [1, 2]}', {}, "1 levels for 2 durations"),
        ('{"time_unit": "s", "stretches": [{"durations": [1, "x"]}]}', {}, r"stretches\[0\].durations\[1\]"),
        ("", {}, "empty"),
        ("Dear colleague,\nthe record follows.\n", {}, "no table of numbers"),
        ("ABF2\0\0\0\0\0\x02", {}, "binary"),
    ],
)
def test_errors_name_the_place_and_the_cause(text, options, message):
    with pytest.raises(InputError, match=f"^file.*{message}"):
        read(text, **options)


def test_an_scn_header_cannot_ask_for_more_than_the_file_holds():
    data = bytearray(write_recording(read(TEXTS["dwt"])))
    struct.pack_into("<i", data, 8, 2**31 - 1)
    with pytest.raises(InputError, match="cut short"):
        read_recording(bytes(data))


@pytest.mark.parametrize("format", WRITABLE)
def test_the_number_of_intervals_is_limited(format, monkeypatch):
    data = write_recording(read(TEXTS["dwt"]), format)
    monkeypatch.setattr(recording_module, "MAX_INTERVALS", 60)
    with pytest.raises(InputError, match="limit of 60"):
        read_recording(data)


def test_the_unpacked_size_of_a_workbook_is_limited():
    buffer = io.BytesIO(files.workbook(events=TEXTS["clampfit"]))
    with zipfile.ZipFile(buffer, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", bytes(17 * 2**20))
    with pytest.raises(InputError, match="unpacks to 17 MiB"):
        read_recording(buffer.getvalue())
