"""The live protocol, with babeltrace2 as the peer, and `eosin view`."""
import os
import re
import signal
import socket
import struct
import subprocess

import pytest

from conftest import EOSIN
from live_fixtures import ATTACH, GET_PACKET, GREETING, LIST, Caller, Live, request
from rig import PUPPET, isolated, pause, run, wait_until

NOBODY = 65534


@pytest.fixture
def live(daemon):
    return Live(daemon)


def test_viewers_show_what_the_trace_holds_as_channels_and_classes_appear(live, daemon):
    viewers = [live.babeltrace(), live.babeltrace(), live.view()]
    live.start()
    run(PUPPET, "emit 3", "large 9000 2")
    daemon("enable-channel", "-u", "second")
    daemon("enable-event", "-u", "-c", "second", "shop:*")
    run(PUPPET, "mixed 20", "emit 5")
    daemon("add-context", "-u", "-t", "procname")
    run(PUPPET, "mixed 2", "emit 1")
    daemon("destroy")
    written = run("babeltrace2", live.output).stdout.splitlines()
    assert len(written) == 55
    for viewer in viewers:
        assert viewer.finish() == written
        assert (viewer.complaints(), viewer.lost()) == ([], 0)


def test_classes_of_a_later_program_reach_a_viewer(live, daemon):
    """They have sequences, which make babeltrace2 2.0.4 crash unless their stream is new."""
    live.start("*")
    viewers = [live.babeltrace(), live.view()]
    run(PUPPET, "emit 1")
    for viewer in viewers:
        viewer.await_lines(1)
    run(PUPPET.with_name("fields_c"))
    daemon("destroy")
    written = run("babeltrace2", live.output).stdout.splitlines()
    assert len(written) > 1
    assert [viewer.finish() for viewer in viewers] == [written, written]


def test_each_event_is_shown_without_waiting_for_another(live, rig, daemon):
    """Sixteen rounds leave babeltrace2's batches at every fill; the idle channel must not stall."""
    live.start()
    daemon("enable-channel", "-u", "idle")
    daemon("enable-event", "-u", "-c", "idle", "none:*")
    viewers, puppet = [live.babeltrace(), live.view()], rig.puppet()
    for count in range(1, 17):
        puppet.tell("emit 1")
        for viewer in viewers:
            viewer.await_lines(count)
    assert viewers[0].complaints() == []


def test_a_late_viewer_begins_at_the_present_and_outlasts_a_stop(live, rig, daemon):
    live.start()
    puppet = rig.puppet("emit 5")
    daemon("stop")
    viewers = [live.babeltrace(), live.view()]
    puppet.tell("emit 2")
    daemon("start")
    puppet.tell("emit 2")
    daemon("destroy")
    for viewer in viewers:
        assert re.findall(r"seq = (\d+)", "".join(viewer.finish())) == ["7", "8"]
        assert (viewer.complaints(), viewer.lost()) == ([], 0)


def test_a_late_viewer_gets_the_facts_and_nobody_else_gets_them_again(live, rig, daemon):
    live.start("*")
    viewers = [live.babeltrace(), live.view()]
    puppet = rig.puppet("state 1 10", "state 2 20", "emit 1")
    for viewer in viewers:
        viewer.await_lines(3)
    for follow in (live.babeltrace, live.view):
        viewers.append(follow())
        viewers[-1].await_lines(2)
    puppet.tell("emit 1")
    daemon("destroy")
    written = run("babeltrace2", live.output).stdout.splitlines()
    assert len(written) == 4
    assert [viewer.finish() for viewer in viewers[:2]] == [written, written]
    for viewer in viewers[2:]:
        shown = "".join(viewer.finish())
        assert sorted(re.findall(r"name-\d+|seq = \d+", shown)) == ["name-10", "name-20", "seq = 1"]
    for viewer in viewers:
        assert (viewer.complaints(), viewer.lost()) == ([], 0)


def test_a_viewer_that_asks_for_the_beginning_is_told_what_it_missed(live, daemon):
    live.start()
    run(PUPPET, "emit 5")
    daemon("stop")
    with live.connect() as connection:
        caller = Caller(connection)
        _, [stream] = caller.attach(caller.sessions()["web"], seek=1)
        assert [caller.discarded(stream) for _ in range(2)] == [0, 5]


def test_a_programs_losses_are_shown_as_discarded_events(live, rig, daemon):
    live.start()
    viewers, puppet = [live.babeltrace(), live.view()], rig.puppet("emit 1")
    for viewer in viewers:
        viewer.await_lines(1)
    puppet.tell("large 40000000 3", "emit 1")
    daemon("destroy")
    for viewer in viewers:
        assert (len(viewer.finish()), viewer.lost(), viewer.complaints()) == (2, 3, [])


