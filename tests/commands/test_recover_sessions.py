"""eosin recover, and the next daemon, on what a killed daemon leaves."""
import os
import shutil

import pytest

from conftest import EOSIN
from recover_fixtures import assert_babeltrace_opens, freeze, kill, recover, written
from rig import PUPPET, Trace, isolated, run, wait_until


def start(daemon, name, *options, events=("-a",)):
    daemon("create", name, *options)
    daemon("enable-event", "-u", *events)
    daemon("start")


def kill_unaware(daemon, *puppets, order="emit 500"):
    pid = daemon.pid()
    freeze(pid)
    for puppet in puppets:
        puppet.tell(order)
    kill(pid)


def test_each_session_gets_its_own_events_and_processes(daemon, tmp_path):
    one, other = daemon.rig.puppet(), daemon.rig.puppet()
    start(daemon, "odd", "-o", tmp_path / "odd", events=["test:event", "--filter", "seq & 1"])
    start(daemon, "tracked", "-o", tmp_path / "tracked")
    daemon("untrack", "-u", "--vpid", "--all")
    daemon("track", "-u", f"--vpid={one.pid}")
    start(daemon, "stopped", "-o", tmp_path / "stopped")
    daemon("stop")
    kill_unaware(daemon, one, other, order="emit 10")

    odd = recover(tmp_path / "odd", tmp_path / "a", "--remove")
    assert odd.sequences() == {0: [1, 3, 5, 7, 9] * 2}
    assert "also hold the last events of" in odd.stderr
    tracked = recover(tmp_path / "tracked", tmp_path / "b")
    assert len(tracked.events("--filter", f"$ctx.vpid == {one.pid}")) == 10
    assert tracked.summary["events"] == 10 and tracked.summary["lost_is_exact"]
    assert recover(tmp_path / "stopped", tmp_path / "c").summary["events"] == 0
    assert recover(daemon.rig.runtime, tmp_path / "d", "--remove").summary["events"] == 20
    assert list(daemon.rig.runtime.glob("*.ledger")) == []


def test_a_rule_does_not_reach_back_to_before_it_was_added(daemon, tmp_path):
    puppet = daemon.rig.puppet()
    start(daemon, "all", "-o", tmp_path / "all")
    start(daemon, "late", "-o", tmp_path / "late", events=["shop:*"])
    puppet.tell("emit 10")
    daemon("enable-event", "-u", "test:event")
    kill_unaware(daemon, puppet, order="emit 5")
    assert recover(tmp_path / "late", tmp_path / "whole").sequences() == {0: list(range(10, 15))}


def test_a_chunk_that_was_taken_away_is_not_missed(daemon, tmp_path):
    puppet = daemon.rig.puppet()
    start(daemon, "web", "-o", tmp_path / "web")
    puppet.tell("emit 100")
    shutil.move(daemon.json("rotate")["path"], tmp_path / "earlier")
    puppet.tell("nap 500")
    kill_unaware(daemon, puppet, order="emit 5")
    trace = recover(tmp_path / "web", tmp_path / "whole")
    assert trace.sequences() == {0: list(range(100, 105))} and trace.summary["lost_is_exact"]
    assert len(trace.babeltrace(tmp_path / "earlier")) == 105


@pytest.mark.parametrize("rebooted", [False, True])
def test_a_snapshot_sessions_memory_is_recovered_from_its_shm_path(daemon, tmp_path, rebooted):
    puppet = daemon.rig.puppet()
    puppet.tell("state 3 33")
    daemon("create", "flight", "--snapshot", "--shm-path", tmp_path / "pmem")
    daemon("enable-channel", "-u", "small", "--subbuf-size=64k", "--num-subbuf=2")
    daemon("enable-event", "-u", "-a", "-c", "small")
    daemon("start")
    puppet.tell("state 4 44", "emit 400000", "nap 600")
    wait_until(lambda: daemon.json("status")["status"]["waiting_bytes"] == 0)
    kill_unaware(daemon, puppet)
    if rebooted:
        puppet.close()
        for path in daemon.rig.runtime.iterdir():
            path.unlink()

    trace = recover(tmp_path / "pmem", tmp_path / "whole")
    kept = trace.sequences()[0]
    assert kept == list(range(kept[0], 400_000 if rebooted else 400_500))
    assert 0 < kept[0] < 395_000 and trace.summary["buffers_found"] != rebooted
    assert {fact["name"] for fact in trace.fields("test:fact")} == {"name-33", "name-44"}
    assert len(trace.babeltrace()) > len(kept)


