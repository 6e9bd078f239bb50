"""`eosin export --format ctf` and `ctf2`."""
import json
import random
import re
import resource
import struct
import subprocess

import pytest

from conftest import EOSIN
from handmade import (EPOCH_NS, HEAD_SIZE, MAIN, TICK_SIZE, Thread, bare, ctf2, event, metadata,
                      numbers, packet, printed, ten_ticks, tick, write_trace)
from test_trace_formats import (CTF2, TSDL, dependent, eosin2, fixed, one_event,  # noqa: F401
                                option, structure)

both = pytest.mark.parametrize("form", ["ctf", "ctf2"])
PACKET_SIZE = len(ten_ticks(0))


def babeltrace(folder):
    """Its text. It may warn of losses, and of nothing else."""
    done = subprocess.run(["babeltrace2", folder], capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stderr[-2000:]
    assert [line for line in done.stderr.splitlines() if "discarded" not in line] == []
    return done.stdout


class Export:
    """A result, which must open with no damage, and in babeltrace2 too if it is CTF 1.8."""

    def __init__(self, eosin, path, form, said=""):
        self.path, self.said = path, said
        self.info = json.loads(eosin("info", "--json", path).stdout)
        self.json = eosin("print", "--json", path)
        self.text = eosin("print", path).stdout
        self.losses = [(loss["kind"], loss["count"], loss["begin_ns"], loss["end_ns"])
                       for loss in self.info["losses"]]
        if form == "ctf":
            assert_same_text(babeltrace(path), self.text)


def assert_same_text(theirs, ours):
    """babeltrace2 2.0 shows an earlier event's text in place of an empty string."""
    assert theirs.count("\n") == ours.count("\n")
    for their_line, our_line in zip(theirs.split("\n"), ours.split("\n")):
        if their_line != our_line:
            our_line = our_line.replace("<unknown>: ", ": ") if their_line[0] == ":" else our_line
            assert re.fullmatch('".*"'.join(map(re.escape, our_line.split('""'))), their_line)


@pytest.fixture
def export(eosin2, tmp_path_factory):  # noqa: F811
    def run(source, form, *options, status=0, **run_options):
        path = tmp_path_factory.mktemp("export")
        done = eosin2("export", source, "--format", form, "-o", path, *options, status=status,
                      **run_options)
        return Export(eosin2, path, form, done.stderr)
    return run


def assert_values_kept(old, new):
    """Allows for what CTF 1.8 makes of the types that only CTF 2 has."""
    if isinstance(old, dict):
        for name, value in old.items():
            assert_values_kept(value, new[re.sub(r"\W", "_", name, flags=re.ASCII)])
    elif isinstance(old, list):
        assert len(old) == len(new)
        for pair in zip(old, new):
            assert_values_kept(*pair)
    elif isinstance(old, str) and isinstance(new, list):
        assert bytes(new).hex() == old
    else:
        assert new == old or (old, new) == (None, {})


def at(microseconds):
    return EPOCH_NS + 1000 * microseconds


def exported_env(env):
    text = json.dumps(env)
    is_old_barectf = env.get("tracer_name") == "barectf" and env.get("tracer_major", 3) < 3
    return text.replace('"tracer_major"', '"original_tracer_major"') if is_old_barectf else text


@both
def test_the_worked_traces_keep_their_events_and_losses(eosin, export, cases, form):
    for source in sorted((cases / "traces").iterdir()):
        old, new = Export(eosin, source, None), export(source, form)
        if new.json.stdout != old.json.stdout:
            assert (form, source.name[:4], "note:" in new.said) == ("ctf", "ctf2", True)
            assert_values_kept(printed(old.json), printed(new.json))
        elif "note:" not in new.said:
            assert new.text.splitlines() == old.text.splitlines(), source.name
        assert [(kind, count, end) for kind, count, _, end in new.losses] == [
            (kind, count, end) for kind, count, _, end in old.losses], source.name
        assert sorted(json.dumps(trace["env"]) for trace in new.info["traces"]) == sorted(
            exported_env(trace["env"]) for trace in old.info["traces"])


@both
@pytest.mark.parametrize("name", TSDL)
def test_a_ctf_1_field_keeps_its_type_and_value(export, tmp_path, form, name):
    before, fields, order, data, text = TSDL[name]
    result = export(write_trace(tmp_path, bare(fields, before, order), s=data), form)
    added = "a_length = 1, " if name == "length in the event header" else ""
    assert result.text == f"e: {{ {added}{text} }}\n"
    assert ("note:" in result.said) == bool(added)


@pytest.mark.parametrize("name", CTF2)
def test_a_ctf_2_field_is_kept_or_gets_its_nearest_form(export, tmp_path, name):
    members, data, text, fields = CTF2[name]
    write_trace(tmp_path, one_event(structure(**members)), s=data * 3)
    same, lowered = export(tmp_path, "ctf2"), export(tmp_path, "ctf")
    assert (same.text, "note:" in same.said) == (f"e: {{ {text} }}\n" * 3, False)
    assert_values_kept([fields] * 3, [item["fields"] for item in printed(lowered.json)])
    assert ("note:" in lowered.said) == (name != "reversed bits")


def test_ranges_that_choose_an_option_become_labels(export, tmp_path):
    def choice(selector, split):
        return dependent("variant", [selector], options=[
            {"name": "int", **option(-128, split, "u8")},
            option(split + 1, 127, {"type": "null-terminated-string"})])
    write_trace(tmp_path, one_event(structure(
        t=fixed("signed-integer", 8), a=choice("t", -1), b=choice("t", -1),
        c={"type": "static-length-array", "length": 1, "element-field-class": choice("t", 5)})),
        s=b"\xff\1\2\3" + b"\1x\0y\0\4")
    assert [item["fields"] for item in printed(export(tmp_path, "ctf").json)] == [
        {"t": -1, "a": 1, "b": 2, "c": [{"selector": 0, "value": 3}]},
        {"t": 1, "a": "x", "b": "y", "c": [{"selector": 0, "value": 4}]}]
    assert printed(export(tmp_path, "ctf2").json)[0]["fields"] == dict(t=-1, a=1, b=2, c=[3])


def test_a_selector_in_another_structure_is_repeated_before_its_variant(export, tmp_path):
    tag, options = "enum : u8 { A, B }", "{ u8 A; string B; }"
    text = bare(f"struct {{ {tag} t; }} h; variant <h.t> {options} v;"
                f"variant <stream.event.context.c> {options} w;",
                f"stream {{ event.context := struct {{ {tag} c; }}; }};")
    result = export(write_trace(tmp_path, text, s=b"\0\1x\0\7"), "ctf")
    assert printed(result.json)[0]["fields"] == {
        "h": {"t": 1}, "v_selector": 1, "v": "x", "w_selector": 0, "w": 7}


def test_a_path_to_a_length_spells_each_name_as_it_is_declared(export, tmp_path):
    text = bare("struct { u8 n; } __n; u8 n; u8 a[__n.n]; u8 b[stream.packet.context.cpu_id];",
                "stream { packet.context := struct { u8 cpu_id; }; };")
    result = export(write_trace(tmp_path, text, s=b"\1\2\3\4\5\6"), "ctf")
    assert printed(result.json)[0]["fields"] == {"_n": {"n": 2}, "n": 3, "a": [4, 5], "b": [6]}


def test_names_that_ctf_1_forbids_are_changed_and_stay_distinct(export, tmp_path):
    names = ["a b", "a_b", "_x", "x", "_int", "int", "", "9"]
    write_trace(tmp_path, ctf2(
        {"type": "trace-class", "environment": {"a.b": 1, "event": "x"}},
        {"type": "clock-class", "id": "the clock", "frequency": 1000},
        {"type": "data-stream-class", "id": 2**40, "default-clock-class-id": "the clock",
         "packet-context-field-class": structure(packet_size=fixed("unsigned-integer", 8))},
        {"type": "event-record-class", "name": "e", "data-stream-class-id": 2**40,
         "payload-field-class": structure(**{n: fixed("unsigned-integer", 8) for n in names})}),
        s=bytes(range(1, 10)))
    result = export(tmp_path, "ctf")
    item, = printed(result.json)
    assert item["fields"] == {"a_b_2": 2, "a_b": 3, "_x": 4, "x": 5, "_int": 6, "int_2": 7,
                              "unnamed": 8, "9": 9}
    assert item["context"] == {"packet_size_2": 1}
    assert result.info["traces"][0]["env"] == {"a_b": 1, "_event": "x"}


@both
def test_padding_is_made_anew_when_events_are_left_out(export, tmp_path, form):
    text = bare("u8 n; string s; integer { size = 64; align = 64; } w; integer { size = 3; } b;")
    data = b""
    for n in range(20):
        data += bytes(-len(data) % 8) + bytes([n]) + b"x" * n + b"\0"
        data += bytes(-len(data) % 8) + struct.pack("<QB", 1000 + n, n % 8)
    result = export(write_trace(tmp_path, text, s=data), form, "--filter", "n % 3 == 1")
    assert [item["fields"] for item in printed(result.json)] == [
        {"n": n, "s": "x" * n, "w": 1000 + n, "b": n % 8} for n in range(1, 20, 3)]


@both
def test_times_survive_gaps_that_short_stamps_cannot_span(export, tmp_path, form):
    steps = [tick(n, n * 10**7) for n in range(1, 1001)]
    write_trace(tmp_path, metadata(), s=packet(steps, 0, 10**10))
    result = export(tmp_path, form, "--filter", "n < 3 || n == 100 || n == 1000")
    assert [item["time"] - EPOCH_NS for item in printed(result.json)] == [
        10**7, 2 * 10**7, 10**9, 10**10]


@both
def test_log_levels_and_large_ids_are_kept(export, tmp_path, form):
    write_trace(tmp_path, metadata(events="event { name = far; id = 70000; loglevel = 4; };"),
                s=packet([event(70000, 5, b"", extended=True), tick(1)], 0, 1000))
    there = export(tmp_path, form)
    assert [item["name"] for item in printed(there.json)] == ["far", "app:tick"]
    assert "loglevel = 4;" in (export(there.path, "ctf").path / "metadata").read_text()


@both
def test_trimming_keeps_the_losses_in_its_range(export, tmp_path, form):
    write_trace(tmp_path, metadata(), s=ten_ticks(0) + ten_ticks(1, discarded=3)
                + ten_ticks(2, discarded=3) + ten_ticks(4, discarded=10)
                + ten_ticks(5, discarded=10) + ten_ticks(6, discarded=15))
    assert export(tmp_path, form).losses == [
        ("events", 3, at(10), at(20)), ("packets", 1, at(30), at(41)),
        ("events", 7, at(30), at(50)), ("events", 5, at(60), at(70))]
    part = export(tmp_path, form, "--begin", at(25), "--end", at(55))
    assert numbers(part.json) == [*range(25, 31), *range(41, 56)]
    assert part.losses == [("packets", 1, at(30), at(41)), ("events", 7, at(30), at(50))]
    nothing = export(tmp_path, form, "--filter", "n == 0")
    assert (nothing.info["events"], nothing.info["discarded"]) == (0, 15)


def overwritten(data, offset, new):
    return data[:offset] + new + data[offset + len(new):]


THREE = ten_ticks(0) + ten_ticks(1) + ten_ticks(2)
ALL = list(range(1, 31))

# Each has a stream, the export's status, the events that are left, and when the others were.
FAULTS = {
    "torn packet": (THREE[:2 * PACKET_SIZE + HEAD_SIZE + 4 * TICK_SIZE + 3], 3, ALL[:24], (24, 24)),
    "corrupt header": (overwritten(THREE, PACKET_SIZE, b"????"), 3, ALL[:10] + ALL[20:], (10, 21)),
    "corrupt first header": (overwritten(THREE, 0, b"????"), 3, ALL[10:], (11, 11)),
    "unknown id": (overwritten(THREE, HEAD_SIZE + 2 * TICK_SIZE, b"\x09"), 3, ALL[:2] + ALL[10:],
                   (2, 10)),
    "zero tail": (THREE + bytes(5000), 0, ALL, None),
    "time goes backwards": (ten_ticks(1) + packet([tick(n) for n in ALL[:10]], 1000, 10_000, 2),
                            3, ALL[:20], None),
    "events after their packet": (packet([tick(n) for n in ALL], 0, 5000), 0, ALL, None),
    "no end time": (packet([tick(n) for n in ALL], 1000, 0), 0, ALL, None),
}


@both
@pytest.mark.parametrize("name", FAULTS)
def test_damage_is_repaired_and_what_it_cost_is_recorded(export, tmp_path, form, name):
    data, status, kept, lost = FAULTS[name]
    result = export(write_trace(tmp_path, metadata(), s=data), form, status=status)
    assert [(item["fields"]["n"], item["time"]) for item in printed(result.json)] == [
        (n, at(n)) for n in kept]
    assert result.losses == ([("packets", 1, *map(at, lost))] if lost else [])


def test_babeltrace_opens_a_repaired_trace_of_an_old_barectf(export, tmp_path):
    text = metadata("barectf", "tracer_major = 2; tracer_minor = 3; tracer_patch = 0;")
    write_trace(tmp_path, text, s=ten_ticks(0) + ten_ticks(1)[:HEAD_SIZE + TICK_SIZE])
    assert numbers(export(tmp_path, "ctf", status=3).json) == list(range(1, 12))


def test_damage_before_the_range_is_no_loss_in_it(export, tmp_path):
    write_trace(tmp_path, metadata(), s=FAULTS["corrupt header"][0])
    result = export(tmp_path, "ctf", "--begin", at(25), status=None)
    assert (numbers(result.json), result.losses) == (ALL[24:], [])


def test_time_that_keeps_going_back_is_stopped_at_a_limit(export, tmp_path):
    events = [tick(n, 1000 * (400 - n), extended=True) for n in range(300)]
    result = export(write_trace(tmp_path, metadata(), s=packet(events, 0, 400_000)), "ctf",
                    status=3)
    assert (sorted(numbers(result.json)), result.info["streams"]) == (list(range(300)), 256)
    assert "no stream could hold their own: 44" in result.said


def test_any_corruption_gives_a_trace_that_opens(eosin, export, tmp_path):
    chance = random.Random(1)
    for _ in range(40):
        data = bytearray(THREE)
        for _ in range(3):
            data[chance.randrange(len(data))] = chance.choice([0, 0xFF, chance.randrange(256)])
        write_trace(tmp_path, metadata(), s=data)
        readable = numbers(eosin("print", "--json", tmp_path, status=None))
        assert sorted(numbers(export(tmp_path, "ctf", status=None).json)) == sorted(readable)


@both
def test_eosins_threads_facts_flows_and_checksums_are_kept(eosin, export, tmp_path, form):
    fact = ('event { name = "app:fact"; id = 1; context := struct { u8 _replayed; };'
            "fields := struct { u8 _id; }; };")
    other = Thread(10, 77, 2, "other", "far")
    write_trace(tmp_path, metadata("eosin", 'eosin_flow_0 = "app:tick -> app:tick(n)";', fact),
                s=packet([event(1, 5, b"\1\7"), tick(1)], 0, 1000, threads=[MAIN])
                + ten_ticks(1, threads=[other]))
    old, new = Export(eosin, tmp_path, None), export(tmp_path, form)
    assert new.json.stdout == old.json.stdout
    assert [item["context"]["procname"] for item in printed(new.json)[1:3]] == ["main", "other"]
    assert (new.info["replayed"], new.info["traces"][0]["env"]) == (1, old.info["traces"][0]["env"])

    stream = new.path / "s"
    stream.write_bytes(overwritten(stream.read_bytes(), HEAD_SIZE + 8, b"\x55"))
    assert "checksum" in eosin("info", new.path, status=3).stderr


def test_traces_get_a_folder_each_and_chunks_share_one(eosin, export, tmp_path):
    write_trace(tmp_path / "ust/1", metadata(), s=ten_ticks(0))
    write_trace(tmp_path / "ust/2", metadata(), s=ten_ticks(1))
    write_trace(tmp_path / "kernel", metadata("other"),
                s=ten_ticks(2, instance=1))
    result = export(tmp_path, "ctf")
    assert sorted(str(path.relative_to(result.path)) for path in result.path.glob("*/*")) == [
        "kernel/metadata", "kernel/s", "ust-1/metadata", "ust-1/s"]
    assert numbers(result.json) == ALL


def test_more_streams_than_descriptors_are_written(export, tmp_path):
    write_trace(tmp_path, metadata(), **{f"s{n}": packet([tick(n), tick(n + 700)], 0, 10**7,
                                                         instance=n) for n in range(700)})
    result = export(tmp_path, "ctf2",
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32)))
    assert (numbers(result.json), result.info["streams"]) == (list(range(1400)), 700)


@pytest.mark.unsanitized
def test_memory_does_not_grow_with_the_trace(tmp_path):
    write_trace(tmp_path / "in", bare("string s;"), s=(b"x" * 99 + b"\0") * 600_000)
    subprocess.run([EOSIN, "export", tmp_path / "in", "--format", "ctf", "-o", tmp_path / "out"],
                   preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (8 << 20, 8 << 20)),
                   check=True, capture_output=True)
    assert (tmp_path / "out/s").stat().st_size > 60_000_000


def test_a_failed_write_is_reported_and_leaves_nothing(eosin, tmp_path):
    write_trace(tmp_path / "in", bare("u8 n;"), s=b"\1" * 50_000)
    done = eosin("export", tmp_path / "in", "--format", "ctf", "-o", tmp_path / "out", status=1,
                 preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9999, 9999)))
    assert f"cannot write {tmp_path}/out/s: File too large" in done.stderr
    assert not (tmp_path / "out").exists()