def test_a_stopped_viewer_skips_ahead_with_an_exact_loss_and_hurts_nobody(live, rig, daemon):
    live.start()
    stopped, awake = [live.babeltrace(), live.view()], live.view("--filter", "size == 1")
    puppet = rig.puppet()
    for viewer in stopped:
        pause(viewer.process)
    for count in range(1, 10):
        puppet.tell("large 1000 4000", "large 1 1")
        awake.await_lines(count)
    assert daemon.json("destroy")["status"]["lost"] == 0
    assert (len(awake.finish()), awake.lost()) == (9, 0)
    for viewer in stopped:
        viewer.process.send_signal(signal.SIGCONT)
        shown = len(viewer.finish())
        assert 0 < viewer.lost() == 9 * 4001 - shown
        assert "size = 1," in viewer.lines()[-1] and viewer.complaints() == []
        viewer.out.unlink()


def test_babeltrace_lists_the_sessions_of_one_address(live, daemon):
    daemon("create", "db", "--live", "--live-listen", "%s:%d" % live.address)
    daemon("create", "plain")
    listed = run("babeltrace2", "-i", "lttng-live", "net://%s:%d" % live.address).stdout
    assert [line.split()[0] for line in listed.splitlines()] == [live.url, live.url[:-3] + "db"]


@pytest.mark.parametrize("started", [False, True])
def test_ctrl_c_ends_a_waiting_babeltrace_quietly(live, started):
    if started:
        live.start()
    viewer = live.babeltrace()
    viewer.process.send_signal(signal.SIGINT)
    viewer.process.wait(20)
    assert viewer.process.returncode in (0, 2), viewer.err.read_text()
    wait_until(lambda: live.viewer_count() == 0)


def test_plain_babeltrace_follows_the_next_session_of_that_name(live, daemon):
    viewer = live.follow("stdbuf", "-oL", "babeltrace2", live.url)
    for count in (1, 2):
        live.start()
        run(PUPPET, "emit 1")
        viewer.await_lines(count)
        daemon("destroy")
        daemon("create", "web", "--live", "--live-listen", "%s:%d" % live.address)
        wait_until(live.viewer_count, 20)
    assert viewer.complaints() == []


def test_viewers_get_the_rest_when_the_daemon_is_stopped(live, daemon):
    live.start()
    viewer = live.view()
    run(PUPPET, "emit 1000")
    daemon("daemon", "--stop")
    assert len(viewer.finish()) == 1000


def test_view_says_when_the_daemon_dies(live, daemon):
    viewer = live.view()
    os.kill(daemon.pid(), signal.SIGKILL)
    viewer.finish(1)
    assert "the connection to the live session broke" in viewer.err.read_text()


@pytest.mark.parametrize("sent", [
    b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n",
    request(LIST),
    GREETING * 2,
    GREETING + struct.pack(">QII", 1 << 60, ATTACH, 0),
    GREETING + request(77),
    GREETING + request(GET_PACKET, struct.pack(">QQI", 5, 0, 0xffffffff)),
], ids=["http", "no greeting", "two greetings", "huge", "unknown", "no such stream"])
def test_a_bad_request_ends_only_its_connection(live, sent):
    live.start()
    viewer = live.view()
    with live.connect() as connection:
        connection.sendall(sent)
        received = b""
        try:
            while more := connection.recv(100):
                received += more
        except ConnectionResetError:
            pass
    assert len(received) <= 20
    run(PUPPET, "emit 1")
    viewer.await_lines(1)


@pytest.mark.heavy
def test_an_idle_connection_is_ended_but_a_paused_viewer_is_not(live):
    live.start()
    viewer = live.view()
    pause(viewer.process)
    with live.connect() as silent, live.connect() as halting:
        halting.sendall(GREETING[:9])
        assert (silent.recv(1), halting.recv(1)) == (b"", b"")
    viewer.process.send_signal(signal.SIGCONT)
    run(PUPPET, "emit 1")
    viewer.await_lines(1)


@pytest.fixture
def as_nobody():
    """Makes connections whose sockets belong to another user."""
    if os.geteuid() != 0:
        pytest.skip("only root can act as another user")
    made = []

    def connect(address, family=socket.AF_INET):
        os.seteuid(NOBODY)
        try:
            made.append(socket.socket(family))
        finally:
            os.seteuid(0)
        made[-1].settimeout(30)
        made[-1].connect(address)
        return made[-1]
    yield connect
    for connection in made:
        connection.close()


