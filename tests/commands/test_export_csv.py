"""eosin export --format csv, and what all formats share."""
import csv
import json
import math
import resource
import signal
import struct
import subprocess
import time

import duckdb
import pandas
import pytest

from conftest import EOSIN
from handmade import (EPOCH_NS, MAIN, bare, event, metadata, packet, ten_ticks, tick, write_trace)


def rows(path):
    with open(path, newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def export(eosin, tmp_path):
    """Exports a trace made of this metadata and stream; gives the folder and the finished run."""
    def run(text, stream, *options, **more):
        trace = write_trace(tmp_path / "trace", text, s=stream)
        out = tmp_path / "new" / "out"
        return out, eosin("export", trace, "--format", "csv", "-o", out, *options, **more)
    return run


def test_a_row_has_times_fields_and_the_thread(export):
    out, done = export(metadata("eosin"), packet([tick(1), tick(3)], 0, 3000, threads=[MAIN]))
    assert [path.name for path in out.iterdir()] == ["app_tick.csv"]
    assert (out / "app_tick.csv").read_text() == (
        "time_ns,elapsed_ns,n,vtid,vpid,pid_ns,procname,hostname\n"
        f'{EPOCH_NS + 1000},0,1,10,10,1,"main","box"\n'
        f'{EPOCH_NS + 3000},2000,3,10,10,1,"main","box"\n')
    assert "wrote 2 events" in done.stderr


def test_structures_are_flattened_and_arrays_are_json(export):
    out, _ = export(bare("struct { s8 x; struct { u8 y; } in; } at; u8 px[2];"
                         "enum : u8 { BUY, SELL } side; variant <side> { u8 BUY; string SELL; } v;"
                         "enum : u8 { ONE = 1 } odd;"),
                    b"\xff\x02\x03\x04\x01hi\0\x07")
    assert rows(out / "e.csv") == [{
        "time_ns": "", "elapsed_ns": "", "at.x": "-1", "at.in.y": "2", "px": "[3, 4]",
        "side": "1", "side_label": "SELL", "v": "hi", "odd": "7", "odd_label": ""}]


def test_pandas_and_duckdb_read_exact_values(export):
    texts = ['a,b "c"\nd', "naïve €", "plain"]
    reals = [0.1 + 0.2, 1e-300, math.inf]
    out, _ = export(bare("u64 big; s64 low; floating_point { exp_dig = 11; mant_dig = 53; "
                         "align = 8; } real; string text;"),
                    b"".join(struct.pack("<Qqd", 2**63 - 1 - i, -2**63 + 1 + i, reals[i])
                             + texts[i].encode() + b"\0" for i in range(3)))
    wanted = [(2**63 - 1 - i, -2**63 + 1 + i, reals[i], texts[i]) for i in range(3)]
    frame = pandas.read_csv(out / "e.csv")
    assert list(frame.columns[:2]) == ["time_ns", "elapsed_ns"]
    assert list(frame[["big", "low", "real", "text"]].itertuples(False, None)) == wanted
    assert duckdb.sql(f"select big, low, real, text from '{out}/e.csv' "
                      "where time_ns is null").fetchall() == wanted


def test_only_text_beyond_ascii_gets_a_byte_order_mark(export):
    out, _ = export(bare("string s;"), b"ascii\0" * 50_000 + "é\0".encode())
    assert (out / "e.csv").read_bytes() == (
        b"\xef\xbb\xbftime_ns,elapsed_ns,s\n" + b',,"ascii"\n' * 50_000 + ',,"é"\n'.encode())


HOSTILE = [b"=1+1", b"+1", b"-x", b"@SUM(A1)", b" \t=1", b"'=1", b"it's",
           b"\x1b[2J\r", b"\xff\xc2\x9b"]


def test_strings_stay_text(export):
    out, done = export(bare("string s;"), b"\0".join(HOSTILE) + b"\0")
    assert [row["s"] for row in rows(out / "e.csv")] == [
        "'=1+1", "'+1", "'-x", "'@SUM(A1)", "' \t=1", "''=1", "it's", "\\x1b[2J\\x0d",
        "\\xff\\xc2\\x9b"]
    assert "formulas: 6;" in done.stderr and "not UTF-8: 5;" in done.stderr


def test_verbatim_keeps_every_byte(export):
    out, done = export(bare("string s;"), b"\0".join(HOSTILE) + b"\0", "--verbatim")
    assert (out / "e.csv").read_bytes().split(b"\n")[1:-1] == [b',,"%s"' % s for s in HOSTILE]
    assert "note" not in done.stderr


def declare(*events):
    return metadata(events="".join(
        f'event {{ name = "{name}"; id = {kind}; fields := struct {{ {fields} }}; }};'
        for kind, (name, fields) in enumerate(events, 1)))


def test_awkward_names_get_safe_and_distinct_files(export):
    names = ["../up", "App:Tick", "app_tick", "lost_events", "x" * 300, ""]
    out, _ = export(declare(*((name, "u8 k;") for name in names)),
                    packet([tick(0), *(event(k, k, bytes([k])) for k in range(1, 7))], 0, 9))
    assert {path.stem: rows(path)[0].get("k") for path in out.iterdir()} == {
        "app_tick": None, "_._up": "1", "App_Tick_2": "2", "app_tick_3": "3", "lost_events_2": "4",
        "x" * 200: "5", "unnamed": "6"}


def test_classes_of_one_name_share_a_file_and_headings_differ(export):
    out, _ = export(declare(("a", "u8 x; u8 VTID;"), ("a", "u8 time_ns; u8 x;")),
                    packet([event(1, 1, b"\1\2"), event(2, 2, b"\3\4")], 0, 9))
    assert (out / "a.csv").read_text().splitlines() == [
        "time_ns,elapsed_ns,x,VTID,time_ns_2,vtid_2,hostname",
        f'{EPOCH_NS + 1},0,1,2,,10,"box"', f'{EPOCH_NS + 2},1,4,,3,10,"box"']


def test_thousands_of_files_need_few_descriptors(export):
    events = [event(k, k, b"\1", extended=True) for k in range(1, 2001)]
    out, _ = export(declare(*((f"e{k}", "u8 k;") for k in range(2000))), packet(events, 0, 2000),
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)))
    assert len(list(out.iterdir())) == 2000


