"""`save` and `load`, with Eosin's own files and with those that the real LTTng saves."""
import json
import shlex

import pytest

from lttng_peer import lttng  # noqa: F401

SETUP = """
create web -o trace
enable-channel -u c1 --blocking-timeout=inf --switch-timer=1s --subbuf-size=1M --num-subbuf=8
enable-channel -u c2 --overwrite --subbuf-size=64k --num-subbuf=2
enable-event -u -c c1 -a --loglevel=WARNING -x a:b,a:c -f 'x > 1 && y == "<é>"'
enable-event -u -c c1 'l:*' --loglevel-only=INFO
enable-event -u -c c2 p:x
disable-event -u -c c2 p:x
disable-channel -u c2
add-context -u -c c1 -t vpid -t cgroup_ns
track -u --vpid=1,2 --vuid=root,5
untrack -u --vgid --all
enable-rotation --timer=1h --size=1G
"""
FIGURES = {"status", "created_ns", "current", "notes", "chunk", "snapshots", "memory"}


def set_up(tool):
    for line in SETUP.strip().splitlines():
        tool(*shlex.split(line))


def settings(value, without=FIGURES):
    """LTTng saves its lists in no particular order."""
    if isinstance(value, list):
        return sorted((settings(item, without) for item in value), key=repr)
    if isinstance(value, dict):
        return {key: settings(item, without) for key, item in value.items() if key not in without}
    return value


def test_a_loaded_session_is_the_saved_one(daemon):
    set_up(daemon)
    daemon("create", "flight", "--snapshot", "--flow", "f = a:x -> a:y", "--trace-format=ctf2")
    daemon("enable-event", "-ua")
    daemon("start")
    before = settings(daemon.json("list")["sessions"])
    daemon("save")
    daemon("destroy", "-a")
    assert len(daemon.json("load")["sessions"]) == 2
    assert settings(daemon.json("list")["sessions"]) == before

    saved = (daemon.home / ".eosin/sessions/web.eosin").read_text()
    assert json.loads(saved)["version"] == 1
    assert not [name for name in FIGURES if f'"{name}"' in saved]


def test_nothing_is_overwritten_without_force(daemon):
    daemon("create", "web")
    file = daemon.home / "saved/web.eosin"
    assert daemon.json("save", "web", "-o", "saved")["path"] == str(file)
    first = file.read_text()
    daemon("enable-event", "-ua")
    assert "--force" in daemon("save", "web", "-o", "saved", status=1).stderr
    assert file.read_text() == first and list(file.parent.iterdir()) == [file]

    assert str(file) in daemon("load", "-i", file, status=1).stderr
    assert daemon.json("status")["channels"]
    daemon("load", "-f", "-i", file)
    assert not daemon.json("status")["channels"]
    daemon("enable-event", "-ua")
    daemon("save", "-fo", "saved")
    assert "channel0" in file.read_text()


def test_a_session_is_found_by_name_past_a_bad_file(daemon):
    daemon("create", "web", "--snapshot")
    daemon("save")
    (daemon.home / ".eosin/sessions/broken.eosin").write_text("{")
    assert "skipped" in daemon("load", "web", "--override-name=copy", "--override-url=new").stderr
    assert daemon.json("list", "copy")["snapshot_output"]["path"] == f"{daemon.home}/new"
    assert 'did you mean "web"' in daemon("load", "wbe", status=1).stderr
    daemon("destroy", "-a")
    assert "broken.eosin:1" in daemon("load", status=1).stderr
    assert daemon.json("list")["sessions"] == []


