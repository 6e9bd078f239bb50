"""Random flows over random traces, against a plain model of the matching rules."""
import random
from dataclasses import dataclass
from fnmatch import fnmatchcase

import pytest

from flow_trace import CLOCK_OFFSET, chains, event, funnel


@dataclass
class Stage:
    pattern: str
    least: int  # the condition is [x >= least], unless this is 0
    keys: list
    use: str

    def __str__(self):
        keys = ", ".join(f"{own} = {earlier}" for own, earlier in self.keys)
        return (self.pattern + f"[x >= {self.least}]" * bool(self.least) + f"({keys})" * bool(keys)
                + " " + self.use)

    def fits(self, item):
        return fnmatchcase(item.name, self.pattern) and item.fields.get("x", 0) >= self.least


@dataclass(eq=False)
class Chain:
    events: list
    times: list
    continued: bool = False
    queued: tuple = ()  # for each hop


def latest(events, name):
    return next((item.fields[name] for item in reversed(events) if name in item.fields), None)


class Model:
    """Searches lists where the real one has tables."""

    def __init__(self, stages, within, skew, max_open):
        self.stages, self.within, self.skew, self.max_open = stages, within, skew, max_open
        self.reached, self.open, self.waiting = ([[] for _ in stages] for _ in range(3))
        self.fitted = [0] * len(stages)
        self.skewed = self.now = 0
        self.in_chains = []

    def chain_key(self, index, chain):
        return [latest(chain.events, earlier) for _, earlier in self.stages[index].keys]

    def event_key(self, index, item):
        return [item.fields.get(own) for own, _ in self.stages[index].keys]

    def is_fresh(self, chain):
        return not self.within or self.now - chain.events[0].time <= self.within

    def extend(self, index, earlier, item, time):
        earlier.continued = True
        chain = Chain(earlier.events + [item], earlier.times + [time])
        if earlier.events:
            others = [other.time for other in self.in_chains if other.thread == item.thread
                      and all(other is not own for own in chain.events)]
            chain.queued = (*earlier.queued, max(0, max(others, default=0) - earlier.times[-1]))
        self.in_chains.append(item)
        self.reached[index].append(chain)
        if index + 1 < len(self.stages) and None not in self.chain_key(index + 1, chain):
            self.keep(index + 1, chain)

    def keep(self, index, chain):
        key = self.chain_key(index, chain)
        kept = [other for other in self.open[index]
                if self.stages[index].use == "fifo" or self.chain_key(index, other) != key]
        self.open[index] = (kept + [chain])[-self.max_open:]
        for item in list(self.waiting[index]):
            in_order = all(other.time < item.time or other.thread != item.thread
                           for other in chain.events)
            if self.event_key(index, item) == key and self.now - item.time <= self.skew \
                    and in_order:
                self.waiting[index].remove(item)
                self.skewed += 1
                self.extend(index, chain, item, chain.times[-1])

    def try_stage(self, index, item):
        stage, key = self.stages[index], self.event_key(index, item)
        found = [chain for chain in self.open[index]
                 if self.chain_key(index, chain) == key and self.is_fresh(chain)]
        if found:
            if stage.use:
                self.open[index].remove(found[0])
            self.extend(index, found[0], item, item.time)
        elif self.skew and key and None not in key and not stage.use:
            self.waiting[index] = (self.waiting[index] + [item])[-self.max_open:]

    def offer(self, item):
        self.now = item.time
        for index in reversed(range(len(self.stages))):
            if not self.stages[index].fits(item):
                continue
            self.fitted[index] += 1
            if index:
                self.try_stage(index, item)
            else:
                self.extend(0, Chain([], []), item, item.time)

    def funnel(self):
        return [(len(reached),
                 sum(not chain.continued for chain in reached) * (reached is not self.reached[-1]),
                 fitted - len(reached)) for reached, fitted in zip(self.reached, self.fitted)]


def random_events(chance):
    events, time, spread = [], 0, chance.choice([3, 10, 40])
    for _ in range(400):
        time += chance.randint(1, 20)
        fields = {name: chance.randrange(spread) for name in "xy" if chance.random() < 0.9}
        thread = chance.randrange(3)
        events.append(event(time, chance.choice(["p:a", "p:b", "q:c"]), thread, thread, **fields))
    return events


def random_stage(chance, is_first):
    keys = chance.choice([[], ["xx"], ["xx"], ["yx"], ["yy"], ["xx", "yy"]])
    return Stage(chance.choice(["p:a", "p:b", "q:c", "p:*", "*"]), chance.choice([0, 0, 1]),
                 [] if is_first else keys,
                 "" if is_first else chance.choice(["", "", "", "once", "fifo"]))


@pytest.mark.parametrize("seed", range(200))
def test_the_engine_agrees_with_the_model(follow, seed):
    chance = random.Random(seed)
    events = random_events(chance)
    stages = [random_stage(chance, index == 0) for index in range(chance.randint(2, 5))]
    within, max_open = chance.choice([(0, 1000), (0, 3), (0, 8), (60, 1000), (400, 1000)])
    skew = chance.choice([0, 30, 200])

    model = Model(stages, within, skew, max_open)
    for item in events:
        model.offer(item)
    definition = " -> ".join(map(str, stages)) + f" within {within}ns" * bool(within)
    report = follow(events, definition, f"--skew={skew}ns", f"--max-open={max_open}")

    assert funnel(report) == model.funnel(), definition
    assert report["skewed"] == model.skewed
    assert chains(report) == sorted(chain.times for chain in model.reached[-1])


@pytest.mark.parametrize("seed", range(60))
def test_queued_time_agrees_with_the_model(follow, seed):
    chance = random.Random(seed)
    events = random_events(chance)
    stages = [random_stage(chance, index == 0) for index in range(chance.randint(2, 5))]
    model = Model(stages, 0, 0, 1000)
    for item in events:
        model.offer(item)
    definition = " -> ".join(f"{stage} as s{index}" for index, stage in enumerate(stages))
    report = follow(events, definition, "--skew=0ns", "--why")

    def total(flow, index, *states):
        return sum(part["duration"] for part in flow["why"]
                   if part["to"] == f"s{index}" and part["state"] in states)

    hops = range(1, len(stages))
    assert sorted((flow["begin"] - CLOCK_OFFSET, *(total(flow, i, "queued") for i in hops),
                   *(total(flow, i, "queued", "unknown") for i in hops))
                  for flow in report["top"]) == sorted(
        (chain.times[0], *chain.queued, *(chain.times[i] - chain.times[i - 1] for i in hops))
        for chain in model.reached[-1]), definition
