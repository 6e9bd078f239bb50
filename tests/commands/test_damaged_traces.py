"""What the reader gives, says and exits with when a trace is not as it should be."""
import json
import os
import random
import re
import struct
import subprocess

import pytest

from conftest import EOSIN
from handmade import (CONTENT_SIZE_AT, EPOCH_NS, HEAD_SIZE, MAIN, PACKET_SIZE_AT, TICK_SIZE, TYPES,
                      bare, event, metadata, numbers, packet, printed, ten_ticks, tick,
                      write_trace)

PACKET = len(ten_ticks(0))
THREE_PACKETS = b"".join(map(ten_ticks, range(3)))
ALL = list(range(1, 31))
WITHOUT_SECOND = ALL[:10] + ALL[20:]


def patched(data, offset, replacement):
    return data[:offset] + replacement + data[offset + len(replacement):]


@pytest.fixture
def read(eosin, tmp_path):
    """Prints a trace of one stream file, called s."""
    def run(stream, status, text=None):
        return eosin("print", "--json", write_trace(tmp_path, text or metadata(), s=stream),
                     status=status, timeout=20)
    return run


@pytest.mark.parametrize("kept", [1, 30, HEAD_SIZE, HEAD_SIZE + 1, HEAD_SIZE + 3 * TICK_SIZE,
                                  HEAD_SIZE + 4 * TICK_SIZE - 1, PACKET - 1])
