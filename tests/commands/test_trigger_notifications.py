"""Notifications, through libeosin-ctl and list-triggers --follow, and conditions about sessions."""
import json
from pathlib import Path

from rig import EOSIN, PROGRAMS, PUPPET, Trace, run, wait_until
from test_triggers import ON_EVENT, lines_of, listed, start_session


def subscriber(rig, daemon, *arguments):
    daemon("list-triggers")
    started = rig.start([PROGRAMS / "subscriber", *arguments])
    started.tell("0")
    return started


def test_a_program_receives_captured_values_with_their_types(rig, daemon):
    listener = subscriber(rig, daemon)
    run(PUPPET, "mixed 2")
    assert listener.tell("2").splitlines() == [
        "T0 1 integer:0 string:AAPL real:0 array:1 integer:0 unavailable unavailable",
        "T0 2 integer:1 string:EUR/USD real:0.5 array:2 integer:1 integer:7 integer:7 unavailable"]
    assert listener.tell("remove") == "fired 2\n"


def test_a_transient_trigger_keeps_to_its_process_and_ends_with_its_connection(rig, daemon):
    watched = rig.puppet()
    listener = subscriber(rig, daemon, watched.pid)
    run(PUPPET, "mixed 5")
    watched.tell("mixed 1")
    assert listed(daemon)["counts"]["fired"] == 1
    assert "shop:order" not in (rig.runtime / "daemon.json").read_text()
    listener.close()
    wait_until(lambda: not daemon.json("list-triggers")["triggers"])


def test_a_subscriber_that_does_not_read_is_told_how_many_it_missed(rig, daemon):
    listener = subscriber(rig, daemon)
    run(PUPPET, "mixed 15000")
    wait_until(lambda: listed(daemon)["counts"]["fired"] == 15_000)
    heard = [line.split()[:2] for line in listener.tell("15000").splitlines()]
    assert "missed" in [word for word, _ in heard]
    position = 0
    for word, number in heard:
        position += int(number) if word == "missed" else 1
        assert word == "missed" or int(number) == position
    assert position == 15_000


def test_follow_prints_the_named_triggers_notifications_and_can_time_out(rig, daemon):
    daemon("add-trigger", "--name", "other", *ON_EVENT, "--action", "notify")
    daemon("add-trigger", "--name", "mine", *ON_EVENT, "--capture", "seq",
           "--capture", "$ctx.cpu_id", "--action", "notify")
    follower = rig.start([EOSIN, "list-triggers", "mine", "--follow", "--count", 2, "--json"])
    wait_until(lambda: "waiting" in follower.log.read_text())
    run(PUPPET, "emit 2")
    heard = [json.loads(line) for line in follower.process.communicate(timeout=60)[0].splitlines()]
    assert [(line["trigger"], line["captures"][0]["value"]) for line in heard] == [
        ("mine", 0), ("mine", 1)]
    assert heard[0]["captures"][1]["value"] >= 0
    assert "0 of 1 notifications" in daemon("list-triggers", "--follow", "--count", 1, "--timeout",
                                            "20ms", status=1).stderr


def test_a_session_is_stopped_once_it_has_consumed_a_size(rig, daemon):
    start_session(daemon, "web")
    daemon("add-trigger", "--condition", "session-consumed-size", "web", "--threshold", "100k",
           "--action", "stop-session", "web", "--action", "print-json", "out")
    puppet = rig.puppet("emit 1000")
    assert listed(daemon)["counts"]["fired"] == 0
    puppet.tell("emit 10000")
    line, = wait_until(lambda: lines_of(daemon.home / "out"))
    assert line["value"] >= 100 << 10 and line["session"] == "web"
    assert not daemon.request("describe")["result"]["active"]


def test_buffer_usage_fires_each_time_that_it_crosses_its_threshold(rig, daemon):
    daemon("create", "web", "--snapshot", "-o", "web")
    daemon("enable-channel", "-u", "small", "--subbuf-size", "256k", "--num-subbuf", 4)
    daemon("enable-event", "-u", "-a", "-c", "small")
    daemon("start")
    daemon("add-trigger", "--condition", "buffer-usage-high", "--threshold", "50%", "--channel",
           "small", "--action", "notify")
    daemon("add-trigger", "--condition", "buffer-usage-low", "--threshold", "64k", "--action",
           "notify")

    def fired():
        return [one["counts"]["fired"] for one in daemon.json("list-triggers")["triggers"]]
    assert fired() == [0, 1]
    for turn in (1, 2):
        run(PUPPET, "emit 80000")
        assert fired() == [turn, turn]
        daemon("clear")
        assert fired() == [turn, turn + 1]


def test_a_rotation_is_told_as_it_begins_and_with_its_whole_chunk(daemon):
    start_session(daemon, "web")
    daemon("add-trigger", "--condition", "session-rotation-ongoing",
           "--action", "print-json", "out")
    daemon("add-trigger", "--condition", "session-rotation-completed", "--session", "web",
           "--action", "run", 'cp -r "$EOSIN_CHUNK" copy', "--action", "print-json", "out")
    run(PUPPET, "emit 10")
    chunk = daemon.json("rotate")["path"]
    daemon("remove-trigger", "T0", "T1")
    chunks = {line["trigger"]: line.get("chunk") for line in lines_of(daemon.home / "out")}
    assert chunks["T0"] is None and Path(chunks["T1"]) == Path(chunk)
    assert Trace(daemon.home / "copy").info()["events"] == 10
