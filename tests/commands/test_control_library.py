"""libeosin-ctl: its manual, its exports, and how it finds and loses the daemon."""
import grp
import json
import os
import re
import socket
import sys
import threading

import pytest

from conftest import BUILD, EOSIN, ROOT
from rig import PROGRAMS, Trace, isolated, run
from test_header import COMPILERS, STRICT, prefix  # noqa: F401

MANUAL = ROOT / "docs/control-library.md"


def controller(*calls, program=EOSIN, timeout_ms=60000):
    """It fails if a descriptor has leaked; and the library must print nothing."""
    done = run(PROGRAMS / "controller", program, timeout_ms, *calls)
    assert done.stderr == ""
    return done.stdout.splitlines()


def global_names(*words):
    lines = run("nm", "--defined-only", "--extern-only", *words).stdout.splitlines()
    return {line.split()[2].split("@")[0] for line in lines if re.match(r"\w+ [TDBR] ", line)}


@pytest.mark.unsanitized
def test_the_exports_are_the_headers_functions_and_the_manual_has_each():
    headers = "".join(path.read_text() for path in ROOT.glob("include/eosin/ctl*.h"))
    declared = set(re.findall(r"\b(eosin_ctl_\w+)\(", headers))
    assert "eosin_ctl_create" in declared
    assert global_names("--dynamic", BUILD / "src/control/libeosin-ctl.so") == declared
    assert global_names(BUILD / "src/control/libeosin-ctl.a") == declared
    assert declared - set(re.findall(r"`(eosin_ctl_\w+)", MANUAL.read_text())) == set()


@pytest.mark.unsanitized
@pytest.mark.parametrize("compiler", COMPILERS)
def test_the_header_is_clean(compiler):
    run(compiler, f"-std={COMPILERS[compiler]}", *STRICT, "-fsyntax-only", f"-I{ROOT}/include",
        "-x", "c++" if "++" in compiler else "c", "-", input="#include <eosin/ctl.h>\n")


@pytest.mark.unsanitized
@pytest.mark.parametrize("static", [False, True])
def test_the_manuals_example_runs_against_the_installed_library(
        rig, daemon, prefix, static):  # noqa: F811
    source = rig.folder / "example.c"
    source.write_text(re.search(r"```c\n(.*?)```", MANUAL.read_text(), re.S)[1])
    flags = run("pkg-config", "--cflags", "--libs", *["--static"] * static, "eosin-ctl", "eosin",
                env={**os.environ, "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig"}).stdout.split()
    if static:
        flags = [flag.replace("-leosin-ctl", "-l:libeosin-ctl.a") for flag in flags]
    run("cc", "-std=c11", *STRICT, source, "-o", rig.folder / "example", *flags)
    said = run(rig.folder / "example", cwd=rig.folder).stdout
    path = re.fullmatch(r"1000 events are in (.*)\n", said)[1]
    assert [fields["id"] for fields in Trace(path).fields("shop:order")] == list(range(1000))
    assert daemon.json("list")["sessions"] == []


def test_options_may_be_of_an_older_or_a_newer_header(daemon):
    lines = controller("unsized", "older", "describe-result", "newer", "newer-used", "bad-domain")
    assert [line[:4] for line in lines] == ["-1 2", "0 0 ", "0 0 ", "0 0 ", "-1 2", "-1 2"]
    assert "eosin-traces/sized" in lines[2] and '"output":null' in lines[3]
    assert "newer library" in lines[4]


def test_a_connection_outlives_its_daemon(daemon):
    lines = controller("stop-daemon", "hello", "stop-daemon", "hello")
    assert lines[0].startswith("-1 4 no daemon runs")
    first, stopped, second = (int(re.search(r'"pid":(\d+)', line)[1]) for line in lines[1:])
    assert first == stopped != second == daemon.pid()


def test_a_daemon_that_cannot_start_is_quoted(rig):
    program = rig.folder / "failing"
    program.write_text('#!/bin/sh\necho "eosin: no room for $*" >&2\nexit 1\n')
    program.chmod(0o755)
    assert controller("hello", program=program) == [
        "-1 4 cannot start the daemon: no room for daemon --background"]


def test_a_runtime_folder_may_be_too_long_for_a_sockets_address(daemon, monkeypatch):
    monkeypatch.setenv("EOSIN_RUNTIME_DIR", str(daemon.rig.runtime / ("long" * 40)))
    assert [line[:4] for line in controller("hello", "stop-daemon")] == ["0 0 ", "0 0 "]


@pytest.mark.parametrize("answer, timeout_ms, said", [
    (b"", 60000, "-1 1 the daemon closed the connection"),
    (b'{"result": {', 60000, "-1 1 the daemon closed the connection"),
    (b"HTTP/1.1 400\n", 60000, "-1 1 the daemon sent something that is not"),
    (b'{"error": {"kind": 2, "message": "not you"}}\n', 60000, "-1 2 not you"),
    (b'{"pushed": 1}\n{"result": {"pid": 7}}\n', 60000, '0 0 {"pid":7}'),
    (None, 50, "-1 1 the daemon did not answer in time"),
])
def test_a_peer_that_misbehaves_is_an_error_and_no_signal(rig, answer, timeout_ms, said):
    def answer_without_reading():
        with listener.accept()[0] as connection:
            connection.sendall(answer)

    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(rig.runtime / "control"))
        listener.listen()
        if answer is not None:
            threading.Thread(target=answer_without_reading, daemon=True).start()
        assert controller("hello", timeout_ms=timeout_ms)[0].startswith(said)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can listen as another user")
def test_nothing_is_sent_to_another_users_socket(rig):
    listener = rig.start([sys.executable, "-c", (
        "import os, socket, sys\n"
        "listener = socket.socket(socket.AF_UNIX)\n"
        "listener.bind(sys.argv[1])\n"
        "os.setuid(65534)\n"
        "listener.listen()\n"
        "print('done', flush=True)\n"
        "print(listener.accept()[0].recv(100), 'done', sep='\\n')"), rig.runtime / "control"])
    listener.answer()
    assert "served by user 65534, who is neither you nor root" in controller("hello")[0]
    assert listener.answer() == "b''\n"


@pytest.mark.unsanitized
@pytest.mark.skipif(os.geteuid() != 0, reason="only root can be other users")
def test_a_member_of_the_group_uses_roots_daemon_while_that_runs():
    """It has a /dev/shm of its own, and its daemons end with its pid namespace."""
    group = grp.getgrgid(65534).gr_name
    script = f"""
        mount -t tmpfs none /dev/shm; cd /dev/shm; cp {EOSIN} .
        member() {{ setpriv --reuid 65534 --regid 65534 --clear-groups ./eosin "$@"; }}
        ./eosin daemon --background --group {group}
        member -q --group {group} create at-roots --no-output
        member -q --group root create at-own --no-output
        ./eosin list --json
        ./eosin daemon --stop >&2
        member --group {group} list --json"""
    done = run(*isolated("--mount", "--pid", "--fork", "--kill-child", "--mount-proc"), "sh", "-ec",
               script, env={"PATH": os.environ["PATH"], "HOME": "/dev/shm"})
    assert [[session["name"] for session in json.loads(line)["sessions"]]
            for line in done.stdout.splitlines()] == [["at-roots"], ["at-own"]]
