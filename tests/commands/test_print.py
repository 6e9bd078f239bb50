"""eosin print, and the options that all reading commands share."""
import json
import os
import select
import shutil
import struct
import subprocess

import pytest

from conftest import EOSIN
from handmade import (EPOCH_NS, HEAD_SIZE, MAIN, Thread, bare, event, metadata, numbers, packet,
                      printed, ten_ticks, tick, write_trace)

EAST = {**os.environ, "TZ": "EAST-2"}
NOTE = 'event { name = "app:note"; id = 1; fields := struct { string _text; }; };'


@pytest.fixture
def trace(tmp_path):
    return write_trace(tmp_path, metadata(), s=b"".join(map(ten_ticks, range(3))))


@pytest.mark.parametrize("options, start", [
    ([], "[10:00:00.000002000] (+0.000001000)"),
    (["--clock-gmt"], "[08:00:00.000002000] (+0.000001000)"),
    (["--clock-date", "--no-delta"], "[2027-01-15 10:00:00.000002000]"),
    (["--clock-seconds"], "[1800000000.000002000] (+0.000001000)"),
    (["--clock-cycles"], "[00000000000000002000] (+000000001000)"),
])
def test_times_have_babeltraces_forms(eosin, trace, options, start):
    text = eosin("print", trace, *options, env=EAST).stdout
    assert text.splitlines()[1] == f"{start} box app:tick: {{ vtid = 10 }}, {{ n = 2 }}"
    if shutil.which("babeltrace2"):
        assert text == subprocess.check_output(["babeltrace2", *options, trace], env=EAST,
                                               text=True)


def test_color_is_given_when_asked_for(eosin, trace):
    assert "\x1b[36mn\x1b[0m = \x1b[1m1\x1b[0m" in eosin("print", trace, "--color=always").stdout
    assert "auto, always or never" in eosin("print", trace, "--color=red", status=2).stderr


def test_json_has_what_eosins_packets_say_of_each_thread(eosin, tmp_path):
    other = Thread(70_000, 1, 2, "worker", "container")
    write_trace(tmp_path, metadata("eosin"),
                s=packet([tick(1), tick(2, vtid=70_000)], 0, 2000, threads=[other, MAIN]))
    assert printed(eosin("print", "--json", tmp_path)) == [
        {"time": EPOCH_NS + n * 1000, "name": "app:tick", "fields": {"n": n},
         "context": thread._asdict()} for n, thread in ((1, MAIN), (2, other))]
    assert "worker" not in eosin("print", tmp_path).stdout
    assert numbers(eosin("print", "--json", tmp_path, "--filter", '$ctx.procname == "w*"')) == [2]


def test_a_loss_is_reported_between_the_events_around_it(tmp_path):
    write_trace(tmp_path, metadata(), s=ten_ticks(0) + ten_ticks(1),
                losses=packet([], 0, 5500, 0, 0, 1) + packet([], 5500, 7000, 1, 1234, 1))
    lines = subprocess.check_output([EOSIN, "print", "--clock-seconds", tmp_path], text=True,
                                    stderr=subprocess.STDOUT).splitlines()
    assert "n = 5 " in lines[4] and "n = 6 " in lines[6]
    assert lines[5] == ("eosin: 1,234 events lost between 1800000000.000005500 and "
                        f"1800000000.000007000, in {tmp_path}/losses")


@pytest.mark.parametrize("begin, end", [
    ("1800000000.000012", "1800000000.000014"), ("+11us", "13us"),
    ("10:00:00.000012", "2027-01-15 10:00:00.000014"), (EPOCH_NS + 12_000, EPOCH_NS + 14_000)])
def test_a_range_includes_both_its_ends(eosin, trace, begin, end):
    done = eosin("print", "--json", trace, "--begin", begin, "--end", end, env=EAST)
    assert numbers(done) == [12, 13, 14]


def test_packets_outside_the_range_are_not_decoded(eosin, tmp_path):
    def spoilt(sequence):
        return ten_ticks(sequence)[:HEAD_SIZE].ljust(len(ten_ticks(0)), b"\x63")
    write_trace(tmp_path, metadata(), s=spoilt(0) + ten_ticks(1) + spoilt(2))
    done = eosin("print", "--json", tmp_path, "--begin", EPOCH_NS + 11_000, "--end",
                 EPOCH_NS + 12_000)
    assert (numbers(done), done.stderr) == ([11, 12], "")


