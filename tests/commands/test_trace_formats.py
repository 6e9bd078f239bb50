"""The two metadata languages, and each kind of field."""
import json
import shutil
import struct
import subprocess
import sys

import pytest

from conftest import EOSIN
from handmade import (EPOCH_NS, TYPES, UUID, bare, ctf2, metadata, numbers, packet, printed,
                      ten_ticks, tick, write_trace)

FLOAT = "floating_point { exp_dig = 11; mant_dig = 53; align = 8; }"
CHAR = "integer { size = 8; encoding = UTF8; }"

# Each has its declarations, fields, byte order, data, and the text of the payload.
TSDL = {
    "extremes": ("", "u64 a; s64 b; s24 c;", "le", struct.pack("<Qq", 2**64 - 1, -2**63)
                 + b"\xfe\xff\xff", "a = 18446744073709551615, b = -9223372036854775808, c = -2"),
    "little-endian bits": (
        "", "integer { size = 3; } a; integer { size = 64; align = 1; signed = true; } b;"
        "integer { size = 5; } c;", "le", (5 | (2**64 - 7) << 3 | 17 << 67).to_bytes(9, "little"),
        "a = 5, b = -7, c = 17"),
    "big-endian bits": (
        "", "integer { size = 3; } a; integer { size = 64; align = 1; signed = true; } b;"
        "integer { size = 5; } c;", "be", (5 << 69 | (2**64 - 7) << 5 | 17).to_bytes(9, "big"),
        "a = 5, b = -7, c = 17"),
    "bases": ("", "integer { size = 8; base = hex; signed = 1; } a; integer { size = 8; base = 8; }"
              " b; integer { size = 8; base = b; } c;", "le", b"\xfe\x09\x05",
              "a = 0xFE, b = 011, c = 0b00000101"),
    "own byte order": ("", "integer { size = 16; byte_order = network; } a; u16 b;", "le",
                       b"\1\0\1\0", "a = 256, b = 1"),
    "reals": ("", f"{FLOAT} a[4];", "be", struct.pack(">4d", -0.5, 1234567, 1e-5, float("inf")),
              "a = [ [0] = -0.5, [1] = 1.23457e+06, [2] = 1e-05, [3] = inf ]"),
    "escapes": ("", "string s;", "le", "\x1b[2J\t\"é\"?\\\x01\0".encode(),
                r's = "\e[2J\t\"é\"\?\\\x01"'),
    "text": ("", f"{CHAR} a[4]; u8 _n; {CHAR} b[_n];", "le", b"ab\0d\2xy",
             'a = "ab", n = 2, b = "xy"'),
    "alignment after a string": ("", "string s; integer { size = 8; align = 32; } a;", "le",
                                 b"abcd\0...\7", 's = "abcd", a = 7'),
    "arrays of varying elements": (
        "", "struct { u8 n; string s[n]; } a[2]; u8 z;", "le", b"\2a\0b\0\0\x09",
        'a = [ [0] = { n = 2, s = [ [0] = "a", [1] = "b" ] }, [1] = { n = 0, s = [ ] } ], z = 9'),
    "length by a path": ("", "struct { u8 n; } h; struct { u8 a[event.fields.h.n]; } b;", "le",
                         b"\1\5", "h = { n = 1 }, b = { a = [ [0] = 5 ] }"),
    "length in the event header": ("stream { event.header := struct { u8 size; }; };",
                                   "u8 a[stream.event.header.size];", "le", b"\1\5",
                                   "a = [ [0] = 5 ]"),
    "named types": (
        "typedef u8 pair[2]; typealias u8 := unsigned char; enum side : u8 { A, B = 0x5 ... 07, };"
        "variant choice { pair A; string B; }; struct point { unsigned char x, y; };",
        "enum side t; variant choice <t> v; struct point p;", "le", b"\6hi\0\1\2",
        't = ( "B" : container = 6 ), v = { "hi" }, p = { x = 1, y = 2 }'),
    "an inner alias": ("", "struct { typealias u16 := word; word a; } s; u8 b;", "le", b"\1\1\2",
                       "s = { a = 257 }, b = 2"),
    "numbers in brackets": ("", "integer { size = (8); } a[(1)][+1];", "le", b"\5",
                            "a = [ [0] = [ [0] = 5 ] ]"),
    "pointers": ("typealias u16 := u8 *;", "u8 *a, b, *c;", "be", b"\1\2\3\4\5",
                 "a = 0x102, b = 3, c = 0x405"),
    "no label": ("", "enum : s8 { A = -3 ... 3 } a; enum : s8 { A = -3 ... 3 } b;", "le",
                 b"\xff\x04", 'a = ( "A" : container = -1 ), b = ( <unknown> : container = 4 )'),
}


