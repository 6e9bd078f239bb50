"""add-trigger, list-triggers and remove-trigger: conditions about events, and every action."""
import json
import os
import re
import signal
import tempfile
from pathlib import Path

import pytest

from rig import EOSIN, PROGRAMS, PUPPET, Trace, run, wait_until

FLOW = "job = work:accepted -> work:begun(id) -> work:done(job)"
ON = ("--condition", "event-rule-matches")
ON_EVENT = (*ON, "--name", "test:event")
NOBODY = 65534


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def listed(daemon):
    return daemon.json("list-triggers")["triggers"][0]


def start_session(daemon, name, *options, events="-a"):
    daemon("create", name, "-o", name, *options)
    daemon("enable-event", "-u", events)
    daemon("start")
    return daemon.home / name


def stall(flows, stalls, microseconds):
    printed = run(PROGRAMS / "stalls", flows, stalls, microseconds).stdout
    return set(map(int, re.findall(r"\d+", printed)))


def test_each_stall_has_a_snapshot_with_its_flow_by_the_time_that_destroy_answers(daemon):
    folder = start_session(daemon, "web", "--snapshot")
    daemon("add-trigger", "--name", "slow", "--flow", FLOW, "--when", "job > 20ms", "--blocking",
           "--before", "1ms")
    planted = stall(50_000, 5, 25_000)
    daemon("destroy")
    caught = set()
    for snapshot in folder.iterdir():
        assert re.fullmatch(r"slow-\d{8}-\d{6}\.\d{6}-[\d.]+m?s", snapshot.name)
        report = daemon.json("flows", snapshot)
        assert report["trigger"]["condition"] == "job > 20ms"
        first, _, last = [event["fields"] for event in report["trigger"]["events"]]
        assert last["job"] == first["id"] + 1_000_000_000
        caught.add(first["id"])
    assert caught >= planted


@pytest.mark.unsanitized
def test_fifty_stalls_among_a_million_flows_are_caught_as_a_full_session_shows_them(daemon):
    for name, options in (("full", ()), ("web", ("--snapshot",))):
        daemon("create", name, "-o", name, *options)
        if name == "full":
            daemon("enable-channel", "-u", "all", "--blocking-timeout", "inf")
        daemon("enable-event", "-u", "-a", *(("-c", "all") if name == "full" else ()))
        daemon("start")
    rule = "slow: job > 2ms"
    daemon("add-trigger", "--flow", FLOW, "--when", rule, "--blocking", "--before", "100us",
           "--after", "100us")
    planted = stall(1_000_000, 50, 3000)
    wait_until(lambda: listed(daemon)["counts"]["checked"] == 3_000_000)
    counts = daemon.json("remove-trigger", "T0")["counts"]
    daemon("destroy", "--all")
    assert Trace(daemon.home / "full").info()["by_name"]["work:done"] == 1_000_000
    verdict, = daemon.json("check", "full", "--flow", FLOW, "--rule", rule, "--examples", 10_000,
                           status=1)["rules"]
    assert counts["violations"] == counts["snapshots"] == verdict["violations"]

    def story(flow):
        begin = flow["events"][0]["time"]
        return [(event["fields"].get("id"), event["name"], event["fields"], event["time"] - begin)
                for event in flow["events"]]
    caught = sorted(story(daemon.json("flows", snapshot)["trigger"])
                    for snapshot in (daemon.home / "web").iterdir())
    assert caught == sorted(map(story, verdict["examples"]))
    assert len(planted) == 50 and planted <= {flow[0][0] for flow in caught}


@pytest.mark.parametrize("rule", [
    "job > 3us", "job.max > 10ms over 5ms", "work:begun[id % 97 == 0]"])
def test_the_violations_are_those_that_check_finds_in_a_recording(daemon, rule):
    daemon("create", "full", "-o", "full")
    daemon("enable-event", "-u", "work:accepted,work:begun,work:done")
    daemon("start")
    daemon("add-trigger", "--flow", FLOW, "--when", f"bad: {rule}", "--action", "print-json", "out")
    stall(5000, 3, 15_000)
    daemon("remove-trigger", "T0")
    daemon("destroy")
    found = daemon.json("check", "full", "--flow", FLOW, "--rule", f"bad: {rule}", "--examples",
                        10_000, status=1)["rules"][0]["examples"]

    def ids(violations):
        return sorted(violation["events"][0]["fields"]["id"] for violation in violations)
    assert ids(lines_of(daemon.home / "out")) == ids(found)