def test_a_cut_file_gives_every_whole_event_and_names_the_place(read, tmp_path, kept):
    done = read(THREE_PACKETS[:2 * PACKET + kept], status=3)
    assert numbers(done) == ALL[:20 + max(0, kept - HEAD_SIZE) // TICK_SIZE]
    assert f"{tmp_path}/s, byte " in done.stderr
    assert f"cut short at byte {2 * PACKET + kept}" in done.stderr


def test_a_torn_packet_of_eosins_gives_its_events_though_they_cannot_be_checked(read):
    torn = ten_ticks(1, threads=[MAIN])[:HEAD_SIZE + 9 * TICK_SIZE - 1]
    done = read(ten_ticks(0, threads=[MAIN]) + torn, 3, metadata("eosin"))
    assert numbers(done) == ALL[:18]
    assert printed(done)[-1]["context"]["procname"] == "main"


def test_a_trace_of_eosins_that_another_tool_rewrote_needs_no_checksums(read):
    assert numbers(read(THREE_PACKETS, 0, metadata("eosin"))) == ALL


@pytest.mark.parametrize("zeros", [1, 7, 300_000])
def test_zeros_after_the_last_packet_are_only_noted(read, zeros):
    done = read(THREE_PACKETS + bytes(zeros), status=0)
    assert numbers(done) == ALL
    assert f"byte {3 * PACKET}: the rest of the file, {zeros} bytes, is zeros" in done.stderr


@pytest.mark.parametrize("zeros", [3, 9, 4096])
def test_zeros_after_the_last_event_of_a_memory_dump_are_not_events(read, zeros):
    text = bare("u32 n;", "stream { event.header := struct { u8 id; u32 timestamp; }; };")
    done = read(struct.pack("<BIIBII", 0, 5, 1, 0, 6, 2) + bytes(zeros), 0, text)
    assert numbers(done) == [1, 2]
    assert "zeros" in done.stderr


def test_a_last_event_may_be_all_zeros_where_nothing_speaks_against_it(read):
    assert numbers(read(bytes([1, 0, 0]), 0, bare("u8 n;"))) == [1, 0, 0]


def test_a_packet_that_was_never_closed_is_read_up_to_its_zeros(read):
    unclosed = patched(ten_ticks(1, padding=500), CONTENT_SIZE_AT, bytes(8))
    assert numbers(read(ten_ticks(0) + unclosed, status=0)) == ALL[:20]


@pytest.mark.parametrize("offset, garbage", [
    (0, b"junk"), (0, bytes(HEAD_SIZE)), (7, b"\xff"), (20, b"\x09"),
    (CONTENT_SIZE_AT + 4, b"\x01"), (PACKET_SIZE_AT, b"\x08\x00"),
    (CONTENT_SIZE_AT, struct.pack("<QQ", 2**40, 2**40)), (PACKET_SIZE_AT + 7, b"\xff")])
def test_reading_resumes_after_a_corrupt_packet_header(read, offset, garbage):
    done = read(patched(THREE_PACKETS, PACKET + offset, garbage), status=3)
    assert numbers(done) == WITHOUT_SECOND
    assert f"byte {PACKET}:" in done.stderr and f"packet at byte {2 * PACKET}" in done.stderr


def test_reading_begins_at_the_first_good_packet(read):
    assert numbers(read(patched(THREE_PACKETS, 0, b"\xee" * 64), status=3)) == ALL[10:]


def test_a_stream_with_no_good_packet_is_damage(read):
    assert "magic number" in read(patched(ten_ticks(0), 0, b"\xee" * 64), status=3).stderr


@pytest.mark.parametrize("claimed", [2 * PACKET, 3 * PACKET, 2**40])
def test_a_packet_size_that_is_too_large_swallows_no_packet(read, claimed):
    done = read(patched(THREE_PACKETS, PACKET_SIZE_AT, struct.pack("<Q", 8 * claimed)), status=3)
    assert numbers(done) == ALL


def test_packets_without_a_magic_number_are_found_again_by_their_size(read):
    text = bare("u8 n;", "stream { packet.context := struct { u8 packet_size; }; };")
    assert numbers(read(bytes([24, 1, 2, 3, 3, 4, 24, 5, 6]), 3, text)) == [1, 2, 5, 6]


@pytest.mark.parametrize("before", [1, 50, 10_890, 10_915, 20_000])
def test_a_block_of_zeros_inside_a_packet_is_not_events(read, before):
    whole = packet([tick(n) for n in range(1, 21_001)], 0, 21_000_000)
    later = packet([tick(30_000)], 30_000_000, 30_000_000, 1)
    place = HEAD_SIZE + before * TICK_SIZE
    done = read(patched(whole, place, bytes(512)) + later, status=3)
    assert numbers(done) == [*range(1, before + 1), 30_000]
    assert f"byte {place}: an event is all zeros" in done.stderr


def test_a_field_may_be_a_long_run_of_zeros(read):
    wide = 'event { name = "app:wide"; id = 1; fields := struct { u32 _n; u8 _a[999]; }; };'
    events = [each for n in range(1, 30, 2)
              for each in (event(1, n * 1000, struct.pack("<I999x", n)), tick(n + 1))]
    assert numbers(read(packet(events, 0, 30_000), 0, metadata(events=wide))) == ALL


def test_damage_is_a_loss_up_to_the_next_good_packet(eosin, tmp_path):
    write_trace(tmp_path, metadata(), s=patched(THREE_PACKETS, PACKET, b"junk"))
    [loss] = json.loads(eosin("info", "--json", tmp_path, status=3).stdout)["losses"]
    assert (loss["kind"], loss["begin_ns"], loss["end_ns"]) == (
        "damage", EPOCH_NS + 10_000, EPOCH_NS + 21_000)


def test_any_flipped_bit_in_a_packet_of_eosins_is_caught(read):
    packets = [ten_ticks(sequence, threads=[MAIN]) for sequence in range(3)]
    size, whole = len(packets[0]), b"".join(packets)
    assert numbers(read(whole, 0, metadata("eosin"))) == ALL
    for offset in range(size, 2 * size):
        flipped = patched(whole, offset, bytes([whole[offset] ^ 1 << offset % 8]))
        assert numbers(read(flipped, 3, metadata("eosin"))) in (WITHOUT_SECOND, ALL), offset
    payload_flipped = patched(whole, size + PACKET - 1, b"\x01")
    assert "checksum" in read(payload_flipped, 3, metadata("eosin")).stderr


@pytest.mark.parametrize("text, place, cause", [
    ("trace {\n  major = 1;\n  byte_or", "line 3, column 10", "the text ends"),
    ("trace { byte_order = le; };\n /* never", "line 2, column 2", "comment is never closed"),
    ('env { a = "open; };', "line 1, column 11", "string is never closed"),
    ("struct s { nothing x; };", "line 1, column 12", '"nothing" is not declared'),
    ("typealias integer { size = 65; } := big;", "line 1, column 19", "1 to 64 bits"),
    ("typealias integer { size = 8; align = 3; } := x;", "line 1, column 39", "power of two"),
    ("\x89PNG", "line 1, column 1", "not text"),
    ("", "line 1, column 1", "byte_order"),
    (bare("u8 a[missing];"), "line 14, column 1", 'field a: its length, "missing"'),
    (bare("u8 n;") + "event { name = f; };", "line 15, column 1", "the same id"),
])
def test_malformed_metadata_is_an_error_with_line_and_column(eosin, tmp_path, text, place, cause):
    done = eosin("info", write_trace(tmp_path, text.encode("latin-1")), status=1)
    assert f"{tmp_path}/metadata: {place}: " in done.stderr
    assert cause in done.stderr


@pytest.mark.parametrize("text", ["", metadata()[:-9], bare("u8 a[missing];")])
def test_one_trace_with_bad_metadata_does_not_cost_the_others(eosin, tmp_path, text):
    write_trace(tmp_path / "pid/1", text, s=THREE_PACKETS)
    write_trace(tmp_path / "pid/2", metadata(), s=THREE_PACKETS)
    done = eosin("print", "--json", tmp_path / "pid", status=3)
    assert numbers(done) == ALL
    assert f"damage: {tmp_path}/pid/1/metadata: line " in done.stderr
    assert "all of that trace is left out" in done.stderr
    for form in ("perfetto", "csv", "ctf"):
        done = eosin("export", tmp_path / "pid", "--format", form, "-o", tmp_path / form, status=3)
        assert "wrote 30 events" in done.stderr


def test_metadata_cut_anywhere_ends_in_a_message(eosin, tmp_path):
    text = metadata().rstrip()
    for length in range(len(TYPES), len(text), 23):
        done = eosin("info", write_trace(tmp_path, text[:length], s=THREE_PACKETS), status=None,
                     timeout=20)
        assert done.returncode == 3 or (
            done.returncode == 1 and re.search(r"line \d+, column \d+: ", done.stderr)), length


def test_time_that_goes_backwards_is_reported_and_reading_goes_on(read):
    events = [tick(1), tick(2), tick(3, time=500, extended=True), tick(4)]
    done = read(packet(events, 0, 9000), status=3)
    assert numbers(done) == [1, 2, 3, 4]
    assert f"byte {HEAD_SIZE + 2 * TICK_SIZE}: time goes backwards by 1.50 us" in done.stderr


@pytest.mark.parametrize("first", [
    packet([tick(1), tick(2, time=2**50, extended=True)], 0, 10_000),
    packet([tick(1)], 0, 1000) + packet([tick(2)], 2**50, 10_000, 1)], ids=["event", "packet"])
def test_a_time_far_ahead_does_not_end_a_range_early(eosin, tmp_path, first):
    write_trace(tmp_path, metadata(), s=first + ten_ticks(1) + ten_ticks(2))
    done = eosin("print", "--json", tmp_path, "--end", EPOCH_NS + 22_000, status=3)
    assert numbers(done) == [1, *range(11, 23)]
    assert "time goes backwards" in done.stderr


def test_a_range_has_the_events_from_after_a_clock_was_set_back(eosin, tmp_path):
    text = bare("u8 n;", "stream { event.header := struct { u64 timestamp; }; };")
    write_trace(tmp_path, text, s=struct.pack("<QBQBQB", 5, 1, 90, 2, 6, 3))
    assert numbers(eosin("print", "--json", tmp_path, "--end", "+9ns", status=3)) == [1, 3]


def test_an_unknown_event_id_costs_only_the_rest_of_its_packet(read):
    done = read(packet([tick(1), event(77, 2000, b"????"), tick(3)], 0, 9000) + ten_ticks(1), 3)
    assert numbers(done) == [1, *range(11, 21)]
    assert "does not declare (77)" in done.stderr


def test_much_damage_is_counted_rather_than_listed(read):
    done = read(b"".join(packet([event(9, n, b"")], n, n, n) for n in range(100)), status=3)
    assert len(done.stderr.splitlines()) == 21
    assert "100 places" in done.stderr


@pytest.mark.parametrize("text, stream", [(metadata(), ten_ticks(0)),
                                          (bare("u8 n;"), bytes(range(1, 11)))])
def test_other_files_in_the_folder_are_ignored(eosin, tmp_path, text, stream):
    others = {".DS_Store": b"\0\0\0\1Bud1", "._s": b"\0\5\26\7", "README": b"Our trace.\n",
              "copy.zip": b"PK\3\4\0\0", "empty": b""}
    write_trace(tmp_path, text, s=stream, **others)
    (tmp_path / "loop").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "pipe")
    assert numbers(eosin("print", "--json", tmp_path, timeout=20)) == ALL[:10]