def test_another_user_can_neither_list_nor_attach_nor_crowd_out(live, as_nobody):
    live.start()
    with live.connect() as connection:
        session = Caller(connection).sessions()["web"]
    stranger = Caller(as_nobody(live.address))
    assert stranger.sessions() == {}
    assert stranger.attach(session) == stranger.attach(session + 1) == (3, [])
    for _ in range(150):
        as_nobody(live.address)
    viewer = live.view()
    run(PUPPET, "emit 1")
    viewer.await_lines(1)


def test_users_are_told_apart_over_ipv6(daemon, as_nobody):
    created = daemon("create", "web", "--live", "--live-listen", "[::1]:0", status=None)
    if "cannot listen" in created.stderr:
        pytest.skip("this machine has no IPv6 loopback")
    address = ("::1", int(re.search(r"net6://\[::1\]:(\d+)/", created.stdout)[1]))
    with socket.create_connection(address, timeout=30) as connection:
        assert list(Caller(connection).sessions()) == ["web"]
    assert Caller(as_nobody(address, socket.AF_INET6)).sessions() == {}


def test_a_taken_port_is_replaced_only_if_it_was_not_named(daemon):
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            holder.bind(("127.0.0.1", 5344))
            holder.listen()
        except OSError:
            pytest.skip("something else has the usual port, and may let go of it")
        refused = daemon("create", "a", "--live", "--live-listen", "127.0.0.1:5344", status=1)
        assert "cannot listen for viewers on 127.0.0.1:5344: Address already" in refused.stderr
        moved = daemon("create", "b", "--live")
        port = re.search(r"was taken, so viewers are served on port (\d+)", moved.stderr)[1]
        assert f"net://127.0.0.1:{port}/" in moved.stdout
        daemon("destroy", "b")
    assert "net://127.0.0.1:5344/" in daemon("create", "c", "--live").stdout


@pytest.mark.parametrize("address", ["5344", "example:5344", "127.0.0.1:", "127.0.0.1:70000"])
def test_a_bad_address_is_refused_with_the_form(daemon, address):
    refused = daemon("create", "web", "--live", "--live-listen", address, status=2)
    assert address in refused.stderr and "127.0.0.1:5344" in refused.stderr


def test_an_address_on_the_network_comes_with_a_warning(daemon):
    created = run(*isolated("--net"), EOSIN, "create", "--live", "--live-listen", "0.0.0.0:5344")
    assert "no authentication" in created.stderr
    assert "net://127.0.0.1:5344/host/" in created.stdout


def test_view_takes_the_options_of_print(live, daemon):
    options = [("--json", "-e", "shop:order", "--filter", "id > 1"),
               ("--clock-seconds", "--no-delta", "--event", "disk:*")]
    viewers = [live.view(*options[0]), live.view(live.url, *options[1])]
    live.start("*")
    run(PUPPET, "mixed 4")
    daemon("destroy")
    for viewer, given, count in zip(viewers, options, (2, 4)):
        assert viewer.finish() == daemon("print", live.output, *given).stdout.splitlines()
        assert len(viewer.lines()) == count


def test_view_doubts_a_name_that_no_program_has(live):
    live.start()
    run(PUPPET, "emit 1")
    viewer = live.view("-e", "test:evnet")
    wait_until(lambda: 'did you mean "test:event"' in viewer.err.read_text())
    assert "--filter" in live.daemon("view", "--filter", "seq >", status=2).stderr


def test_view_ends_with_its_reader(live):
    with subprocess.Popen([EOSIN, "view"], stdout=subprocess.PIPE) as viewer:
        viewer.stdout.close()
        assert viewer.wait(20) == 0


def test_view_prints_another_sessions_trace_or_hands_it_to_a_viewer(live, daemon):
    output = daemon.json("create", "plain")["output"]
    live.start()
    run(PUPPET, "emit 3")
    daemon("stop")
    printed = daemon("print", output).stdout
    assert printed.count("\n") == 3
    assert daemon("view").stdout == daemon("view", "-t", output).stdout == printed
    assert daemon("view", "-e", "babeltrace2").stdout == printed
    assert daemon("view", "web", "--viewer", "echo  a:b").stdout == f"a:b {live.url}\n"


@pytest.mark.parametrize("words, status, said", [
    (["wbe"], 1, 'did you mean "web"'),
    (["none"], 1, "has no output to view"),
    (["web", "-t", "."], 2, "not both"),
    (["web", "-e", "no-such-viewer"], 1, "cannot run the viewer no-such-viewer"),
    (["web", "-e", "echo", "--json"], 2, "--json is for Eosin's own printer"),
    (["net://127.0.0.1"], 2, "names no live session"),
])
def test_view_says_what_is_wrong(live, daemon, words, status, said):
    daemon("create", "none", "--no-output")
    assert said in daemon("view", *words, status=status).stderr