@pytest.mark.parametrize("rule", ["test:event silent for 30ms", "pair unfinished after 30ms"])
def test_a_silence_or_a_deadline_fires_with_no_further_event_and_no_session(rig, daemon, rule):
    daemon("add-trigger", "--flow", "pair = test:event -> disk:fault", "--when", rule, "--action",
           "print-json", "out")
    rig.puppet("emit 1")
    line, = wait_until(lambda: lines_of(daemon.home / "out"))
    assert 30e6 <= line["end"] - line["begin"] <= 30e6 + 1
    assert [event["fields"]["seq"] for event in line["events"]] == [0]


def test_a_window_that_its_triggers_removal_cuts_short_raises_no_alarm(daemon):
    daemon("add-trigger", "--flow", FLOW, "--when", "job.count < 100 over 1000s", "--when",
           "job.p50 > 0ns over 1000s", "--action", "print-json", "out")
    stall(10, 10, 100)
    daemon("remove-trigger", "T0")
    assert [line["rule"] for line in lines_of(daemon.home / "out")] == ["T0-2"]


def test_a_flow_may_name_a_context_and_a_session_may_store_the_flow(daemon):
    flow = "pair = shop:order[$ctx.vuid == %d] -> shop:fill(id)" % os.getuid()
    daemon("create", "web", "--snapshot", "-o", "web", "--flow", flow)
    daemon("enable-event", "-u", "shop:order")
    daemon("start")
    added = daemon("add-trigger", "--when", "pair > 0ns")
    assert "add-context -u -s web -t vuid" in added.stderr
    run(PUPPET, "mixed 3")
    trigger = listed(daemon)
    assert trigger["counts"]["fired"] == 3
    assert any("does not record shop:fill" in note for note in trigger["notes"])


def test_a_rules_file_gives_all_its_rules_or_those_that_are_named(daemon):
    (daemon.home / "rules").write_text("rule one: shop:fill[id == 1]\nrule any: disk:fault\n")
    daemon("add-trigger", "--rules", "rules", "--action", "print-json", "all")
    daemon("add-trigger", "--rules", "rules", "--when", "one", "--action", "print-json", "named")
    run(PUPPET, "mixed 2")
    daemon("remove-trigger", "T0", "T1")
    assert [line["rule"] for line in lines_of(daemon.home / "all")] == ["any", "one", "any"]
    assert [line["rule"] for line in lines_of(daemon.home / "named")] == ["one"]


def test_an_event_rule_takes_each_of_lttngs_options(daemon):
    rules = {
        "glob": (["-n", "shop:*"], 8),
        "excluded": (["--exclude-name=shop:order", "-x", "disk:*"], 4),
        "at-least": (["--log-level=TRACE_INFO.."], 8),
        "exactly": (["-l", "INFO"], 4),
        "any-level": (["--log-level=.."], 12),
        "filtered": (["--filter", 'symbol == "EUR*" && id > 1'], 1),
    }
    for name, (options, _) in rules.items():
        daemon("add-trigger", f"--name={name}", "--condition=event-rule-matches",
               "--type=user:tracepoint", *options, "--action=notify")
    run(PUPPET, "mixed 4", "state 1 1")
    fired = {trigger["name"]: trigger["counts"]["fired"]
             for trigger in daemon.json("list-triggers")["triggers"]}
    with_the_fact = ("excluded", "any-level")
    assert fired == {name: count + (name in with_the_fact) for name, (_, count) in rules.items()}