def test_losses_and_damage_are_listed(export):
    stream = ten_ticks(0) + ten_ticks(1, discarded=7) + ten_ticks(3, discarded=7)[:-5]
    out, done = export(metadata(), stream, "--json", status=3)
    assert [(row["kind"], row["count"], row["begin_ns"]) for row in
            rows(out / "lost_events.csv")] == [
        ("events", "7", str(EPOCH_NS + 10_000)), ("packets", "1", str(EPOCH_NS + 20_000)),
        ("damage", "", str(EPOCH_NS + 39_000))]
    assert json.loads(done.stdout) == {
        "format": "csv", "output": str(out), "events": 29, "discarded": 7, "loss_count": 3,
        "bytes": sum(path.stat().st_size for path in out.iterdir())}


def test_it_trims_and_filters(export):
    out, _ = export(metadata(), ten_ticks(0) + ten_ticks(1), "--begin", "+4us", "--end", "+11us",
                    "--filter", "n % 2 == 0")
    assert [row["n"] for row in rows(out / "app_tick.csv")] == ["6", "8", "10", "12"]


def test_every_shared_trace_gives_tables_that_duckdb_counts(eosin, cases, tmp_path):
    for trace in sorted((cases / "traces").iterdir()):
        out = tmp_path / trace.name
        eosin("export", trace, "--format", "csv", "-o", out)
        counts = json.loads(eosin("info", "--json", trace).stdout)["by_name"]
        tables = sorted(path for path in out.iterdir() if path.name != "lost_events.csv")
        assert sorted(len(pandas.read_csv(path)) for path in tables) == sorted(counts.values())
        for path in tables[:3]:
            assert duckdb.sql(f"select count(*) from '{path}'").fetchall() == [(len(rows(path)),)]


@pytest.mark.parametrize("options, words", [
    (["-o", "out"], "--format perfetto, csv, ctf or ctf2"),
    (["--format", "cvs", "-o", "out"], 'did you mean "csv"?'),
    (["--format", "csv"], "-o FOLDER"),
    (["--format", "csv", "-o", "-"], "cannot go to standard output"),
    (["--format", "csv", "-o", "out", "--flow", "a -> b"], "only --format perfetto"),
    (["--format", "csv", "-o", "out", "-e", "app:tock"], 'did you mean "app:tick"?'),
])
def test_wrong_usage_is_named_and_makes_nothing(eosin, tmp_path, options, words):
    write_trace(tmp_path / "trace", metadata(), s=ten_ticks(0))
    assert words in eosin("export", "trace", *options, cwd=tmp_path, status=2).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["trace"]


def test_nothing_is_overwritten(eosin, tmp_path):
    trace = write_trace(tmp_path / "trace", metadata(), s=ten_ticks(0))
    for target in (trace, trace / "s"):
        done = eosin("export", trace, "--format", "csv", "-o", target, status=1)
        assert "never overwrites" in done.stderr
    assert (trace / "s").read_bytes() == ten_ticks(0) and len(list(trace.iterdir())) == 2
    (tmp_path / "empty").mkdir()
    eosin("export", trace, "--format", "csv", "-o", tmp_path / "empty")


def test_a_failed_export_leaves_no_half(export):
    out, done = export(bare("u8 n;"), b"\1" * 200_000, status=1,
                       preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9999, 9999)))
    assert f"cannot write {out}/e.csv: File too large" in done.stderr
    assert not out.exists()


def test_a_failed_export_empties_a_folder_that_a_link_leads_to(export, tmp_path):
    (tmp_path / "real").mkdir()
    (tmp_path / "new").mkdir()
    (tmp_path / "new/out").symlink_to(tmp_path / "real")
    out, _ = export(bare("u8 n;"), b"\1" * 200_000, status=1,
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9999, 9999)))
    assert out.is_symlink() and list(out.iterdir()) == []


def test_an_empty_result_points_to_what_the_trace_has(export, tmp_path):
    _, done = export(metadata(), ten_ticks(0), "--begin", "+1s")
    assert "wrote 0 events" in done.stderr and f"next: eosin info {tmp_path}/trace," in done.stderr


@pytest.mark.parametrize("out, is_inside", [("trace/part", True), ("trace-part", False)])
def test_a_trace_written_inside_its_source_gets_a_note(eosin, tmp_path, out, is_inside):
    write_trace(tmp_path / "trace", metadata(), s=ten_ticks(0))
    done = eosin("export", "trace", "--format", "ctf", "-o", out, cwd=tmp_path)
    assert ("these events twice" in done.stderr) == is_inside


@pytest.mark.parametrize("options", [[], ["--filter", "n == 2"]], ids=["all", "none chosen"])
def test_an_interrupted_export_leaves_no_half(tmp_path, options):
    trace = write_trace(tmp_path / "trace", bare("u8 n;"), s=b"\1" * 100_000_000)
    out = tmp_path / "out"
    with subprocess.Popen([EOSIN, "export", trace, "--format", "csv", "-o", out, *options],
                          stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not (out if options else out / "e.csv").exists():
            time.sleep(0.002)
        process.terminate()
        assert "interrupted" in process.stderr.read()
    (trace / "s").unlink()
    assert process.returncode == -signal.SIGTERM and not out.exists()
