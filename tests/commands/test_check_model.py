"""Random rules over random traces, against a model that looks at the whole trace at once."""
import math
import operator
import random
import statistics
from fractions import Fraction

import pytest

from flow_trace import CLOCK_OFFSET, Loss, event

SIGNS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}


def percentile(percent):
    return lambda values: sorted(values)[math.ceil(Fraction(percent) * len(values) / 100) - 1]


FIGURES = {"count": len, "min": min, "max": max, "p50": percentile(50), "p90": percentile(90),
           "p99.9": percentile("99.9"), "mean": statistics.mean,
           "stdev": lambda values: statistics.stdev(values) if len(values) > 1 else math.nan}


class Model:
    """Each rule gives its text, and (begin, end, uncertain) for each violation."""

    def __init__(self, events, losses, chance):
        self.events, self.losses, self.chance = events, losses, chance
        self.first, self.last = events[0].time, events[-1].time
        self.flows, after_a, after_b = [], {}, {}
        for item in events:
            key = item.fields["id"]
            if item.name == "a":
                after_a[key] = item
            elif item.name == "b" and key in after_a:
                after_b[item.fields["x"]] = after_a[key]
            elif item.name == "c" and item.fields["x"] in after_b:
                self.flows.append((after_b[item.fields["x"]], item))

    def is_lossy(self, begin, end):
        return any(loss.time <= end and loss.end >= begin for loss in self.losses)

    def slow(self, sign, limit):
        return f"f {sign} {limit}ns", [
            (first.fields["hw"], last.time, False) for first, last in self.flows
            if SIGNS[sign](last.time - first.fields["hw"], limit)]

    def figure(self, sign, limit):
        name = self.chance.choice(list(FIGURES))
        length = self.chance.choice([1, 17, 100, 999, 10**6])
        limit = limit // 20 if name == "count" else limit
        windows = {}
        for first, last in self.flows:
            begin = last.time - (last.time - self.first) % length
            windows.setdefault(begin, []).append(last.time - first.fields["hw"])
        if name == "stdev" and any(FIGURES[name](values) == limit for values in windows.values()):
            return self.figure(sign, limit + 1)  # rounding decides such a tie
        return f"f.{name} {sign} {limit}{'ns' * (name != 'count')} over {length}ns", [
            (begin, min(begin + length, self.last), False) for begin, values in windows.items()
            if SIGNS[sign](FIGURES[name](values), limit)]

    def unfinished(self, _, limit):
        found = []
        for start in (item for item in self.events if item.name == "a"):
            begin, deadline = start.fields["hw"], start.fields["hw"] + limit
            if deadline <= self.last and not any(
                    first is start and last.time <= deadline for first, last in self.flows):
                found.append((begin, deadline,
                              deadline >= start.time and self.is_lossy(begin, deadline)))
        return f"f unfinished after {limit}ns", found

    def such(self, sign, limit):
        return f"*[x {sign} {limit % 5}]", [(item.time, item.time, False) for item in self.events
                                            if SIGNS[sign](item.fields["x"], limit % 5)]

    def silent(self, _, limit):
        ticks = [item.time for item in self.events if item.name == "b"]
        return f"b silent for {limit}ns", [
            (begin, end, self.is_lossy(begin, end - 1))
            for begin, end in zip(ticks, ticks[1:] + [self.last]) if end - begin > limit]


@pytest.mark.parametrize("seed", range(40))
def test_random_rules_agree_with_the_model(judge, seed):
    chance = random.Random(seed)
    events, time = [], 100
    for _ in range(400):
        time += chance.choice([0, 0, 1, 2, 5, 10, 40])
        events.append(event(time, chance.choice("abc"), id=chance.randrange(4),
                            x=chance.randrange(5), hw=time - chance.randrange(30) * (seed % 2)))
    losses = [Loss(begin, begin + chance.randrange(1, 50), stream=1)
              for begin in sorted(chance.sample(range(100, time, 60), seed % 6))]

    model = Model(events, losses, chance)
    kinds = model.slow, model.figure, model.figure, model.unfinished, model.such, model.silent
    rules = [kind(chance.choice(list(SIGNS)), chance.randrange(150)) for kind in kinds * 4]
    reports = judge(events + losses, *(text for text, _ in rules),
                    flow="f = a at hw -> b(id) -> c(x)", options=["--skew=0ns"])
    for (text, expected), report in zip(rules, reports):
        found = [(example["begin"] - CLOCK_OFFSET, example["end"] - CLOCK_OFFSET,
                  example["uncertain"]) for example in report["examples"]]
        assert sorted(found) == sorted(expected), text
        assert report["violations"] == len(expected), text
    assert any(expected for _, expected in rules)