def test_the_metadata_file_stands_for_its_trace(eosin, tmp_path):
    write_trace(tmp_path, metadata(), s=THREE_PACKETS)
    assert numbers(eosin("print", "--json", tmp_path / "metadata", tmp_path)) == ALL


@pytest.mark.parametrize("path, advice", [
    ("t.tar.gz", "unpack it (tar xf"), ("t/s", "name its folder"), ("empty", "no CTF trace"),
    ("missing", "No such file")])
def test_a_path_that_is_no_trace_gets_advice(eosin, tmp_path, path, advice):
    write_trace(tmp_path / "t", metadata(), s=THREE_PACKETS)
    (tmp_path / "t.tar.gz").write_bytes(b"\x1f\x8b")
    (tmp_path / "empty").mkdir()
    assert advice in eosin("info", tmp_path / path, status=1).stderr


DOUBLING = "typealias u8 := t0;" + "".join(
    f"typealias struct {{ t{n} a; t{n} b; }} := t{n + 1};" for n in range(50))


def many(pattern, count=100_000):
    return "".join(pattern.replace("#", str(n)) for n in range(count))


@pytest.mark.parametrize("fields, before", [
    ("struct { " * 100_000, ""),
    ("u8 a" + "[1]" * 1000 + ";", ""),
    ("u64 a[4000000000][4000000000];", ""),
    ("t50 x;", DOUBLING),
    ("u8 a;", f"env {{ {many('e# = 1;')} }};"),
    ("u8 a;", many("clock { name = c#; };")),
    ("u8 a;", many("typealias u8 := t#;")),
    ("u8 n;" + many("u8 a#[n];"), ""),
    (f"enum : u32 {{ {many('o#,')} }} t; variant <t> {{ {many('u8 o#;')} }} v;", ""),
    (f"enum : u8 {{ o0 }} t; variant <t> {{ {many('struct { u8 n; } o#;', 2000)} }} v;"
     + many("u8 a#[v.n];", 2000), ""),
], ids=["nesting", "dimensions", "size", "doubling", "env", "clocks", "aliases", "searches",
        "options", "sources"])
