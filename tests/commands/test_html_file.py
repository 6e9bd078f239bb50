"""How --html writes its file, and what it says when it cannot."""
import os
import resource
import signal
import subprocess

import pytest

from conftest import EOSIN, ROOT
from flow_trace import event

EVENTS = [event(1, "a"), event(2, "b")]


def test_the_page_is_replaced_whole_or_not_at_all(eosin, made_trace, tmp_path):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))

    path = tmp_path / "new/folder/report.html"
    command = ["flows", made_trace(EVENTS), "--flow", "a -> b", "--html"]
    done = eosin(*command, path)
    assert "1 complete flow" in done.stdout and f"wrote {path}" in done.stderr
    whole = path.read_text()
    assert "Permission is hereby granted" in whole and whole.endswith("</html>\n")

    done = eosin(*command, path, status=1, preexec_fn=limit_files)
    assert f"cannot write the page {path}: File too large" in done.stderr
    assert path.read_text() == whole and list(path.parent.iterdir()) == [path]

    os.mkfifo(tmp_path / "pipe")
    for wrong, words in ((tmp_path, "is a folder"), (tmp_path / "pipe", "is not a plain file"),
                         ("-", "needs the name of a file")):
        done = eosin(*command, wrong, status=2)
        assert words in done.stderr and not done.stdout


@pytest.mark.parametrize("command", [
    ["flows", "--flow", "a -> b"], ["periods", "--period", 'p : $evt.$name == "a"']])
def test_a_closed_pipe_does_not_cost_the_page(made_trace, tmp_path, command):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([EOSIN, *command, made_trace(EVENTS), "--html", tmp_path / "page"],
                          stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert done.returncode == -signal.SIGPIPE and b"cannot" not in done.stderr
    assert (tmp_path / "page").read_text().endswith("</html>\n")


@pytest.mark.unsanitized
def test_a_build_without_uplot_says_how_to_get_it(made_trace, tmp_path):
    build = tmp_path / "build"
    for step in (["meson", "setup", build, ROOT, "--buildtype=plain", f"-Duplot={tmp_path}"],
                 ["ninja", "-C", build, "src/cli/eosin"]):
        subprocess.run(step, check=True, capture_output=True)
    command = [build / "src/cli/eosin", "flows", made_trace(EVENTS), "--flow", "a -> b"]
    assert b"1 complete flow" in subprocess.check_output(command)
    done = subprocess.run([*command, "--html", tmp_path / "page"], capture_output=True, text=True)
    assert done.returncode == 1 and "without uPlot" in done.stderr and "npm ci" in done.stderr
    assert not (tmp_path / "page").exists()
