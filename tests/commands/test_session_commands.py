"""The session commands: what they ask of the daemon, and what they show."""
import json
import re
import shlex
import shutil

import pytest

from rig import PUPPET, Trace, wait_until


def channel_of(daemon, name="channel0"):
    [channel] = daemon.json("list", daemon.json("status")["name"], "-c", name)["channels"]
    return channel


def test_a_session_records_a_running_program(rig, daemon):
    puppet = rig.puppet()
    created = daemon("create", "web", "-o", "./deep/../trace//").stdout
    assert created == f"Session web created.\nIts trace goes to {daemon.home}/deep/../trace\n"
    daemon("destroy")
    daemon("create", "web", "-o", "../trace-web")
    daemon("enable-event", "-u", "test:*")
    daemon("start")
    puppet.tell("emit 1234")
    assert daemon("stop").stdout == ("Session web stopped: 1,234 events, none lost.\n"
                                     f"Its trace is in {rig.folder}/trace-web\n")
    assert Trace(rig.folder / "trace-web").sequences() == {0: list(range(1234))}


def test_names_and_folders_have_defaults(daemon, monkeypatch):
    first, second = daemon.json("create"), daemon.json("create")
    assert re.fullmatch(r"auto-\d{8}-\d{6}", first["name"]) and second["name"] != first["name"]
    assert first["output"] == f"{daemon.home}/eosin-traces/{first['name']}"
    for variable in ("LTTNG_HOME", "EOSIN_HOME"):
        monkeypatch.setenv(variable, str(daemon.home / variable))
        output = daemon.json("create", variable, "--snapshot")["snapshot_output"]
        folder = f"{daemon.home}/{variable}/eosin-traces/{variable}"
        assert re.fullmatch(re.escape(folder) + r"-\d{8}-\d{6}", output["path"])
    assert daemon.json("create", "url", f"-Ufile://{daemon.home}/u")["output"] == f"{daemon.home}/u"
    assert daemon.json("create", "none", "--no-output")["output"] is None


def test_create_stores_flows_and_rules(daemon):
    made = daemon.json("create", "--flow", "order = a:x -> a:y(id)", "--rule", "slow: order > 1ms",
                       "--trace-format=ctf2")
    assert (made["flows"], made["rules"]) == (["order = a:x -> a:y(id)"], ["slow: order > 1ms"])
    assert made["trace_format"] == "ctf2"


def test_a_live_session_gives_its_url_and_needs_no_relay(daemon):
    done = daemon("create", "--live", "250000", "web", "--live-listen=127.0.0.1:0",
                  "-U", "net://localhost")
    made = daemon.json("status")
    assert (made["name"], made["live_timer_us"]) == ("web", 250000)
    assert f"Follow it at {made['live_url']}" in done.stdout and "no effect" in done.stderr


def test_a_channel_takes_the_units_of_lttng(daemon):
    daemon("create")
    done = daemon("enable-channel", "-u", "c", "--subbuf-size=0x10k", "--num-subbuf", "8", "-C1M",
                  "-W", "3", "--switch-timer=250000", "--blocking-timeout=5ms", "--buffers-pid")
    assert "--buffers-* has no effect" in done.stderr
    wanted = {"subbuf_size": 16384, "num_subbuf": 8, "tracefile_size": 1 << 20,
              "tracefile_count": 3, "switch_timer_us": 250000, "blocking_timeout_us": 5000}
    assert wanted.items() <= channel_of(daemon, "c").items()


def test_lists_split_at_commas_that_are_not_escaped(daemon):
    daemon("create")
    done = daemon("enable-event", "-u", r"a:*,,b:x\,y*,c:\**", "-x", r"a:p\,q,a:r", "--json")
    assert len(done.stdout.splitlines()) == 3
    rules = channel_of(daemon)["events"]
    assert [rule["pattern"] for rule in rules] == ["a:*", "b:x,y*", r"c:\**"]
    assert rules[0]["exclusions"] == ["a:p,q", "a:r"]


def test_a_list_is_carried_out_past_an_item_that_fails(daemon):
    daemon("create")
    daemon("enable-event", "-ua")
    done = daemon("add-context", "-u", "-t", "vpid", "-t", "vpdi", "-t", "procname", status=2)
    assert 'did you mean "vpid"' in done.stderr
    assert channel_of(daemon)["contexts"] == ["vpid", "procname"]


def test_users_and_groups_are_tracked_by_name_and_a_mistake_changes_nothing(daemon):
    daemon("create")
    daemon("track", "-u", "--vpid", "7", "--vuid=root,5", "--vgid=no-such-group", status=1)
    assert daemon.json("status")["tracked"] == {"vpid": None, "vuid": None, "vgid": None}
    daemon("track", "-u", "--vuid=root,5", "--vgid", "root")
    assert daemon.json("status")["tracked"] == {"vpid": None, "vuid": [0, 5], "vgid": [0]}


def test_status_shows_settings_and_figures(rig, daemon):
    puppet = rig.puppet()
    for line in ["create web -o trace", "enable-channel -u c --blocking-timeout=inf",
                 "enable-event -u -c c 'shop:*' -x shop:fill -f 'id >= 10'",
                 "enable-event -u -c c 'disk:*' --loglevel=WARNING", "add-context -u -t vpid",
                 f"track -u --vpid {puppet.pid}", "enable-rotation --size 1G", "start"]:
        daemon(*shlex.split(line))
    puppet.tell("mixed 2000")
    wait_until(lambda: daemon.json("status")["status"]["events"] == 3990)
    shown = re.sub(" +", " ", daemon("status").stdout)
    for line in ["Session web [active] local, current", "rotation every 1.00 GiB",
                 f"tracks vpid {puppet.pid}", "recorded 3,990 events", "10 filtered out",
                 "losses none lost", "when full programs wait", "contexts vpid",
                 "shop:* [enabled] except shop:fill if id >= 10",
                 "disk:* [enabled] EMERG to WARNING", "1,990 0 shop:order"]:
        assert line in shown
    assert "Session web [active]" in daemon("list").stdout


