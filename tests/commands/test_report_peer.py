"""Each report agrees with the machine interface of lttng-analyses, but for what the docs say."""
import json
import shutil
import subprocess
from collections import Counter

import pytest

from kernel_workload import write_workload

pytestmark = [pytest.mark.heavy, pytest.mark.unsanitized]


@pytest.fixture
def real(cases, tmp_path):
    (tmp_path / "kernel").mkdir()
    for file in (cases / "traces/kernel-2.8-many-threads").iterdir():
        if file.is_file():
            shutil.copyfile(file, tmp_path / "kernel" / file.name)
    return tmp_path


def theirs(command, trace, *options):
    """Returns (class, title, rows) for each table, with a cell's plain value if it has one."""
    if not shutil.which(f"lttng-{command}-mi"):
        pytest.skip("lttng-analyses is not installed")
    done = subprocess.run([f"lttng-{command}-mi", trace, "--no-intersection", "--skip-validation",
                           *options], capture_output=True, text=True, check=True, timeout=200)
    tables = []
    for table in json.loads(done.stdout)["results"]:
        kind = table["class"]
        kind, title = (kind, "") if isinstance(kind, str) else (kind["inherit"], kind["title"])
        tables.append((kind, title, [[cell.get("value", cell) for cell in row]
                                     for row in table["data"]]))
    return tables


def rows(tables, kind, title=""):
    found = [row for table in tables if table[0] == kind and title in table[1] for row in table[2]]
    assert found
    return found


def ours(eosin, report, trace, *options):
    return json.loads(eosin("report", report, trace, "--json", *options).stdout)


def figures(row):
    return [row["count"], row["min"], row["mean"], row["max"],
            row["stdev"] if row["count"] > 2 else None]


def near(cells):
    """Some of its commands give no deviation for two values."""
    return [*map(pytest.approx, cells[:4]), pytest.approx(cells[4]) if cells[0] > 2 else None]


def test_cpu_use_agrees_but_for_the_idle_time_before_a_first_switch(eosin, real):
    peer, report = theirs("cputop", real, "--limit=100000"), ours(eosin, "cpu", real)
    assert {row["tid"]: row["usage"] for row in report["rows"]} == pytest.approx(
        {task["tid"]: 100 * ratio for task, _, _, ratio in rows(peer, "per-process")
         if task["tid"]})

    first_switches = {}
    for line in eosin("print", real, "--json", "-e", "sched_switch",
                      "--end", "+100ms").stdout.splitlines():
        event = json.loads(line)
        first_switches.setdefault(event["context"]["cpu_id"], event)
    span = report["end"] - report["begin"]
    for row, (cpu, ratio) in zip(report["cpus"], rows(peer, "per-cpu"), strict=True):
        first = first_switches[row["cpu"]]
        idle = 0 if first["fields"]["prev_tid"] else first["time"] - report["begin"]
        assert (row["cpu"], row["busy"] + idle) == (cpu["id"], pytest.approx(ratio * span))


def test_wake_up_latencies_agree(eosin, real):
    peer = theirs("schedstats", real, "--total", "--per-prio", "--per-tid")
    report = ours(eosin, "sched", real)
    assert figures(report["total"][0]) == near(rows(peer, "total_stats")[0])
    assert {row["priority"]: figures(row) for row in report["priorities"]} == {
        row[0]: near(row[1:]) for row in rows(peer, "per_prio_stats")}
    assert {row["tid"]: figures(row) for row in report["rows"]} == {
        row[0]["tid"]: near(row[1:]) for row in rows(peer, "per_tid_stats")}


def test_hard_interrupts_agree_and_the_peer_misses_the_soft_ones(eosin, real):
    peer, report = theirs("irqstats", real), ours(eosin, "irq", real)
    assert {(row["irq"], row["name"]): figures(row) for row in report["rows"]
            if row["kind"] == "hard"} == {
        (row[0]["nr"], row[0]["name"]): near(row[1:]) for row in rows(peer, "hard-stats")}
    assert not any(table[2] for table in peer if table[0] == "soft-stats")
    counts = json.loads(eosin("info", real, "--json").stdout)["by_name"]
    assert sum(row["count"] for row in report["rows"]
               if row["kind"] == "soft") == counts["irq_softirq_exit"]


def test_system_calls_agree(eosin, real):
    peer, report = theirs("syscallstats", real), ours(eosin, "syscalls", real)
    expected = {(int(title.split("TID: ")[1].rstrip(")]")), row[0]["name"]): near(row[1:])
                for kind, title, table in peer if kind == "per-tid" for row in table}
    assert len(expected) > 16000
    assert {(row["tid"], row["call"]): figures(row) for row in report["task_calls"]} == expected


def test_bytes_agree_but_for_the_splices_that_the_peer_drops(eosin, real):
    peer = theirs("iousagetop", real, "--limit=100000")
    report = ours(eosin, "io", real, "--operation=read,write")
    for theirs_is, ours_is in ("[read]", "read"), ("[written]", "written"):
        assert {row["tid"]: row[ours_is] for row in report["rows"] if row[ours_is]} == {
            row[0]["tid"]: row[1] for row in rows(peer, "per-process-top", theirs_is) if row[1]}
        paths = {row[0]["path"]: row[1] for row in rows(peer, "per-file-top", theirs_is)
                 if row[0]["path"].startswith("/") and row[1]}
        assert paths and {row["name"]: row[ours_is] for row in report["files"]
                          if row["name"].startswith("/") and row[ours_is]} == paths


def test_io_latencies_agree(eosin, real):
    peer = theirs("iolatencystats", real)
    operations = {row["name"]: row for row in ours(eosin, "io", real)["operations"]}
    for name, *cells in rows(peer, "syscall-latency-stats"):
        assert figures(operations[name.lower()]) == near(cells)


def test_pages_soft_interrupts_and_block_requests_agree_on_a_made_up_trace(eosin, tmp_path):
    """The real trace has none of these in a form that the peer reads."""
    trace = write_workload(tmp_path / "trace", 200)
    peer, report = theirs("memtop", trace, "--limit=1000"), ours(eosin, "mem", trace)
    for kind, key in ("allocd", "allocations"), ("freed", "frees"):
        assert Counter({row["tid"]: row[key] for row in report["rows"]}) == Counter(
            {task["tid"]: count for task, count in rows(peer, kind)})

    [soft], report = rows(theirs("irqstats", trace), "soft-stats"), ours(eosin, "irq", trace)
    assert [figures(row) for row in report["rows"] if row["kind"] == "soft"] == [near(soft[1:])]
    assert figures(report["raises"][0]) == near(soft[6:])

    [disk] = rows(theirs("iolatencystats", trace), "disk-latency-stats")
    assert figures(ours(eosin, "io", trace)["devices"][0]) == near(disk[1:])
