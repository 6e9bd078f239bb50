"""The tables, logs and histograms of periods, and the options that came from lttng-analyses."""
import json
import os
import subprocess

import pytest

from conftest import EOSIN
from flow_trace import CLOCK_OFFSET, event
from period_fixtures import column, period, spans

TREE = [period("book", "b", "/b"), period("upd(book)", "u", "/u", "id"),
        "--period-captures=book : venue = $evt.venue", "--period-captures=upd : sym = $evt.sym"]
# The first book has two updates, the second has none, and the third never ends.
BOOKS = [event(0, "b", venue="X"), event(1000, "u", id=1, sym="A"), event(2000, "u", id=2, sym="B"),
         event(4000, "/u", id=2), event(9000, "/u", id=1), event(10_000, "/b"),
         event(20_000, "b", venue="Y"), event(25_000, "/b"),
         event(30_000, "b", venue="Y"), event(31_000, "u", id=3, sym="A"),
         event(32_000, "/u", id=3)]
GAP = period("gap", "t")


def ticks(*gaps):
    return [event(sum(gaps[:place]), "t") for place in range(len(gaps) + 1)]


def test_the_tables_inside_a_parent_cover_only_complete_trees(measure):
    report = measure(BOOKS, *TREE)
    [pair] = report["per_parent"]
    assert column(report, "total") == {"book": 15_000, "upd": 11_000}
    assert [pair["active"][kind]["mean"] for kind in ("time", "share", "instances")] == [
        10_000, 100, 2]
    assert [pair["all"]["time"][name] for name in ("count", "min", "mean", "stdev")] == [
        2, 0, 5000, None]


def test_a_deep_descendant_is_counted_once_in_and_out_of_groups(measure):
    names = "abcde"
    events = [event(time, name) for time, name in enumerate([*names, *names.upper()[::-1]])]
    periods = [period(f"{name}({above})" if above else name, name, name.upper())
               for above, name in zip(["", *names], names)]
    report = measure(events, *periods, "--period-captures=a : $evt.vtid", "--group-by=a.$evt.vtid")
    for scope in report, *report["groups"]:
        assert [pair["all"]["instances"]["max"] for pair in scope["per_parent"]] == [1] * 10
    assert len(report["groups"]) == 1


def test_children_inherit_a_group_and_a_parent_is_in_each_of_its_childrens(measure):
    def groups(by):
        return [(group["key"], column(group, "total"))
                for group in measure(BOOKS, *TREE, "--group-by", by)["groups"]]
    assert groups("book.venue") == [({"book.venue": "X"}, {"book": 10_000, "upd": 10_000}),
                                    ({"book.venue": "Y"}, {"book": 5000})]
    assert groups("book/upd.sym, book.venue") == [
        ({"book.venue": "X", "upd.sym": "A"}, {"book": 10_000, "upd": 8000}),
        ({"book.venue": "X", "upd.sym": "B"}, {"book": 10_000, "upd": 2000})]


@pytest.mark.parametrize("order, begins", [
    ("time", [0, 1, 2, 20, 31]), ("end", [2, 1, 0, 20, 31]), ("hierarchy", [0, 2, 1, 20])])