def test_stop_and_destroy_say_what_was_lost(rig, daemon):
    puppet = rig.puppet()
    for line in ["create web -o trace", "enable-event -ua", "start"]:
        daemon(*line.split())
    puppet.tell("emit 5", "large 40000000 3")
    assert "5 events, 3 lost" in daemon("stop", status=None).stdout
    assert "5 events, 3 lost" in daemon("destroy", status=None).stdout


def test_a_failing_output_shows_in_the_exit_status(rig, daemon):
    puppet = rig.puppet()
    for line in ["create web -o trace", "enable-channel -u c -C 4k", "enable-event -uac c",
                 "start"]:
        daemon(*line.split())
    shutil.rmtree(daemon.home / "trace")
    (daemon.home / "trace").write_text("in the way")
    puppet.tell("emit 100000")
    done = wait_until(lambda: (done := daemon("status", status=None)).returncode and done)
    assert done.returncode == 1 and "FAILING" in done.stdout and "is failing" in done.stderr
    daemon("list", "web")
    assert "lost" in daemon("stop", status=1).stdout
    assert daemon.json("destroy", status=1)["status"]["lost"] > 0


def test_list_shows_events_that_have_not_fired_and_escapes_names(rig, daemon):
    shutil.copy(PUPPET, rig.folder / "pup\x1b[2Jpet")
    program = rig.start([rig.folder / "pup\x1b[2Jpet", "-"],
                        env={"LD_LIBRARY_PATH": str(PUPPET.parents[2] / "src/tracer"),
                             "EOSIN_RUNTIME_DIR": str(rig.runtime)})
    program.tell("pid")
    shown = daemon("list", "-uf").stdout
    assert f"Process {program.pid} (pup\\x1b[2Jpet)" in shown
    assert re.search(r"\n  disk:fault \(ERR\)\n    code: \w+", shown)
    assert "code" not in daemon("list", "-u").stdout


def test_list_names_a_program_that_another_collector_holds(rig, daemon):
    puppet = rig.puppet()
    recording = rig.join(puppet.pid)
    assert f"Another collector holds it, process {recording.pid}" in daemon("list", "-u").stdout


def test_a_snapshot_output_is_shown_replaced_and_used(rig, daemon):
    puppet = rig.puppet()
    for line in ["create --snapshot -o first", "enable-event -ua", "start"]:
        daemon(*line.split())
    assert daemon("snapshot", "list-output").stdout == f"[1] snapshot-1: {daemon.home}/first\n"
    daemon("snapshot", "del-output", "1")
    assert daemon.json("snapshot", "list-output")["snapshot_output"] is None
    daemon("snapshot", "add-output", "-n", "mine", "-m", "1M", "second")
    puppet.tell("emit 10")
    taken = daemon.json("snapshot", "record")
    assert taken["path"].startswith(f"{daemon.home}/second/mine")
    assert Trace(taken["path"]).sequences() == {0: list(range(10))}


@pytest.mark.parametrize("line, status, words", [
    ("--mi=xml list", 2, "--json"),
    ("create -U net://relay", 2, "ws://"),
    ("create -C tcp://relay:1 -D tcp://relay:2", 2, "ws://"),
    ("snapshot record net6://[::1]", 2, "ws://"),
    ("create -U ws://service", 1, "this version does not"),
    ("enable-event -l -a", 2, "--log4j2"),
    ("enable-event -k --syscall -a", 1, "does not record kernel events"),
    ("enable-event -p -a", 1, "does not record Python"),
    ("list --jul", 1, "does not record Java"),
    ("enable-event -u a:x --loglevel=INOF", 2, 'did you mean "INFO"'),
    ("enable-channel -u c --subbuf-size=4x", 2, "--subbuf-size"),
    ("enable-rotation --timer=soon", 2, "--timer"),
    ("create --flow 'a:x ->'", 2, "^"),
    ("snapshot recrod", 2, "record, add-output"),
    ("--json list", 2, "follow its name"),
    ("--no-sess list", 1, "no daemon runs"),
    ("--sessiond-path=/no/such/eosin list", 1, "/no/such/eosin"),
])
def test_a_refusal_names_the_remedy_and_starts_no_daemon(daemon, line, status, words):
    assert words in daemon(*shlex.split(line), status=status).stderr
    assert daemon.pid() is None


def test_quiet_prints_nothing_but_json(daemon):
    for line, status in [("create web", 0), ("enable-channel -u c --buffers-uid", 0),
                         ("start nope", 1)]:
        done = daemon("-q", *line.split(), status=status)
        assert (done.stdout, done.stderr) == ("", "")
    assert json.loads(daemon("-q", "status", "--json").stdout)["name"] == "web"


def test_add_context_lists_contexts_that_it_takes(daemon):
    names = daemon.json("add-context", "--list")["contexts"]
    assert daemon("add-context", "--list").stdout.split() == names
    assert "perf:thread:page-fault" in names
    daemon("create")
    daemon("enable-event", "-ua")
    daemon("add-context", "-u", "-t", ",".join(name for name in names if "perf:" not in name))


def test_every_command_has_an_example(eosin):
    for command in eosin("--list-commands").stdout.split():
        examples = eosin(command, "--help").stdout.partition("Examples:")[2]
        assert f"eosin {command}" in examples
