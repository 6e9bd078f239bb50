"""The real LTTng, with a session daemon of its own."""
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from rig import run, wait_until

NOBODY = 65534


class Lttng:
    """Root's daemon would be the machine's, so root runs it as nobody."""

    def __init__(self, home):
        self.home = home
        self.options = {"cwd": home, "env": {
            "PATH": os.environ["PATH"], "HOME": str(home), "LTTNG_HOME": str(home),
            "LTTNG_UST_REGISTER_TIMEOUT": "60000"}}
        if os.geteuid() == 0:
            os.chown(home, NOBODY, NOBODY)
            self.options.update(user=NOBODY, group=NOBODY, extra_groups=[])

    def __call__(self, *words, status=0):
        # With that group, a member of "tracing" does not reach the machine's daemon either.
        return run("lttng", "--no-sessiond", "--group=root", *words, status=status, **self.options)


def need_lttng():
    if not shutil.which("lttng-sessiond"):
        pytest.skip("lttng-tools is not installed")


@pytest.fixture
def lttng():
    need_lttng()
    with tempfile.TemporaryDirectory(prefix="eosin-lttng-") as home:
        peer = Lttng(Path(home))
        words = ["lttng-sessiond", "--no-kernel", "--quiet"]
        with subprocess.Popen(words, **peer.options) as daemon:
            try:
                wait_until(lambda: peer("list", status=None).returncode == 0)
                yield peer
            finally:
                daemon.terminate()
                try:
                    daemon.wait(30)
                finally:
                    daemon.kill()
