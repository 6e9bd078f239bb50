"""A script works with `lttng` replaced by `eosin`."""
import re
import shlex
import shutil
from collections import Counter

import pytest

from conftest import ROOT
from lttng_peer import lttng, need_lttng  # noqa: F401
from rig import PROGRAMS, run

# Each "round" has both programs emit. {0} and {1} are their pids. In LTTng a disabled channel
# records again once it is saved and loaded, so the events of "spare" are disabled too.
SCRIPT = """
create main --output=main
enable-channel -u orders --subbuf-size=64k --num-subbuf=4
enable-channel --userspace faults,spare --discard
enable-event -u -c orders 'shop:order_*' -x shop:order_new
enable-event -uc orders shop:order_new --filter 'symbol == "AA*"' --loglevel=CRIT
enable-event -u -c orders shop:order_new -f 'id > 8 || symbol == "AA*"'
enable-event -u -c faults 'shop:*' --loglevel WARNING
enable-event -u -c spare -a --loglevel-only=TRACE_INFO -f '$ctx.procname == "tw*" && (id & 1) == 1'
add-context -u -t vtid -t vpid
add-context -u -c faults --type=procname
create flight --snapshot --output=flight
enable-event -u shop:beat,shop:disk_fault -f 'id < 2'
add-context -u -t vtid -t vpid
round
start main
start
round
snapshot record HOME/first
set-session main
disable-event -u -c orders 'shop:order_*'
round
enable-event -u -c orders 'shop:order_*' -x shop:order_new
disable-channel -u spare
round
rotate
track -u --vpid={0}
round
track -u --pid {1}
untrack -u --vpid {0}
round
untrack -u --vpid --all
round
track -u --vpid --all
stop
round
start
round
rotate main
round
clear --all
round
snapshot record --session=flight --name=again HOME/second
disable-event -u -c spare -a
save main -o HOME/saved
destroy --all
round
load main -i HOME/saved --override-name=copy --override-url=file://HOME/copy
round
disable-event -u -s copy -c faults --all-events
round
destroy copy
"""


def events_in(folder, pids):
    """As babeltrace2 prints them, but for what must differ: the time, the CPU and the pids."""
    events = Counter()
    for line in run("babeltrace2", folder).stdout.splitlines():
        name, rest = re.search(r" (\w+:\w+): (.*)", line).groups()
        fields = dict(re.findall(r'(\w+) = ("[^"]*"|\d+)', rest))
        fields.pop("cpu_id", None)
        fields.update({key: pids.index(int(fields[key])) for key in ("vpid", "vtid")})
        events[(name, *sorted(fields.items()))] += 1
    return events


def play(tool, home, programs):
    """Returns the events of each chunk, snapshot and output."""
    pids = [program.pid for program in programs]
    folders = {name: home / name for name in ("main", "copy", "first", "second")}
    for program in programs:
        program.tell(0)
    rounds = 0
    for line in SCRIPT.replace("HOME", str(home)).format(*pids).strip().splitlines():
        if line == "round":
            rounds += 1
            for program in programs:
                program.tell(rounds)
            continue
        said = tool(*shlex.split(line)).stdout
        if line.startswith("rotate"):
            folders[f"chunk {len(folders) - 3}"] = said.split()[-1]
    return {name: events_in(folder, pids) for name, folder in folders.items()}


def test_one_script_gives_the_same_events_with_both(rig, daemon, lttng):  # noqa: F811
    source = ROOT / "tests/programs"
    run("cc", "-DWITH_LTTNG", f"-I{source}", source / "twin.c", "-o", lttng.home / "twin",
        "-llttng-ust", "-ldl")
    theirs = play(lttng, lttng.home, [rig.start([lttng.home / "twin"], **lttng.options)
                                      for _ in range(2)])
    ours = play(daemon, daemon.home, [rig.start([PROGRAMS / "twin"]) for _ in range(2)])

    rounds = {name: sorted({int(dict(event[1:])["round"]) for event in events})
              for name, events in theirs.items()}
    assert rounds == {"chunk 1": [2, 3, 4], "chunk 2": [5, 6, 9], "main": [2, 3, 4, 5, 6, 9, 11],
                      "first": [2], "second": [11], "copy": [13, 14]}
    for name in theirs:
        assert ours[name] == theirs[name], name