def test_the_orders_of_the_log(measure, order, begins):
    log = measure(BOOKS, *TREE, "--order-by", order)["log"]
    assert [begin // 1000 for _, begin, _ in spans(log)] == begins


@pytest.mark.parametrize("options", [[], [period("stuck", "s", "t", "id"), "--max-open=100"]])
def test_the_log_takes_no_more_memory_for_more_lines(made_trace, options):
    def peak(count):
        trace = made_trace([event(time, "t" if time else "s", id=time) for time in range(count)])
        done = subprocess.run(
            ["time", "--format=%M", EOSIN, "periods", trace, "--log", GAP, *options],
            stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True,
            env={**os.environ, "ASAN_OPTIONS": "quarantine_size_mb=0"})
        return int(done.stderr)
    assert peak(200_000) < peak(70_000) + 3000


@pytest.mark.parametrize("options", [
    [], ["--select=upd", "--aggregate-by=book"],
    ["--select=upd", "--aggregate-by=book", "--group-by=upd.sym"]])
def test_lines_that_waited_in_a_file_come_out_the_same(eosin, made_trace, tmp_path, options):
    events = [event(0, "b", id=-1, venue="long"), event(0, "b", id=-2, venue="stuck")]
    for i in range(300):
        events += [event(10 * i + 1, "b", id=i, venue="v" * (i * i % 5000)),
                   event(10 * i + 2, "u", id=i, sym="B"), event(10 * i + 3, "u", id=i, sym=""),
                   event(10 * i + 4, "/u", id=i), event(10 * i + 5, "/b", id=i)]
    command = ["periods", made_trace(events + [event(5000, "/b", id=-1)]), "--log", "--json",
               period("book", "b", "/b", "id"), period("upd(book)", "u", "/u", "id", "id"),
               "--period-captures=book : venue = $evt.venue : id = $evt.id, last = $evt.$name",
               "--period-captures=upd : sym = $evt.sym", *options]
    nowhere = {**os.environ, "TMPDIR": str(tmp_path / "missing")}
    in_memory = json.loads(eosin(*command, env=nowhere).stdout)["log"]
    assert len(in_memory) >= 300
    assert json.loads(eosin(*command, "--max-open=8").stdout)["log"] == in_memory
    refused = eosin(*command, "--max-open=8", env=nowhere, status=1).stderr
    assert f"temporary file in {tmp_path}/missing" in refused and "TMPDIR" in refused


def test_the_aggregated_log_has_a_line_for_each_ancestor_and_group(measure):
    options = [*TREE, "--select=upd", "--aggregate=book"]
    [line] = measure(BOOKS, *options)["log"]
    assert line["name"] == "book" and line["begin_captures"] == {"venue": "X"}
    assert [line["inside"][name] for name in ("name", "count", "min", "max", "total")] == [
        "upd", 2, 2000, 8000, 10_000]
    assert [(line["key"], line["inside"]["total"])
            for line in measure(BOOKS, *options, "--group-by=upd.sym")["log"]] == [
        ({"upd.sym": "A"}, 8000), ({"upd.sym": "B"}, 2000)]


@pytest.mark.parametrize("options, warnings", [
    (["--aggregate-by=book"], []),
    (["--aggregate-by=upd"], ["no period is inside upd"]),
    (["--aggregate-by=book", "--select=book"], ["no selected period is inside book"])])
def test_aggregating_over_nothing_is_a_warning(measure, options, warnings):
    report = measure(BOOKS, *TREE[:2], *options)
    assert [warning.split(": ")[1].split(";")[0] for warning in report["warnings"]] == warnings


@pytest.mark.parametrize("max_open, groups", [(1, 1000), (1100, 1100)])
def test_the_groups_are_bounded_and_the_report_says_so(measure, max_open, groups):
    report = measure([event(i, "t", id=i) for i in range(1200)], GAP, f"--max-open={max_open}",
                     "--period-captures=gap : id = $evt.id", "--group-by=gap.id")
    assert len(report["groups"]) == groups and f"only {groups:,} groups" in report["notes"][0]


def test_select_takes_whole_names(measure):
    report = measure(BOOKS, *TREE, period("bookupd", "b"), "--select=bookupd", "--top")
    for part in "periods", "top", "log":
        assert {row["name"] for row in report[part]} == {"bookupd"}


@pytest.mark.parametrize("bounds", [["--min-duration=2", "--max-duration=8"],
                                    ["--min=1.9995", "--max=8us"]])
def test_bounds_are_inclusive_and_a_rejected_parent_takes_its_subtree(measure, bounds):
    report = measure(BOOKS, *TREE, *bounds)
    assert [line["duration"] for line in report["log"]] == [8000, 2000, 5000]
    assert report["per_parent"][0]["active"]["time"]["count"] == 0


def test_the_slowest_come_with_their_descendants(measure):
    top = measure(BOOKS, *TREE, "--top", "--limit=2")["top"]
    assert spans(top) == [("book", 0, 10_000), ("upd", 1000, 9000)]
    assert spans(top[0]["children"]) == [("upd", 1000, 9000), ("upd", 2000, 4000)]
    assert len(measure(ticks(*range(30)), GAP, "--top", "--limit=0")["top"]) == 30


def test_a_long_parent_needs_no_room_for_its_children_unless_they_are_grouped(measure):
    inside = [event(time, name, id=1, sym="A") for time in range(300) for name in ("u", "/u")]
    events = [event(0, "b", venue="X"), *inside, event(999, "/b")]
    report = measure(events, *TREE, "--max-open=10")
    assert report["per_parent"][0]["all"]["instances"]["max"] == 300 and not report["notes"]
    assert "missing from the groups" in measure(events, *TREE, "--max-open=10",
                                                "--group-by=upd.sym")["notes"][0]
    report = measure(events, period("all", "b", "never"),
                     period("book(all)", "b", "/b"), TREE[1], "--max-open=10", "--select=upd",
                     "--aggregate-by=book")
    assert report["log"][0]["inside"]["count"] == 300 and "of the log" in report["notes"][0]
    [slowest] = measure(events, *TREE, "--top", "--limit=1")["top"]
    assert (slowest["descendants"], len(slowest["children"])) == (300, 200)


def test_bins_are_of_equal_width_with_the_greatest_in_the_last(measure):
    def bins(gaps, *options):
        return column(measure(ticks(*gaps), GAP, "--freq", "--freq-resolution=2", *options), "freq")
    assert bins([1000, 1999, 2000, 3000]) == {
        "gap": {"edges": [1000, 2000, 3000], "counts": [2, 2]}}
    assert bins([5, 5]) == {"gap": None}
    assert bins([999_999, 1_000_000] * 400 + [0, 2_000_000])["gap"]["counts"] == [401, 401]
    for uniform in [], ["--freq-uniform"]:
        assert bins([500, 1000, 4000], "--min=1", "--max=9", *uniform) == {
            "gap": {"edges": [1000, 5000, 9000], "counts": [2, 0]}}


def test_a_series_has_a_column_for_each_group_over_shared_bins(measure):
    report = measure(BOOKS, *TREE, "--group-by=book.venue", "--freq-series", "--freq-resolution=3")
    assert [row["freq"]["edges"] for row in report["periods"]] == [[1000, 4000, 7000, 10_000]] * 2
    assert report["series"][0]["columns"] == [{"key": {"book.venue": "X"}, "counts": [0, 0, 1]},
                                              {"key": {"book.venue": "Y"}, "counts": [0, 1, 0]}]


@pytest.mark.parametrize("options", [
    ["--begin=23:13:21", "--end=23:13:23.000000000"],
    ["--gmt", "--b", "2023-11-14 22:13:21", "--e", "2023-11-14T22:13:23"],
    [f"--begin={CLOCK_OFFSET + 10**9}", "--end=+3s"],
    ["--timerange=[23:13:21, 23:13:23]", "--begin=23:13:20", "--end=23:13:20"],
])
def test_a_range_is_closed_and_periods_across_its_edges_vanish(measure, options):
    report = measure(ticks(*[10**9] * 4), GAP, *options, env={**os.environ, "TZ": "CET-1"})
    assert [begin // 10**9 for _, begin, _ in spans(report["log"])] == [1, 2]


def test_the_older_options_define_one_period_with_figures(measure):
    events = [event(1, "a", k=1, s="x"), event(2, "a", k=2, s="y", stream=1),
              event(4, "z", j=2, s="y"), event(8, "z", j=1, s="x"), event(16, "a", k=1, s="x")]
    keyed = ["--period-begin=a", "--period-end=z", "--period-begin-key=k,s", "--period-end-key=j,s"]
    assert column(measure(events, "--period-begin=a"), "total") == {"period": 15}
    assert column(measure(events, *keyed), "total") == {"period": 9}
    assert column(measure(events, *keyed, "--period-key-value=2,y"), "total") == {"period": 2}


def test_options_with_no_meaning_here_are_accepted(measure):
    report = measure(ticks(1, 2), GAP, "--skip", "--no-intersection", "--no-prog", "--debug",
                     "--progress-use-size", "--no-color", "--cpu=3", "--stat")
    assert column(report, "count") == {"gap": 2}


@pytest.mark.parametrize("options, message", [
    ([], "no period was given"),
    ([GAP, "--period-begin=t"], "cannot be mixed"),
    ([GAP, "-r", "1s"], "--refresh cannot be used"),
    ([GAP, "--gmt", "--end=22:13:19"], "ends before the trace begins"),
    ([GAP, "--timerange=1,2"], "is not a range"),
    ([GAP, "--order-by=hierachy"], 'did you mean "hierarchy"?'),
    ([GAP, "--freq-resolution=0"], "from 1 to"),
    ([GAP, "--max-open=0"], "give 1 or more"),
    ([GAP, "--min-duration=soon"], "is not a duration"),
    ([GAP, "--l"], "could be --limit or --log"),
])
def test_wrong_options_are_refused(eosin, made_trace, options, message):
    done = eosin("periods", made_trace(ticks(1)), *options, status=2)
    assert message in done.stderr and not done.stdout


def test_the_overview(eosin, made_trace):
    done = eosin("periods", made_trace(BOOKS), *TREE, "--gmt", "--limit=1",
                 env={**os.environ, "LC_ALL": "C"})
    lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert lines[0] == ("5 complete instances in 11 events, "
                        "from 2023-11-14 22:13:20.000000000 for 32.0 us")
    assert lines[3:5] == ["book 2 1 0 15.0 us", "book/upd 3 0 0 11.0 us 66.7% ######"]
    assert lines[-4:] == ["Slowest #1: 10.0 us, from 22:13:20.000000000",
                          f'book 10.0 us {"#" * 20} venue = "X"',
                          f'upd 8.00 us {"#" * 16} sym = "A"', 'upd 2.00 us #### sym = "B"']


def test_every_table_fits_the_page_and_escapes_what_the_trace_holds(eosin, made_trace):
    events = [event(0, "b", venue="\x1b[2J"), *BOOKS[1:]]
    text = eosin("periods", made_trace(events), *TREE, period("never", "b", "u", "id"), "--stats",
                 "--freq", "--top", "--log", "--group-by=book.venue").stdout
    assert "\x1b" not in text and max(map(len, text.splitlines())) <= 100
    for part in ("upd inside each book, over the 1 that has any", "over all 2: share",
                 'Group book.venue = "Y"', "Duration of book/upd", "No instance of never ended"):
        assert part in text


def test_the_page_has_charts_and_waterfalls(eosin, made_trace, tmp_path):
    page = tmp_path / "page.html"
    done = eosin("periods", made_trace(BOOKS), *TREE, "--json", "--html", page, status=None)
    if "built without" in done.stderr:
        pytest.skip("this build has no page")
    text = page.read_text()
    report, _ = json.JSONDecoder().raw_decode(text, text.index('{"periods": '))
    assert json.loads(done.stdout)["top"] == [] and len(report["top"][0]["children"]) == 2
    assert all(row["curve"] and row["timeline"]["slices"] for row in report["periods"])
