"""The CPU time and memory that commands take."""
import os
import statistics
import subprocess
from typing import Sequence

Command = Sequence[object]


def cpu_seconds(command: Command) -> float:
    with subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return float(usage.ru_utime + usage.ru_stime)


def median_seconds(commands: Sequence[Command], rounds: int) -> list[float]:
    """The commands take turns, so that the machine's changing load falls on all alike."""
    times = [[cpu_seconds(command) for command in commands] for _ in range(rounds)]
    return [statistics.median(runs) for runs in zip(*times)]


def peak_megabytes(command: Command) -> float:
    """Through time(1), since a child of this process would start with its peak."""
    done = subprocess.run(["time", "--format=%M", *map(str, command)], stdout=subprocess.DEVNULL,
                          stderr=subprocess.PIPE, text=True, check=True)
    return int(done.stderr.split()[-1]) * 1024 / 1e6