def test_absurd_metadata_is_refused_with_its_limit(read, fields, before):
    assert "the limit of" in read(b"\1", 1, bare(fields, before)).stderr


@pytest.mark.parametrize("fields", ["u64 n; u8 a[n];", "u64 n; string a[n];",
                                    "u16 n; struct { } a[n][n][n];"])
def test_an_absurd_length_in_an_event_is_refused_with_its_limit(read, fields):
    assert "the limit of" in read(b"\xff" * 64, 3, bare(fields)).stderr


def test_elements_that_take_no_room_take_no_time(eosin, tmp_path):
    write_trace(tmp_path, bare("u8 n; struct { } a[n][256];"), s=b"\xff" * 1_000_000)
    assert json.loads(eosin("info", "--json", tmp_path, timeout=20).stdout)["events"] == 1_000_000


def test_many_enumerations_are_parsed_quickly(eosin, tmp_path):
    unused = many("struct { enum : u8 { A } a; };", 400_000)
    write_trace(tmp_path, bare("u8 n;", unused), s=b"\7")
    assert numbers(eosin("print", "--json", tmp_path, timeout=20)) == [7]


def test_a_value_with_many_labels_is_printed_quickly(eosin, tmp_path):
    write_trace(tmp_path, bare(f"enum : u8 {{ {many('o# = 7,')} }} a;"), s=b"\7")
    assert eosin("print", tmp_path, timeout=20).stdout.count('"o') == 100_000


def test_events_that_take_no_room_do_not_go_on_for_ever(read):
    assert "takes no room" in read(b"data", 3, bare("")).stderr


def test_random_damage_never_crashes_the_reader(read):
    chance = random.Random(1)
    for _ in range(60):
        data = bytearray(THREE_PACKETS)
        for _ in range(4):
            data[chance.randrange(len(data))] = chance.choice([0, 255, chance.randrange(256)])
        assert read(bytes(data), status=None).returncode in (0, 3)


@pytest.mark.unsanitized
def test_running_out_of_memory_is_a_failure_and_not_damage(tmp_path):
    write_trace(tmp_path, bare("string s;"), s=b"a\0" + b"x" * (40 << 20) + b"\0")
    done = subprocess.run(["sh", "-c", 'ulimit -v 30000 && exec "$@"', "sh", EOSIN, "info",
                           tmp_path], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, f"eosin: {tmp_path}/s: out of memory\n")


def test_memory_does_not_grow_with_the_trace(tmp_path):
    def peak_kib(mebibytes):
        write_trace(tmp_path, bare("u8 a[1024];"))
        with open(tmp_path / "s", "wb") as stream:
            stream.truncate((mebibytes << 20) - 1)
            stream.seek(0, os.SEEK_END)
            stream.write(b"\1")
        with subprocess.Popen([EOSIN, "info", "--json", tmp_path], stdout=subprocess.PIPE) as child:
            assert json.load(child.stdout)["events"] == mebibytes << 10
            return os.wait4(child.pid, 0)[2].ru_maxrss
    assert peak_kib(256) - peak_kib(1) < 8192
