"""Fixtures for the tests that run the commands. EOSIN_BUILD names the build folder."""
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from daemon_fixtures import daemon  # noqa: F401
from flow_fixtures import follow, made_trace  # noqa: F401
from period_fixtures import measure  # noqa: F401
from rule_fixtures import judge  # noqa: F401

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("EOSIN_BUILD", ROOT / "build/test")).resolve()
EOSIN = BUILD / "src/cli/eosin"


@pytest.fixture
def eosin():
    """Runs the command, checks its exit status (unless that is None), and returns the result."""
    def run(*arguments, status=0, timeout=120, **options):
        done = subprocess.run([EOSIN, *map(str, arguments)], capture_output=True, text=True,
                              errors="replace", timeout=timeout, **options)
        assert status in (None, done.returncode), f"exit {done.returncode}: {done.stderr}"
        return done
    return run


@pytest.fixture
def cases():
    """The folder of worked cases, which is kept outside the repository."""
    folder = Path(os.environ.get("EOSIN_CASES", ROOT.parent / "shared/cases"))
    if not (folder / "check").exists():
        pytest.skip(f"the worked cases are not at {folder}")
    return folder


@pytest.fixture
def rig(tmp_path, monkeypatch):
    """Records programs through a runtime folder of its own, and ends whatever it started."""
    from rig import Rig

    with tempfile.TemporaryDirectory(prefix="eosin-test-", dir="/dev/shm") as runtime:
        monkeypatch.setenv("EOSIN_RUNTIME_DIR", runtime)
        made = Rig(tmp_path, Path(runtime))
        yield made
        for process in made.started:
            process.close()
    for trace in tmp_path.glob("trace-*"):
        shutil.rmtree(trace)