def test_what_lttng_saved_loads_as_the_same_commands_would_make_it(
        daemon, lttng, monkeypatch):  # noqa: F811
    set_up(lttng)
    lttng("enable-event", "--python", "logger")
    lttng("create", "flight", "--snapshot", "--no-output")
    lttng("snapshot", "add-output", "-n", "mine", "-m", "20M", lttng.home / "snapshots")
    lttng("save", "-o", lttng.home / ".lttng/sessions")
    set_up(daemon)
    wanted = daemon.json("status")
    daemon("destroy")

    monkeypatch.setenv("LTTNG_HOME", str(lttng.home))
    [note] = daemon("load", "web", "--override-url=trace").stderr.splitlines()
    assert 'ignored the channel "lttng_python_channel"' in note and "web.lttng:" in note
    assert settings(daemon.json("status")) == settings(wanted)
    daemon("load", "flight")
    assert daemon.json("list", "flight")["snapshot_output"] == {
        "name": "mine", "path": f"{lttng.home}/snapshots", "max_size": 20 << 20}


def test_perf_counters_that_lttng_saved_get_their_names_back(daemon, lttng):  # noqa: F811
    counters = ["perf:thread:page-fault", "perf:thread:task-clock"]
    for tool in (lttng, daemon):
        tool("create", "web", "--no-output")
        tool("enable-event", "-ua")
        done = tool("add-context", "-u", *(f"-t{name}" for name in counters), status=None)
        if done.returncode:
            pytest.skip(f"no perf counters here: {done.stderr}")
    lttng("save", "-o", lttng.home / "saved")
    daemon("load", "-f", "-i", lttng.home / "saved")
    assert daemon.json("status")["channels"][0]["contexts"] == counters


def xml(inside):
    return f"<sessions>\n<session>\n<name>web</name>\n{inside}</session></sessions>"


def xml_channel(inside):
    return xml("<domains><domain><type>UST</type><channels><channel><name>c</name>\n"
               f"{inside}</channel></channels></domain></domains>")


def own(inside, version=1):
    return (f'{{"format": "eosin-session", "version": {version},\n"session": {{\n"name": "web",\n'
            f"{inside}}}}}")


@pytest.mark.parametrize("text, line, words", [
    ("", 1, "empty"),
    ("[1]", 1, "no saved session"),
    (own('"mode": local'), 4, "not JSON"),
    (own('"mode": "local"')[:-1], 4, "ends too soon"),
    (own('"mode": "local"', version=2), 1, "version 2"),
    (own('"channels": [{"name": "c:\\"", "events": [\n{"pattern": "*", "fliter": "a"}]}]'), 5,
     'did you mean "filter"'),
    (own('"channels": [\n{"enabled": true}]'), 5, 'lacks its "name"'),
    (own('"active": "yes"'), 4, "true or false"),
    (own('"rotation": {"size": -1}'), 4, "0 or more"),
    (own('"active": true,\n"active": false'), 5, "repeated"),
    ("<sessions>\n<session></sessions>", 2, "not XML"),
    ("<html/>", 1, "no saved session"),
    ('<!DOCTYPE a [<!ENTITY b "c">]><sessions/>', 1, "DOCTYPE"),
    ("<a>" * 100, 1, "nested too deeply"),
    (xml("<started>perhaps</started>"), 4, "true or false"),
    (xml_channel("<subbuffer_size>4k</subbuffer_size>"), 5, "whole number"),
    (xml_channel("<events><event/></events>"), 5, "lacks its <name>"),
], ids=lambda value: value if isinstance(value, str) and len(value) < 22 else "")
def test_a_bad_file_is_refused_with_its_line(daemon, text, line, words):
    (daemon.home / "bad").write_text(text)
    said = daemon("-n", "load", "-i", "bad", status=1).stderr
    assert said.startswith(f"eosin: bad:{line}: ") and words in said


def test_load_says_what_it_leaves_out(daemon):
    (daemon.home / "web.lttng").write_text(xml_channel("<colour>red</colour>"))
    assert "web.lttng:5: ignored <colour>" in daemon("load", "-i", ".").stderr

    (daemon.home / "web.lttng").write_text(xml(
        "<output><consumer_output><destination><net_output><control_uri>tcp://relay:5342"
        "</control_uri></net_output></destination></consumer_output></output>"))
    assert "--override-url" in daemon("load", "-fi", ".", status=1).stderr
    daemon("load", "-fi", ".", "--override-url", "here")
    assert daemon.json("status")["output"] == f"{daemon.home}/here"
