"""Random periods on random traces, against a model that has no index and no short cuts."""
import json
import math
import random
import statistics

import pytest

import period_model as model
from flow_trace import CLOCK_OFFSET, Event
from period_model import comparison, joined, literal, negated, reference

NAMES = ["a:x", "a:y", "b:x", "b:z"]
FIELDS = ["seq", "key", "sym", "side", "vtid"]


def random_events(rng):
    events, time = [], 0
    for _ in range(rng.randint(30, 90)):
        time += rng.choice([0, 1, 7, 300, rng.randint(1, 3000)])
        number = rng.randint(0, 2)
        fields = {"seq": rng.choice([number, number, float(number), ("u8", number)]),
                  "key": rng.choice([-1, 1, 1.5, math.nan, "1", ("u64", 2**64 - 1)]),
                  "sym": rng.choice(["A", "AB", "SELL", "", ("chars", "AB")]),
                  "side": ("side", rng.randint(0, 1))}
        fields = {name: value for name, value in fields.items() if rng.random() < 0.9}
        events.append(Event(time, rng.choice(NAMES), fields, rng.randint(1, 2)))
    return events


def random_test(rng, reach, depth=0):
    """`reach` is how many of this event, the begin event and the parent's it may name."""
    kind, name = rng.random(), rng.choice(FIELDS)
    if kind < 0.4:
        pair = [reference(0, name),
                reference(rng.randrange(1, reach), name if kind < 0.35 else rng.choice(FIELDS))]
        rng.shuffle(pair)
        return comparison(pair[0], "==", pair[1])
    if kind < 0.55:
        return comparison(reference(rng.randrange(reach), name), rng.choice([*model.ORDERS, "!="]),
                          rng.choice([literal(1), literal(0.5), literal("AB"), literal("SELL"),
                                      reference(rng.randrange(reach), name)]))
    if kind < 0.7 or depth > 1:
        return comparison(reference(rng.randrange(reach), rng.choice(["$name", "sym"])), "=*",
                          literal(rng.choice(["a:*", "?:[xz]", "[!a]*", "*B", "*"])))
    if kind < 0.8:
        return negated(random_test(rng, reach, depth + 1))
    return joined("||", [random_condition(rng, reach, depth + 1) for _ in range(2)])


def random_condition(rng, reach, depth=0):
    parts = [comparison(reference(0, "$name"), rng.choice(["=="] * 5 + ["!="]),
                        literal(rng.choice(NAMES)))] * (rng.random() < 0.8)
    parts += [random_test(rng, reach, depth) for _ in range(rng.choice([not parts, 1, 1, 2]))]
    rng.shuffle(parts)
    return joined("&&", parts)


def random_periods(rng):
    periods = []
    for number in range(rng.randint(1, 5)):
        parent = rng.choice([None, *periods, *periods[-1:] * 3])
        reach = 3 if parent else 2
        periods.append(model.Period(
            f"p{number}", parent, random_condition(rng, reach),
            random_condition(rng, reach) if rng.random() < 0.85 else None,
            reference(rng.randrange(reach), rng.choice(["seq", "sym", "side", "$name"]))))
    return periods


def check_figures(got, values, least_for_stdev=2):
    assert got["count"] == len(values)
    if not values:
        return
    ordered = sorted(values)
    want = {"min": ordered[0], "max": ordered[-1], "mean": statistics.fmean(values),
            "total": sum(values),
            "stdev": statistics.stdev(values) if len(values) >= least_for_stdev else None}
    assert {name: got[name] for name in want} == pytest.approx(want, rel=1e-6, abs=1e-5)
    for per_mille in 500, 900, 990:
        rank = -(-len(values) * per_mille // 1000)
        assert got[f"p{per_mille // 10}"] == pytest.approx(ordered[rank - 1], rel=1e-3, abs=1e-5)


def check_pairs(got, periods, members):
    rows = {(row["ancestor"], row["name"]): row for row in got}
    present = {member.period for member in members}
    assert rows.keys() == {(above.name, period.name) for period in periods
                           for above in period.ancestors() if above in present}
    for names, row in rows.items():
        every = model.inside(members, *names)
        for place, kind in enumerate(["time", "share", "instances"]):
            check_figures(row["all"][kind], [one[place] for one in every], 3)
            check_figures(row["active"][kind], [one[place] for one in every if one[2]], 3)


@pytest.mark.parametrize("seed", range(150))
def test_random_periods_agree_with_the_model(eosin, made_trace, seed):
    rng = random.Random(seed)
    events, periods = random_events(rng), random_periods(rng)
    grouping = rng.sample(periods, min(len(periods), rng.randint(0, 2)))
    least = rng.choice([0, 0, 0, 300])
    instances = model.match(periods, events, lambda duration: duration >= least)

    options = [option for period in rng.sample(periods, len(periods))
               for option in period.options()]
    report = json.loads(eosin(
        "periods", made_trace(events), "--json", "--log", "--top", f"--min-duration={least}ns",
        "--group-by=" + ",".join(f"{period.name}.c" for period in grouping), *options).stdout)

    counted = [instance for instance in instances if instance.fate == "count"]
    assert sorted(row["name"] for row in report["periods"]) == [period.name for period in periods]
    for row in report["periods"]:
        own = [instance for instance in instances if instance.period.name == row["name"]]
        for fate in "unfinished", "cut_off", "filtered":
            assert row[fate] == sum(instance.fate == fate for instance in own), options
        check_figures(row, [instance.duration for instance in own if instance.fate == "count"])
    check_pairs(report["per_parent"], periods, set(model.in_complete_trees(instances)))

    lines = [(line["begin"] - CLOCK_OFFSET, line["name"], line["duration"])
             for line in report["log"]]
    assert lines == sorted(lines, key=lambda line: line[0])
    assert sorted(lines) == sorted((i.event.time, i.period.name, i.duration) for i in counted)
    assert ([line["duration"] for line in report["top"]]
            == sorted((instance.duration for instance in counted), reverse=True)[:10])

    groups = model.groups(instances, grouping) if grouping else {}
    assert len(report["groups"]) == len(groups)
    for group in report["groups"]:
        members = groups[tuple(group["key"][f"{period.name}.c"] for period in grouping)]
        assert {row["name"] for row in group["periods"]} == {m.period.name for m in members}
        for row in group["periods"]:
            check_figures(row, [m.duration for m in members if m.period.name == row["name"]])
        check_pairs(group["per_parent"], periods, members)