def test_a_storm_is_counted_exactly_and_rate_policies_hold_through_it(daemon):
    daemon("add-trigger", *ON_EVENT, "--blocking", "--action", "print-json", "every",
           "--rate-policy", "every:100000")
    daemon("add-trigger", *ON_EVENT, "--action", "notify", "--action", "print-json", "once",
           "--rate-policy=once-after:400000")
    daemon("add-trigger", "--when", "test:event", "--cooldown", "1000s", "--action", "notify")
    run(PUPPET, "emit 500000")
    paced, flooded, cooled = [daemon.json("remove-trigger", f"T{i}")["counts"] for i in range(3)]
    assert paced["violations"] == flooded["violations"] == cooled["violations"] == 500_000
    assert [line["events"][0]["fields"]["seq"] for line in lines_of(daemon.home / "every")] == [
        99_999, 199_999, 299_999, 399_999, 499_999]
    assert [line["number"] for line in lines_of(daemon.home / "once")] == [400_000]
    assert (paced["skipped"], cooled["fired"]) == (0, 1) and flooded["skipped"] > 0


def test_a_storm_of_snapshots_leaves_room_for_another_triggers(rig, daemon):
    start_session(daemon, "web", "--snapshot", events="disk:fault")
    daemon("add-trigger", "--when", "test:event", "--before", "0ms", "--after", "100s")
    daemon("add-trigger", "--when", "disk:fault", "--after", "0ms")
    puppet = rig.puppet("emit 2000")
    counts = listed(daemon)["counts"]
    assert (counts["fired"], counts["skipped"], counts["failed_actions"]) == (512, 2000 - 512, 0)
    puppet.tell("mixed 1")
    assert daemon.json("remove-trigger", "T1")["counts"]["snapshots"] == 1


def test_removing_a_trigger_leaves_another_to_wait_for_its_after(rig, daemon):
    folder = start_session(daemon, "web", "--snapshot")
    for name in ("goes", "stays"):
        daemon("add-trigger", "--name", name, "--when", "test:event[seq == 0]", "--after", "100s")
    puppet = rig.puppet("emit 1")
    wait_until(lambda: all(each["counts"]["fired"]
                           for each in daemon.json("list-triggers")["triggers"]))
    daemon("remove-trigger", "goes")
    puppet.tell("emit 4")
    daemon("remove-trigger", "stays")
    assert [Trace(path).sequences() for path in sorted(folder.iterdir())] == [
        {0: [0]}, {0: [0, 1, 2, 3, 4]}]


def test_events_that_a_program_drops_are_shown_as_unchecked(rig, daemon):
    daemon("add-trigger", *ON_EVENT, "--cooldown", "1000s", "--action", "notify")
    puppet = rig.puppet("emit 1")
    pid = daemon.pid()
    os.kill(pid, signal.SIGSTOP)
    try:
        puppet.tell("emit 1499999")
    finally:
        os.kill(pid, signal.SIGCONT)
    removed = daemon("remove-trigger", "T0").stdout.replace(",", "")
    checked, lost = re.search(r"(\d+) events (\d+) more lost unchecked", removed).groups()
    assert int(checked) + int(lost) == 1_500_000
    assert "may have missed" in removed and "--blocking" in removed


@pytest.mark.unsanitized
def test_one_stray_event_does_not_make_every_old_flow_count_as_forgotten(daemon):
    daemon("add-trigger", "--flow", "pair = test:event -> shop:fill(id = seq)", "--when",
           "pair > 1h", "--blocking", "--action", "notify")
    run(PUPPET, "emit 300000", "mixed 1")
    assert daemon.json("remove-trigger", "T0")["counts"]["forgotten"] == 1


@pytest.mark.unsanitized
def test_a_command_does_not_make_the_collector_fault_its_memory_in_again(rig, daemon):
    start_session(daemon, "web", "--snapshot")
    daemon("add-trigger", "--when", "disk:fault", "--action", "run", "touch ran")
    puppet = rig.puppet()

    def faults_in_filling_memory():
        stat = Path(f"/proc/{daemon.pid()}/stat")
        before = int(stat.read_text().split()[9])
        for _ in range(15):
            puppet.tell("emit 100000")
            listed(daemon)
        return int(stat.read_text().split()[9]) - before
    at_first = faults_in_filling_memory()
    faults_in_filling_memory()
    puppet.tell("mixed 1")
    wait_until((daemon.home / "ran").exists)
    assert faults_in_filling_memory() < at_first / 3


def test_a_session_that_is_not_recording_is_pointed_out(daemon):
    start_session(daemon, "web", "--snapshot")
    daemon("stop")
    assert "eosin start web" in daemon("add-trigger", "--when", "test:event").stderr
    daemon("start")
    assert listed(daemon)["notes"] == []