def test_the_next_daemon_completes_the_previous_chunk_and_the_mirror(daemon, tmp_path):
    puppet = daemon.rig.puppet()
    output, mirror = tmp_path / "web", tmp_path / "pmem"
    start(daemon, "web", "-o", output, "--shm-path", mirror)
    puppet.tell("emit 1000")
    wait_until(lambda: written(output) == 1000)
    kill_unaware(daemon, puppet)
    [stream] = output.rglob("events_0")
    stream.write_bytes(stream.read_bytes() + stream.read_bytes()[:50])

    daemon("status")
    [chunk] = (output / "archives").iterdir()
    assert Trace(chunk).sequences() == {0: list(range(1500))}
    assert len(Trace(chunk).babeltrace()) == 1500
    for number, folder in enumerate([output, mirror]):
        trace = recover(folder, tmp_path / f"whole-{number}")
        assert trace.sequences() == {0: list(range(1500))} and trace.summary["lost_is_exact"]
        assert "is still recording" in trace.stderr

    kill_unaware(daemon, puppet)
    for number, folder in enumerate([output, mirror]):
        trace = recover(folder, tmp_path / f"again-{number}")
        assert trace.sequences() == {0: list(range(2000))}
        assert_babeltrace_opens(trace)


def test_a_trace_that_was_hardly_begun_is_made_of_the_buffers(daemon, tmp_path):
    puppet = daemon.rig.puppet()
    output = tmp_path / "web"
    start(daemon, "web", "-o", output)
    metadata = output / "ust/channel0/metadata"
    wait_until(lambda: metadata.exists() and metadata.stat().st_size)
    kill_unaware(daemon, puppet)
    metadata.write_text("")
    assert recover(output, tmp_path / "whole").sequences() == {0: list(range(500))}
    daemon("destroy")
    assert Trace(output).sequences() == {0: list(range(500))}
    assert len(run("babeltrace2", output).stdout.splitlines()) == 500


def test_roots_daemon_recovers_other_users_programs_as_the_sessions_owner(rig, tmp_path):
    if os.geteuid() != 0:
        pytest.skip("it needs root, to be two users")
    script = f"""set -e
        mount -t tmpfs -o mode=1777 private /dev/shm; cd /dev/shm
        unset EOSIN_RUNTIME_DIR; export HOME=/dev/shm
        cp {EOSIN} {PUPPET} $(ldd {PUPPET} | awk '/libeosin/ {{ print $3 }}') .
        guest() {{ setpriv --reuid 65534 --regid 65534 --clear-groups env LD_LIBRARY_PATH=. "$@"; }}
        group=$(id -gn 65534)
        serve() {{
            ./eosin --group $group daemon & daemon=$!
            until ./eosin --no-sessiond list >/dev/null 2>&1; do sleep 0.05; done
        }}
        trap 'kill -9 $daemon' EXIT
        serve
        for words in 'create web -o /dev/shm/web' 'enable-event -u -a' start; do
            guest ./eosin --group $group $words >&2
        done
        until [ -s web/ust/*/metadata ]; do sleep 0.05; done
        kill -STOP $daemon; guest ./puppet 'emit 300'; kill -9 $daemon; wait $daemon || true
        ./eosin recover web -o whole; ./eosin print whole | wc -l
        serve
        ./eosin print web/archives | wc -l
        find web -type f -printf '%U\\n' | sort -u"""
    done = run(*isolated("--mount"), "sh", "-c", script)
    assert done.stdout.split() == ["300", "300", "65534"]