def table_of_options():
    """For each heading's commands, the words in the first column of the table under it."""
    table = {}
    for section in (ROOT / "docs/lttng-options.md").read_text().split("\n## ")[1:]:
        heading, _, body = section.partition("\n")
        cells = " ".join(row.split(" |")[0] for row in body.splitlines() if row.startswith("| `"))
        for command in re.findall(r"`([\w-]+)`", heading) or [heading]:
            table.setdefault(command, set()).update(re.findall(r"`(--?[\w-]+)", cells))
    return table


def lttng_lists(*words):
    return set(run("lttng", "--no-sessiond", *words).stdout.split())


@pytest.mark.parametrize(
    "command", ["", *sorted(lttng_lists("--list-commands") if shutil.which("lttng") else [])])
def test_every_option_of_lttng_is_taken_and_is_in_the_table(eosin, command):
    need_lttng()
    words = [*command.split(), "--list-options"]
    wanted, table = lttng_lists(*words), table_of_options()
    assert "--help" in wanted
    assert wanted - set(eosin(*words).stdout.split()) == set()
    listed = table["Every command"] | table.get(command or "Before the command", set())
    assert wanted - listed == set()


@pytest.mark.parametrize("command", ["snapshot", "regenerate", "metadata"])
def test_actions_are_those_of_lttng(eosin, command):
    need_lttng()
    ours = eosin(command, "--list-commands").stdout.split()
    assert set(ours) == lttng_lists(command, "--list-commands")


OUTCOMES = r"""
list
status
start
destroy
destroy --all
clear -a
create a -o relative
create a
create a/b
create b c
create x --snapshot --live
create x -U file://relative
create x --no-output -o unused
set-session nope
set-session a
enable-event app:x
enable-event -u
enable-event -u -k app:x
enable-event -u app:x app:y
enable-event -u --syscall open
enable-event -ua
enable-event -u 'app:*,' --loglevel=info --loglevel-only=err -f 'a == 1' -f 'b == 2'
enable-event -u app:z --loglevel=loud
enable-event -u app:z -f 'a =='
disable-event -u nope
disable-event -u --all
disable-event -u --all 'app:*'
disable-event -u 'app:*'
disable-event -ua
enable-channel -u c1 --subbuf-size=0x2000 --num-subbuf=3 --read-timer=10ms --output mmap
enable-channel -u c2 --blocking-timeout=inf --overwrite
enable-channel -u c3 --discard --overwrite --buffers-uid --monitor-timer=0
enable-channel -u c4 -W 3
enable-channel -u c5 --subbuf-size=0
disable-channel -u c1,c3
disable-channel -u c1
add-context -u -t pid
add-context -t vpid
add-context -u -s=a -t vpid
track -u -p 3
track -u --vuid=root,5 --vgid root
track -u --vuid=nobody-at-all
track -u --uid=0
track -u --all
track -u --vpid
track -u --vpid=9 --all
untrack -u --vpid=77
enable-rotation
enable-rotation --timer=0
enable-rotation --timer=1h --size=1G
disable-rotation
disable-rotation --size --timer
snapshot record
start
regenerate statedump
metadata regenerate
regenerate
stop -n
list a -d
list nope
list -uf
create flight --snapshot --no-output
snapshot
snapshot add-output -m 10M -n mine file:///nowhere/yet
snapshot list-output
snapshot del-output 2
snapshot del-output mine
save nope
load --override-name=b -i /nowhere
-q destroy
"""


def test_commands_succeed_and_fail_where_those_of_lttng_do(daemon, lttng):  # noqa: F811
    def outcomes(tool):
        return [(line, tool(*shlex.split(line), status=None).returncode == 0)
                for line in OUTCOMES.strip().splitlines()]
    assert outcomes(daemon) == outcomes(lttng)