@pytest.mark.parametrize("options, message", [
    (["--begin", "soon"], '--begin: "soon" is not a time'),
    (["--end", "2027-02-31 10:00"], "is not a time"),
    (["--begin", "2s", "--end", "1s"], "later than"),
    (["-e", "app:tock"], "app:tick"),
    (["--filter", "m > 1"], '"n"'),
])
def test_a_mistaken_option_is_a_usage_error(eosin, trace, options, message):
    assert message in eosin("print", trace, *options, status=2).stderr


def test_a_range_needs_a_clock(eosin, tmp_path):
    write_trace(tmp_path, bare("u8 n;"), s=b"\1")
    assert "no clock" in eosin("print", tmp_path, "--end", "1s", status=2).stderr


def test_events_are_chosen_by_name_and_by_content(eosin, tmp_path):
    write_trace(tmp_path, metadata(events=NOTE),
                s=packet([tick(1), event(1, 1500, b"hi\0"), tick(2)], 0, 2000))
    assert [item["fields"] for item in printed(eosin("print", "--json", tmp_path, "-e", "*note"))
            ] == [{"text": "hi"}]
    assert numbers(eosin("print", "--json", tmp_path, "--filter", "n > 1")) == [2]


@pytest.mark.parametrize("restore_signals", [True, False], ids=["sigpipe", "sigpipe ignored"])
def test_a_closed_pipe_ends_it_quietly(tmp_path, restore_signals):
    write_trace(tmp_path, bare("u8 n;"), s=b"\1" * 1_000_000)
    with subprocess.Popen([EOSIN, "print", tmp_path], stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, restore_signals=restore_signals) as child:
        assert child.stdout.readline() == b"e: { n = 1 }\n"
        child.stdout.close()
        assert child.stderr.read() == b""


def test_info_too_is_quiet_when_its_pipe_has_closed(trace):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([EOSIN, "info", trace], stdout=writer, stderr=subprocess.PIPE,
                          restore_signals=False)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_full_disk_is_an_error(trace):
    with open("/dev/full", "wb") as full:
        done = subprocess.run([EOSIN, "print", trace], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 1 and b"No space left" in done.stderr


def test_follow_keeps_up_with_new_packets_files_and_classes(tmp_path):
    second = ten_ticks(1)
    write_trace(tmp_path, metadata(), s=ten_ticks(0) + second[:100])
    child = subprocess.Popen([EOSIN, "print", "--json", "--follow", tmp_path], bufsize=0,
                             stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    def next_fields():
        assert select.select([child.stdout], [], [], 10)[0], "nothing more was printed"
        return json.loads(child.stdout.readline())["fields"]

    try:
        assert [next_fields()["n"] for _ in range(10)] == list(range(1, 11))
        with open(tmp_path / "s", "ab") as stream:
            stream.write(second[100:])
        assert [next_fields()["n"] for _ in range(10)] == list(range(11, 21))

        (tmp_path / ".new").write_text(metadata(events=NOTE))
        (tmp_path / ".new").rename(tmp_path / "metadata")
        (tmp_path / "t").write_bytes(packet([event(1, 30_000, struct.pack("3s", b"hi"))], 30_000,
                                            30_000, instance=1))
        assert next_fields() == {"text": "hi"}

        child.stdout.close()
        assert child.wait(10) == 0
        assert child.stderr.read() == b""
    finally:
        child.kill()
        child.wait()


@pytest.mark.parametrize("options, wanted, said", [
    (["-e", "app:note"], [{"text": "hi"}], 'so far, the trace has no event "app:note"'),
    (["-e", "app:note,app:tick"], [{"n": 1}, {"text": "hi"}, {"n": 2}], "so far"),
    (["--filter", 'text == "hi"'], [{"text": "hi"}], 'no field "text"'),
    (["--begin", "+1us"], [{"n": 2}], "")])
def test_follow_waits_for_what_its_options_need(tmp_path, options, wanted, said):
    write_trace(tmp_path, metadata())
    with subprocess.Popen([EOSIN, "print", "--json", "--follow", tmp_path, "--end",
                           str(EPOCH_NS + 2000), *options], stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, text=True) as child:
        try:
            with pytest.raises(subprocess.TimeoutExpired):
                child.wait(0.5)
            (tmp_path / ".new").write_text(metadata(events=NOTE))
            (tmp_path / ".new").rename(tmp_path / "metadata")
            (tmp_path / "s").write_bytes(
                packet([tick(1), event(1, 1500, b"hi\0"), tick(2), tick(3)], 0, 3000))
            stdout, stderr = child.communicate(timeout=20)
        finally:
            child.kill()
    assert [json.loads(line)["fields"] for line in stdout.splitlines()] == wanted
    assert child.returncode == 0 and said in stderr