@pytest.mark.parametrize("name", TSDL)
def test_a_ctf_1_field_is_printed_as_babeltrace_prints_it(eosin, tmp_path, name):
    before, fields, order, data, expected = TSDL[name]
    write_trace(tmp_path, bare(fields, before, order), s=data)
    assert eosin("print", tmp_path).stdout == f"e: {{ {expected} }}\n"
    if shutil.which("babeltrace2"):
        assert subprocess.check_output(["babeltrace2", tmp_path]).decode() == (
            f"e: {{ {expected} }}\n")


def test_tsdl_that_babeltrace_refuses_is_read_by_the_specification(eosin, tmp_path):
    write_trace(tmp_path, bare(r'enum : u8 { "\u00e9\U0001D11E\user" } const a;'), s=b"\0")
    assert eosin("print", tmp_path).stdout == 'e: { a = ( "é𝄞user" : container = 0 ) }\n'


@pytest.mark.parametrize("fields, message", [
    ("u32 a:4;", "write integer { size = BITS; } a"), ("u8 a[-1];", "must be 0 or more"),
    ("u8 a, *b;", 'the type "u8 *" is not declared')])
def test_a_declaration_that_cannot_be_read_is_explained(eosin, tmp_path, fields, message):
    assert message in eosin("info", write_trace(tmp_path, bare(fields)), status=1).stderr


def test_an_event_may_be_larger_than_a_read(eosin, tmp_path):
    write_trace(tmp_path, bare("string s;"), s=b"a\0" + b"x" * 3_000_000 + b"\0b\0")
    assert [len(item["fields"]["s"]) for item in printed(eosin("print", "--json", tmp_path))] == [
        1, 3_000_000, 1]


@pytest.mark.parametrize("order", "<>")
def test_metadata_may_come_in_packets(eosin, tmp_path, order):
    text = bare("u8 n;").encode()
    parts = [text[at:at + 100] for at in range(0, len(text), 100)]
    packets = b"".join(struct.pack(order + "I16sIII5B", 0x75D11D57, UUID, 0, 8 * (37 + len(part)),
                                   8 * 160, 0, 0, 0, 1, 8) + part.ljust(123, b"\0")
                       for part in parts)
    assert numbers(eosin("print", "--json", write_trace(tmp_path, packets + b"\n", s=b"\7"))) == [7]
    assert "ends inside" in eosin("info", write_trace(tmp_path, packets[:250]), status=1).stderr


def test_a_short_time_stamp_wraps_and_a_slow_clock_is_scaled(eosin, tmp_path):
    text = bare("u8 n;", "clock { name = c; freq = 1000; offset_s = 5; offset = -1500; };"
                "stream { event.header := struct {"
                "integer { size = 8; map = clock.c.value; } timestamp; }; };")
    done = eosin("print", "--json", write_trace(tmp_path, text, s=bytes([250, 1, 4, 2])))
    assert [item["time"] for item in printed(done)] == [3_750_000_000, 3_760_000_000]


def test_streams_and_traces_are_merged_by_time(eosin, tmp_path):
    def stream(start, instance):
        return packet([tick(n) for n in range(start, 300, 3)], 0, 300_000, instance=instance)
    write_trace(tmp_path / "one", metadata(), a=stream(0, 0), b=stream(1, 1))
    write_trace(tmp_path / "deep/two", metadata("other"), a=stream(2, 2))
    assert numbers(eosin("print", "--json", tmp_path)) == list(range(300))