def test_a_session_may_be_stopped_or_destroyed_with_snapshots_under_way(rig, daemon):
    folder = start_session(daemon, "web", "--snapshot")
    daemon("add-trigger", "--name", "late", "--when", "test:event", "--before", "100s", "--after",
           "100s")
    daemon("add-trigger", "--name", "stopper", "--when", "disk:fault", "--before", "100s",
           "--action", "stop-session", "--action", "snapshot-session")
    puppet = rig.puppet("emit 1")
    wait_until(lambda: listed(daemon)["counts"]["fired"])
    puppet.tell("mixed 1")
    wait_until(lambda: len(list(folder.glob("[ls]*"))) == 2)
    daemon("start")
    puppet.tell("emit 1")
    daemon("destroy")
    assert [Trace(path).sequences() for path in sorted(folder.iterdir())] == [
        {0: [0]}, {0: [0, 1]}, {0: [0]}]


def test_worst_so_far_judges_a_silence_by_its_whole_length(rig, daemon):
    daemon("add-trigger", "--when", "test:event silent for 1ns", "--worst-so-far", "--action",
           "print-json", "out")
    run(PUPPET, "paced 30 20")
    counts = daemon.json("remove-trigger", "T0")["counts"]
    values = [line["value"] for line in lines_of(daemon.home / "out")]
    assert values == sorted(set(values)) and values[-1] > 1e6 and counts["suppressed"] > 500


def test_actions_start_stop_and_rotate_a_session_in_order(rig, daemon):
    daemon("create", "web", "-o", "web")
    daemon("enable-event", "-u", "test:event")
    daemon("add-trigger", *ON, "--name", "test:fact", "--action", "start-session", "web")
    daemon("add-trigger", *ON, "--name", "disk:fault", "--action", "stop-session", "web",
           "--action", "rotate-session", "web",
           "--action", "run", "ls web/archives >new; mv new seen")
    puppet = rig.puppet("emit 5", "state 1 1")
    wait_until(lambda: daemon.request("describe")["result"]["active"])
    puppet.tell("emit 5", "mixed 1")
    wait_until((daemon.home / "seen").exists)
    chunk = daemon.home / "web/archives" / (daemon.home / "seen").read_text().strip()
    assert Trace(chunk).sequences() == {0: [5, 6, 7, 8, 9]}
    assert not daemon.request("describe")["result"]["active"]


def test_a_command_gets_its_details_only_as_variables_and_a_clean_process(daemon):
    start_session(daemon, "web", "--snapshot")
    name = "$(touch pasted) 'x"
    daemon("add-trigger", "--name", name, *ON_EVENT, "--action", "snapshot-session", "web",
           "--action", "run", "env >env; exec grep ^Sig /proc/self/status >signals",
           "--action", "run", 'exec ls /proc/self/fd >fds',
           "--action", "run", f'{EOSIN} info --json "$EOSIN_SNAPSHOT" >info')
    run(PUPPET, "emit 1")
    assert daemon.json("remove-trigger", name)["failure"] is None

    def written(file):
        return (daemon.home / file).read_text()
    variables = dict(line.split("=", 1) for line in written("env").splitlines() if "=" in line)
    assert variables["EOSIN_TRIGGER"] == name and not (daemon.home / "pasted").exists()
    assert json.loads(variables["EOSIN_JSON"])["snapshot"] == variables["EOSIN_SNAPSHOT"]
    assert json.loads(written("info"))["events"] == 1
    masks = dict(re.findall(r"(Sig\w+):\s+([0-9a-f]+)\n", written("signals")))
    assert int(masks["SigBlk"], 16) == int(masks["SigIgn"], 16) & 0x7fffffff == 0
    assert written("fds").split() == ["0", "1", "2", "3"]


def test_few_commands_run_at_once_and_all_are_reaped(daemon):
    daemon("add-trigger", *ON_EVENT, "--action", "run",
           "echo begun >>log; for i in $(seq 600); do [ -e go ] && break; sleep 0.05; done")
    run(PUPPET, "emit 300")
    assert listed(daemon)["counts"]["failed_actions"] == 300 - 4 - 256
    log = daemon.home / "log"
    wait_until(lambda: log.exists() and log.read_text().count("begun") >= 4)
    assert log.read_text().count("begun") == 4
    (daemon.home / "go").touch()
    wait_until(lambda: log.read_text().count("begun") == 260)
    wait_until(lambda: run("pgrep", "-P", daemon.pid(), status=None).returncode == 1)


