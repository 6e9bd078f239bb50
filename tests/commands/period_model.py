"""The rules of periods as plainly as they can be put: every open instance is tried on every event.

A condition is a pair of its text and a function of (event, begin event, parent's begin event).
"""
import fnmatch
import operator
from dataclasses import dataclass, field

ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
          "==": operator.eq}
EVENTS = ["$evt", "$begin.$evt", "$parent.$begin.$evt"]


def value_of(event, name):
    value = {"$name": event.name, "vtid": event.thread, **event.fields}.get(name)
    if isinstance(value, tuple):
        return ["BUY", "SELL"][value[1]] if value[0] == "side" else value[1]
    return value


def reference(which, name):
    return f"{EVENTS[which]}.{name}", lambda *events: value_of(events[which], name)


def literal(value):
    return f'"{value}"' if isinstance(value, str) else str(value), lambda *events: value


def compare(symbol, left, right):
    if symbol == "!=":
        return not compare("==", left, right)
    if left is None or right is None or isinstance(left, str) != isinstance(right, str):
        return False
    if symbol == "=*":
        return isinstance(left, str) and fnmatch.fnmatchcase(left, right)
    return ORDERS[symbol](left, right)


def comparison(left, symbol, right):
    return (f"{left[0]} {symbol} {right[0]}",
            lambda *events: compare(symbol, left[1](*events), right[1](*events)))


def joined(symbol, parts):
    combine = all if symbol == "&&" else any
    return ("(" + f" {symbol} ".join(text for text, _ in parts) + ")",
            lambda *events: combine(holds(*events) for _, holds in parts))


def negated(part):
    return "!" + part[0], lambda *events: not part[1](*events)


@dataclass(eq=False)
class Period:
    name: str
    parent: "Period | None"
    begin: tuple
    end: tuple | None
    capture: tuple  # read at the end, as "c"

    def ancestors(self):
        return [self.parent, *self.parent.ancestors()] if self.parent else []

    def options(self):
        heading = self.name + (f"({self.parent.name})" if self.parent else "")
        return [f"--period={heading} : {self.begin[0]}" + (f" : {self.end[0]}" if self.end else ""),
                f"--period-captures={self.name} : : c = {self.capture[0]}"]


@dataclass(eq=False)
class Instance:
    period: Period
    parent: "Instance | None"
    event: object
    fate: str = "unfinished"
    duration: int = 0
    capture: object = None
    children: list = field(default_factory=list)

    def events(self, event):
        return event, self.event, self.parent and self.parent.event

    def line(self):
        return [*self.parent.line(), self] if self.parent else [self]

    def subtree(self):
        return [self, *(below for child in self.children for below in child.subtree())]


def match(periods, events, accepts):
    """Returns every instance that began. `periods` has each parent before its children."""
    instances, active = [], []
    for event in events:
        for instance in sorted(active, key=lambda instance: -len(instance.line())):
            period = instance.period
            if not (period.end or period.begin)[1](*instance.events(event)):
                continue
            instance.duration = event.time - instance.event.time
            instance.capture = period.capture[1](*instance.events(event))
            instance.fate = "count" if accepts(instance.duration) else "filtered"
            if instance.parent and instance.fate == "count":
                instance.parent.children.append(instance)
            for other in active:
                if other.fate == "unfinished" and instance in other.line():
                    other.fate = "cut_off"
        active = [instance for instance in active if instance.fate == "unfinished"]

        for period in periods:
            parents = [i for i in active if i.period is period.parent] if period.parent else [None]
            for parent in parents:
                if period.begin[1](event, event, parent and parent.event):
                    instances.append(Instance(period, parent, event))
                    active.append(instances[-1])
    return instances


def in_complete_trees(instances):
    return [below for root in instances if not root.parent and root.fate == "count"
            for below in root.subtree()]


def groups(instances, grouping):
    """Maps each key, a tuple with a value for each period of `grouping`, to its instances."""
    found = {}
    for leaf in in_complete_trees(instances):
        captured = {instance.period: instance.capture for instance in leaf.line()}
        if not leaf.children and all(period in captured for period in grouping):
            found.setdefault(tuple(captured[p] for p in grouping), set()).update(leaf.line())
    return found


def inside(members, ancestor, descendant):
    """For each member of the one period: (time, percentage, number) of members of the other."""
    rows = []
    for above in members:
        if above.period.name == ancestor:
            times = [below.duration for below in above.subtree()
                     if below.period.name == descendant and below in members]
            rows.append((sum(times), 100 * sum(times) / (above.duration or 1), len(times)))
    return rows