def test_more_streams_than_descriptors_can_be_merged(eosin, tmp_path):
    streams = {f"s{n}": packet([tick(n), tick(n + 1500)], 0, 10**7, instance=n)
               for n in range(1500)}
    write_trace(tmp_path, metadata(), **streams)
    done = subprocess.run(["sh", "-c", 'ulimit -n 256 && exec "$@"', "sh", EOSIN, "print", "--json",
                           tmp_path], capture_output=True, text=True, check=True)
    assert numbers(done) == list(range(3000))


def test_a_stream_goes_on_over_files_and_chunks(eosin, tmp_path):
    write_trace(tmp_path / "early", metadata(), z=ten_ticks(0), a=ten_ticks(1, discarded=4))
    write_trace(tmp_path / "after", metadata(events="event { name = late; id = 1; };"),
                a=ten_ticks(3, discarded=6))
    info = json.loads(eosin("info", "--json", tmp_path).stdout)
    assert (info["events"], info["discarded"], info["lost_packets"], info["streams"]) == (
        30, 6, 1, 1)
    assert info["last_ns"] == EPOCH_NS + 40_000


def test_a_packet_that_two_snapshots_hold_is_read_once(eosin, tmp_path):
    write_trace(tmp_path / "1", metadata(), s=ten_ticks(0) + ten_ticks(1))
    write_trace(tmp_path / "2", metadata(), s=ten_ticks(1) + ten_ticks(2))
    done = eosin("print", "--json", tmp_path)
    assert numbers(done) == list(range(1, 31))
    assert "overlap" in done.stderr


def test_a_length_may_come_from_the_env(eosin, tmp_path):
    write_trace(tmp_path, bare("u8 n[env.size];", "env { size = 2; };"), s=b"\1\2")
    assert numbers(eosin("print", "--json", tmp_path)) == [[1, 2]]


def test_the_byte_order_may_be_declared_last(eosin, tmp_path):
    text = TYPES + "event { fields := struct { enum : u16 { A } n; }; };"
    text += "trace { byte_order = be; };"
    assert numbers(eosin("print", "--json", write_trace(tmp_path, text, s=b"\1\0"))) == [256]


def fixed(kind, length, order="little-endian", **more):
    return {"type": f"fixed-length-{kind}", "length": length, "byte-order": order,
            **{name.replace("_", "-"): value for name, value in more.items()}}


def structure(**members):
    return {"type": "structure", "member-classes": [
        {"name": name, "field-class": kind} for name, kind in members.items()]}


def dependent(kind, path, **more):
    role = "selector" if kind in ("variant", "optional") else "length"
    return {"type": kind, f"{role}-field-location": {"path": path},
            **{name.replace("_", "-"): value for name, value in more.items()}}


def option(low, high, kind):
    return {"selector-field-ranges": [[low, high]], "field-class": kind}


def one_event(payload):
    return ctf2({"type": "field-class-alias", "name": "u8",
                 "field-class": fixed("unsigned-integer", 8)}, {"type": "data-stream-class"},
                {"type": "event-record-class", "name": "e", "payload-field-class": payload})


@pytest.fixture
def eosin2(eosin, tmp_path_factory):
    """The command, if it was built to read CTF 2."""
    probe = eosin("info", write_trace(tmp_path_factory.mktemp("probe"), ctf2()), status=None)
    if "built without" in probe.stderr:
        pytest.skip("eosin was built without json-c")
    return eosin