@pytest.mark.parametrize("action, cause", [
    (["run", "no-such-program"], "exited with 127 (not found): no-such-program"),
    (["print-json", "/dev/full"], "No space left"),
    (["stop-session", "wbe"], 'did you mean "web"'),
    (["snapshot-session", "web"], "is not a snapshot session"),
])
def test_a_failed_action_is_counted_with_its_cause_and_the_next_is_done(daemon, action, cause):
    daemon("create", "web", "--no-output")
    daemon("add-trigger", *ON_EVENT, "--action", *action, "--action", "print-json", "out")
    run(PUPPET, "emit 2")
    removed = daemon.json("remove-trigger", "T0")
    assert removed["counts"]["failed_actions"] == 2 and cause in removed["failure"]
    assert len(lines_of(daemon.home / "out")) == 2


def test_lines_that_nobody_reads_fail_and_hold_nothing_up(daemon):
    os.mkfifo(daemon.home / "pipe")
    reader = os.open(daemon.home / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    daemon("add-trigger", *ON_EVENT, "--action", "print-json", "pipe")
    run(PUPPET, "emit 1000")
    removed = daemon.json("remove-trigger", "T0")
    delivered = os.read(reader, 1 << 22).count(b"\n")
    os.close(reader)
    assert "not being read" in removed["failure"]
    assert delivered + removed["counts"]["failed_actions"] == 1000


def test_only_a_triggers_own_oldest_snapshots_go_even_after_a_restart(rig, daemon):
    folder = start_session(daemon, "web", "--snapshot")
    daemon("add-trigger", "--name", "own", *ON_EVENT, "--snapshot-space", "100k")

    def take(count):
        for _ in range(count):
            run(PUPPET, "emit 1")
            counts = listed(daemon)["counts"]
        return counts
    take(3)
    renamed, annotated, plain = sorted(folder.iterdir())
    renamed.rename(folder / "kept")
    (annotated / "notes.txt").touch()
    by_hand = Path(daemon.json("snapshot", "record")["path"])
    daemon("daemon", "--stop")
    listed(daemon)
    counts = take(8)
    assert not plain.exists() and [path.name for path in annotated.iterdir()] == ["notes.txt"]
    assert Trace(folder / "kept").info()["events"] == 1 and Trace(by_hand).info()["events"] == 3
    own = [path for path in folder.glob("own-*") if path != annotated]
    assert counts["snapshots"] == 11 == len(own) + 1 + counts["removed_snapshots"]
    assert sum(file.stat().st_size for path in own for file in path.rglob("*")) <= 100 << 10


def test_a_trigger_outlives_a_killed_daemon_and_does_not_repeat_what_was_for_once(rig, daemon):
    daemon("add-trigger", *ON_EVENT, "--action", "print-json", "each", "--action", "print-json",
           "once", "--rate-policy", "once-after:1")
    run(PUPPET, "emit 2")
    wait_until(lambda: '"fired":2' in (rig.runtime / "daemon.json").read_text().replace(" ", ""))
    os.kill(daemon.pid(), signal.SIGKILL)
    wait_until(lambda: not daemon.pid())
    assert listed(daemon)["counts"]["gaps"] == 1
    run(PUPPET, "emit 1")
    daemon("remove-trigger", "T0")
    assert [line["number"] for line in lines_of(daemon.home / "each")] == [1, 2, 3]
    assert len(lines_of(daemon.home / "once")) == 1
    daemon("daemon", "--stop")
    assert daemon.json("list-triggers") == {"triggers": []}


def test_names_that_fit_nothing_come_with_the_nearest(rig, daemon):
    rig.puppet()
    assert 'did you mean "shop:fill"' in daemon(
        "add-trigger", "--when", "shop:fil", "--action", "notify").stderr
    assert 'did you mean "price"' in daemon(
        "add-trigger", *ON, "--name", "shop:*", "--capture", "prize", "--action", "notify").stderr
    assert 'did you mean "shop:fill"' in daemon("list-triggers").stdout
    assert 'did you mean "T1"' in daemon("remove-trigger", "T11", status=1).stderr
    assert "already" in daemon("add-trigger", "--name=T1", *ON, "--action=notify", status=1).stderr


def test_mistakes_are_refused_with_a_remedy_and_add_nothing(daemon):
    notify = ("--action", "notify")
    for words, status, message in [
        ((), 2, "--when or --condition"),
        (("--when", "a:b"), 2, "create --snapshot"),
        (("--when", "jb > 1ms", "--flow", FLOW, *notify), 2, 'did you mean "job"'),
        (("--when", "a:b", "--worst-so-far", *notify), 2, "no event is worse"),
        (("--when", "a:b", "--before", "1s", *notify), 2, "takes none"),
        (("--when", "a:b", *ON, *notify), 2, "not both"),
        (("--when", "a:b", "--action", "notfy"), 2, 'did you mean "notify"'),
        (("--when", "a:b", "--action", "run"), 2, "needs a command"),
        (("--when", "a:b", "--action", "run", "echo", "hi"), 2, "in quotes"),
        (("--when", "a:b", "--action", "stop-session"), 2, "no current one"),
        ((*ON, *notify, "--rate-policy", "every:0"), 2, "every:COUNT"),
        ((*ON, "--rate-policy", "every:2", *notify), 2, "must follow the --action"),
        ((*ON, "--log-level", "..INFO", *notify), 2, "LEVEL.."),
        ((*ON, "--filter", "id >", *notify), 2, "^"),
        ((*ON, "--capture", "a + b", *notify), 2, "one field"),
        ((*ON, "--location", "do_exit", "--type", "kernel:kprobe", *notify), 1, "this version"),
        ((*ON, "--type=python", "--log-level=CRITICAL", *notify), 1, "this version"),
        (("--condition", "buffer-usage-high", "web", *notify), 2, "--threshold 75%"),
        (("--condition", "session-rotation-completed", "web", "--action", "rotate-session", "web"),
         2, "lead to another"),
    ]:
        assert message in daemon("add-trigger", *words, status=status).stderr, words
    for description in [None, {}, {"name": 7}, {"condition": {"type": "rule"}, "actions": [7]},
                        {"condition": {"type": "rule"}, "actions": [{"type": "notify"}]}]:
        assert daemon.request("add-trigger", description=description)["error"]["kind"] == 2
    assert daemon.json("list-triggers") == {"triggers": []}


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can add a trigger as another user")
def test_another_users_trigger_acts_as_that_user_and_sees_no_session_of_roots(daemon, monkeypatch):
    monkeypatch.setenv("ONLY_FOR_ROOT", "1")
    start_session(daemon, "web")
    with tempfile.TemporaryDirectory(prefix="eosin-test-") as name:
        folder = Path(name)
        folder.chmod(0o777)
        daemon("add-trigger", "--owner-uid", NOBODY, *ON_EVENT, "--action", "print-json", "line",
               "--action", "run", "cat /proc/self/status >status; env >env",
               "--action", "stop-session", "web", cwd=folder)
        run(PUPPET, "emit 1")
        assert f"--owner-uid {NOBODY}" in daemon("remove-trigger", "T0", status=1).stderr
        removed = daemon.json("remove-trigger", "T0", "--owner-uid", NOBODY)
        assert removed["failure"] == 'there is no session "web"'
        assert (folder / "line").stat().st_uid == NOBODY
        status = dict(line.split(":", 1) for line in (folder / "status").read_text().splitlines())
        assert status["Uid"].split() == [str(NOBODY)] * 4
        assert "0" not in status["Gid"].split() + status["Groups"].split()
        assert "ONLY_FOR_ROOT" not in (folder / "env").read_text()
    assert daemon.request("describe")["result"]["active"]


def test_a_flow_of_the_kernel_s_events_is_refused_in_plain_words(daemon):
    done = daemon("add-trigger", "--flow", "@syscall", "--when", "syscall > 1ms", "--action",
                  "notify", status=2)
    assert "the kernel's events, which Eosin cannot record" in done.stderr