# Each has its members, data, the payload's text, and its JSON.
CTF2 = {
    "variable-length integers": (
        dict(a={"type": "variable-length-unsigned-integer"},
             b={"type": "variable-length-signed-integer"}), b"\xff" * 9 + b"\1\xc0\xbb\x78",
        "a = 18446744073709551615, b = -123456", {"a": 2**64 - 1, "b": -123456}),
    "reversed bits": (dict(a=fixed("unsigned-integer", 8, bit_order="last-to-first")), b"\1",
                      "a = 128", {"a": 128}),
    "bit map": (dict(a=fixed("bit-map", 8, flags={"W": [[1, 1]], "R": [[0, 0]], "X": [[2, 7]]})),
                b"\3", 'a = 0x3 { "R", "W" }', {"a": 3}),
    "half-precision real": (dict(a=fixed("floating-point-number", 16)), struct.pack("<e", -1.5),
                            "a = -1.5", {"a": -1.5}),
    "wide strings": (
        dict(a={"type": "null-terminated-string", "encoding": "utf-16be"},
             b={"type": "static-length-string", "length": 8, "encoding": "utf-32le"}),
        "é𝄞\0".encode("utf-16-be") + "€\0".encode("utf-32-le"), 'a = "é𝄞", b = "€"',
        {"a": "é𝄞", "b": "€"}),
    "blob": (dict(n="u8", a=dependent("dynamic-length-blob", ["n"])), b"\2\xab\1",
             "n = 2, a = { ab 01 }", {"n": 2, "a": "ab01"}),
    "optionals": (
        dict(t=fixed("boolean", 8), a=dependent("optional", ["t"], field_class="u8"), n="u8",
             b=dependent("optional", ["n"], field_class="u8", selector_field_ranges=[[9, 9]])),
        b"\4\5\6", "t = true, a = { 5 }, n = 6, b = <none>",
        {"t": True, "a": 5, "n": 6, "b": None}),
    "a length inside a variant": (
        dict(t="u8", v=dependent("variant", ["t"], options=[
            option(0, 0, structure(n="u8")), option(1, 2**64 - 1, structure(pad="u8", n="u8"))]),
            s=structure(a=dependent("dynamic-length-string", [None, "v", "n"]))), b"\1\x09\2hi",
        't = 1, v = { { pad = 9, n = 2 } }, s = { a = "hi" }',
        {"t": 1, "v": {"pad": 9, "n": 2}, "s": {"a": "hi"}}),
    "names stay as they are": ({"_a b\x1b": "u8"}, b"\1", r"_a b\e = 1", {"_a b\x1b": 1}),
}


@pytest.mark.parametrize("name", CTF2)
def test_a_ctf_2_field_is_read(eosin2, tmp_path, name):
    members, data, text, fields = CTF2[name]
    write_trace(tmp_path, one_event(structure(**members)), s=data)
    assert eosin2("print", tmp_path).stdout == f"e: {{ {text} }}\n"
    assert printed(eosin2("print", "--json", tmp_path))[0]["fields"] == fields


def test_ctf_2_finds_the_clock_and_the_class_by_their_roles(eosin2, tmp_path):
    header = structure(which=fixed("unsigned-integer", 8, roles=["event-record-class-id"]),
                       when={"type": "variable-length-unsigned-integer",
                             "roles": ["default-clock-timestamp"]})
    write_trace(tmp_path, ctf2(
        {"type": "clock-class", "id": "c", "frequency": 10**6,
         "offset-from-origin": {"seconds": 2}},
        {"type": "data-stream-class", "default-clock-class-id": "c",
         "event-record-header-field-class": header},
        {"type": "event-record-class", "id": 7, "name": "e"}), s=bytes([7, 100, 7, 1]))
    assert [item["time"] for item in printed(eosin2("print", "--json", tmp_path))] == [
        2_000_100_000, 2_000_129_000]


@pytest.mark.parametrize("text, message", [
    (ctf2()[:-3], "line 3, column 14: the text ends"),
    (ctf2() + '\x1e{"type": trace}', "line 5, column 13: this is not JSON"),
    (ctf2({"type": "clock-class", "id": "c"}), 'line 5, column 2: clock-class: "frequency" is mis'),
    (one_event(structure(a="u9")), 'field a: the alias "u9" is not declared'),
    (one_event(structure(a=fixed("unsigned-integer", 128))), "1 to 64 bits"),
    ('\x1e{"type": "preamble", "version": 2, "extensions": {"acme": {"zip": 1}}}', '"acme"'),
    (ctf2() + "\x1e" + "[" * 100_000, "the limit of"),
], ids=["cut", "syntax", "property", "alias", "wide", "extension", "nesting"])
def test_malformed_ctf_2_metadata_is_explained(eosin2, tmp_path, text, message):
    assert message in eosin2("info", write_trace(tmp_path, text), status=1).stderr


def test_the_worked_traces_are_read_as_babeltrace_reads_them(eosin2, cases):
    done = subprocess.run([sys.executable, cases / "check", EOSIN, "ctf"], capture_output=True,
                          text=True)
    assert done.returncode == 0, done.stdout
