"""Traces of random schemas and values. The same seed and version always give the same trace."""
import json
from collections import namedtuple
from fractions import Fraction
from itertools import count
from random import Random
from uuid import UUID

from handmade import MAGIC, write_trace
from random_fields import (TSDL_SCOPES, Alias, Array, Bits, Blob, Boolean, Integer, Location,
                           Optional, Packet, Real, String, Structure, Text, Uuid, VariableInteger,
                           Variant, bounds, pick_integer)

# `events` are as `eosin print --json` should give them, but that a time is an exact Fraction.
# `suits_babeltrace` says that babeltrace2 2.0 prints the trace rightly.
RandomTrace = namedtuple("RandomTrace", "folder events suits_babeltrace")

# An earlier field that a later one may depend on. `use` is "length", "selector" or "boolean".
Source = namedtuple("Source", "kind use scope path")
EventClass = namedtuple("EventClass", "id name context payload")


class Designer:
    """Makes up the types of one trace. No two fields have the same name."""

    def __init__(self, random, version):
        self.random, self.version = random, version
        self.order = random.choice(["le", "be"])
        self.suits_babeltrace = version == 1 and random.random() < 0.8
        self.least_text = int(self.suits_babeltrace)
        self.numbers = count()
        self.aliases, self.sources = [], []
        self.scope, self.sealed = None, 0  # how many arrays and variants are open

    def chance(self, odds):
        return self.random.random() < odds

    def fixed(self, make, bits=None):
        """The byte order may change only at the start of a byte."""
        bits = bits or self.random.choice([8, 16, 32, 64, self.random.randint(1, 64)])
        alignment = self.random.choice([1, 1, 1, 2, 4, 8, 8, 8, 16, 32, 64, 256])
        order = self.random.choice(["le", "be"]) if bits % 8 == 0 and alignment >= 8 else self.order
        kind = make(bits, order, alignment, order == self.order and self.chance(0.8))
        kind.mirrored = self.version == 2 and self.chance(0.1)
        return kind

    def unsigned(self, bits=None):
        variable = self.version == 2 and self.chance(0.2)
        return VariableInteger() if variable else self.fixed(Integer, bits)

    def integer(self):
        kind = self.unsigned()
        kind.signed, kind.base = self.chance(0.5), self.random.choice([10, 10, 16, 8, 2])
        if self.suits_babeltrace and kind.base == 16 and 60 < kind.bits < 64:
            kind.base = 10  # babeltrace2 2.0 prints any such number as 0x0
        return kind

    def enumeration(self):
        kind = self.integer()
        kind.labels = [
            (self.random.choice(["A", "B", "two words", "D"]),
             *sorted(pick_integer(self.random, *bounds(kind.bits, kind.signed)) for _ in "ab"))
            for _ in range(self.random.randint(1, 4))]
        return kind

    def foreign_bit_fields(self):
        order, size = "be" if self.order == "le" else "le", self.random.randint(1, 63)
        return Structure({self.name(): Integer(bits, order, 1, False)
                          for bits in (size, -size % 8 or 8)}, 8)

    def real(self):
        return self.fixed(Real, self.random.choice([32, 64] + [16] * (not self.suits_babeltrace)))

    def bits(self):
        kind = self.fixed(Bits)
        kind.flags = self.random.choice([None, {"LOW": [[0, 0]], "ANY": [[0, kind.bits - 1]]}])
        return kind

    def string(self):
        wide = ["utf-16le", "utf-16be", "utf-32le", "utf-32be"] * (self.version == 2)
        return String(self.random.choice(["utf-8"] * 3 + wide), self.least_text)

    def alias(self):
        if not self.aliases or self.chance(0.5):
            self.aliases.append(Alias(f"type{next(self.numbers)}", self.leaf(aliases=False)))
        return self.random.choice(self.aliases)

    def leaf(self, aliases=True):
        makers = [self.integer] * 3 + [self.enumeration, self.real, self.string]
        makers += [self.foreign_bit_fields] + [self.alias] * aliases
        return self.random.choice(makers + [self.bits] * (self.version == 2))()

    def source(self, path):
        use = self.random.choice(["length", "selector"] + ["boolean"] * (self.version == 2))
        bits = self.random.choice([4, 5, 8, 16, 32, 64])
        kind = self.fixed(Boolean) if use == "boolean" else self.unsigned(bits)
        if use == "length":
            kind.ranges = [(self.least_text and self.random.randint(0, 1), 4)]
        elif use == "selector":
            kind.signed = self.chance(0.5)
            low, high = bounds(min(bits, 62), kind.signed)
            ends = sorted(self.random.sample(range(low, high + 1), 2 * self.random.randint(1, 4)))
            kind.ranges = list(zip(ends[::2], ends[1::2]))
            names = [self.name() for _ in kind.ranges]
            kind.labels = [(self.random.choice(names), *ends) for ends in kind.ranges]
        self.sources.append((Source(kind, use, self.scope, path), self.sealed))
        return kind

    def locate(self, path, fits, by_name=False):
        """Returns the Location of a source that fits, for the field at `path`; or None."""
        if self.suits_babeltrace and self.scope == "event-record-specific-context":
            return None  # babeltrace2 2.0 may abort on a dependent field there

        def needs_no_path(source):
            if source.scope != self.scope and self.suits_babeltrace:
                return False
            outer = path[:-1] if source.scope == self.scope else []
            return source.path[:-1] == outer[:len(source.path) - 1]

        found = [(source, sealed) for source, sealed in self.sources
                 if fits(source) and (needs_no_path(source) or not by_name)]
        if not found:
            return None
        source, sealed = self.random.choice(found)
        if self.version == 1 and needs_no_path(source) and (by_name or self.chance(0.3)):
            return Location(source.kind, source.path[-1], None)
        # CTF 1.8 has no absolute path into an array or a variant.
        if source.scope != self.scope or (self.chance(0.3) and not (sealed and self.version == 1)):
            return Location(source.kind, ".".join([TSDL_SCOPES[source.scope], *source.path]),
                            {"origin": source.scope, "path": source.path})
        shared = sum(mine == its for mine, its in zip(path[:-1], source.path[:-1]))
        return Location(source.kind, ".".join(source.path[shared:]),
                        {"path": [None] * (len(path) - 1 - shared) + source.path[shared:]})

    def length(self, path, least=0):
        located = self.locate(
            path, lambda source: source.use == "length" and source.kind.ranges[0][0] >= least)
        return located if located and self.chance(0.7) else self.random.randint(least, 4)

    def inner(self, path, depth):
        """An element or an option, whose fields cannot be depended on from outside."""
        known = len(self.sources)
        self.sealed += 1
        kind = self.field(path, depth + 1)
        self.sealed -= 1
        del self.sources[known:]
        return kind

    def text(self, path, _):
        encoding = self.string().encoding
        if encoding != "utf-8":
            return Text(4 * self.random.randint(0, 5), encoding, 0)
        return Text(self.length(path, self.least_text), encoding, self.least_text)

    def blob(self, path, _):
        return Blob(self.length(path))

    def array(self, path, depth):
        alignment = self.random.choice([1, 1, 32]) if self.version == 2 else 1
        return Array(self.length(path), self.inner(path, depth), alignment)

    def variant(self, path, depth):
        # babeltrace2 takes no path for a selector.
        selector = self.locate(path, lambda source: source.use == "selector", self.suits_babeltrace)
        if not selector:
            return self.leaf()
        names = dict.fromkeys(name for name, _, _ in selector.source.labels)
        return Variant(selector, {name: self.inner(path, depth) for name in names})

    def optional(self, path, depth):
        selector = self.locate(path, lambda source: source.use != "length")
        if not selector:
            return self.leaf()
        ranges = None if isinstance(selector.source, Boolean) else selector.source.ranges[::2]
        return Optional(selector, ranges, self.inner(path, depth))

    def structure(self, path, depth, most=4):
        names = [self.name() for _ in range(self.random.randint(0, most))]
        return Structure({name: self.source(path + [name]) if self.chance(0.3)
                          else self.field(path + [name], depth + 1) for name in names},
                         self.random.choice([1, 1, 1, 8, 64]))

    def field(self, path, depth):
        if depth > 4 or self.chance(0.4):
            return self.leaf()
        makers = [self.text, self.array, self.array, self.structure, self.variant, self.variant]
        makers += [self.blob, self.optional] * (self.version == 2)
        return self.random.choice(makers)(path, depth)

    def name(self):
        return f"f{next(self.numbers)}"

    def root(self, scope, most, odds):
        self.scope = scope
        return self.structure([], 0, most) if self.chance(odds) else None

    def with_role(self, role, bits, alignment=8):
        kind = Integer(bits, self.order, alignment, True)
        kind.role = role
        kind.clock = "c" if role and role.endswith("timestamp") else None
        return kind


class StreamClass:
    def __init__(self, designer, number):
        random, role = designer.random, designer.with_role
        self.id = number
        designer.sources = []
        self.bookkeeping = {
            "timestamp_begin": role("default-clock-timestamp", 64),
            "timestamp_end": role("packet-end-default-clock-timestamp", 64),
            "content_size": role("packet-content-length", 32),
            "packet_size": role("packet-total-length", random.choice([32, 64])),
            "packet_seq_num": role("packet-sequence-number", 64)}
        extra = designer.root("packet-context", 2, 0.3)
        self.packet_context = Structure({**self.bookkeeping, **(extra.members if extra else {})})
        self.context = designer.root("event-record-common-context", 3, 0.4)
        self.design_header(designer)

        self.events, known = [], len(designer.sources)
        for event_id in random.sample([0, 1, 2, 30, 31, 4000], random.randint(1, 3)):
            del designer.sources[known:]
            self.events.append(EventClass(
                event_id, f"s{number}:e{event_id}",
                designer.root("event-record-specific-context", 2, 0.2),
                designer.root("event-record-payload", 8, 0.95)))

    def design_header(self, designer):
        """It is either plain, or has a short form and a long one, as LTTng's has."""
        random, role = designer.random, designer.with_role
        self.stamp = role("default-clock-timestamp", random.choice([8, 13, 27, 32, 64]), 1)
        self.long_stamp = role("default-clock-timestamp", 64, random.choice([8, 64]))
        self.long_id = role("event-record-class-id", random.choice([12, 16, 32]), 1)
        self.short_id = role("event-record-class-id", random.choice([5, 8]), 1)
        self.has_forms = designer.chance(0.5)
        members = {"id": self.long_id, "timestamp": self.stamp}
        if self.has_forms:
            self.short_id.labels = [("compact", 0, 30), ("extended", 31, 31)]
            members = {"id": self.short_id, "v": Variant(
                Location(self.short_id, "id", {"path": ["id"]}),
                {"compact": Structure({"timestamp": self.stamp}),
                 "extended": Structure({"id": self.long_id, "timestamp": self.long_stamp})})}
        self.header = Structure(members, random.choice([1, 8, 8, 32]))


class Stream:
    def __init__(self, random, kind, packet_header, instance):
        self.random, self.kind, self.packet_header = random, kind, packet_header
        self.instance, self.packets, self.out, self.cycles = instance, [], None, 0

    def open_packet(self, cycles):
        self.out, self.cycles = Packet(self.random), cycles
        self.packet_header.members["stream_id"].forced = self.kind.id
        self.packet_header.members["stream_instance_id"].forced = self.instance
        self.packet_header.write(self.out)
        self.begin = cycles
        self.out.align(self.kind.packet_context.alignment)
        self.context_position = self.out.position
        self.context = {name: value
                        for name, value in self.kind.packet_context.write(self.out).items()
                        if name not in self.kind.bookkeeping}

    def close_packet(self):
        if not self.out:
            return
        out, content = self.out, self.out.position
        out.align(self.random.choice([8, 8, 64, 1024]))
        numbers = self.begin, self.cycles, content, out.position, len(self.packets)
        out.position = self.context_position
        for kind, number in zip(self.kind.bookkeeping.values(), numbers):
            kind.put(out, number)
        self.packets.append(bytes(out.data))

    def add_event(self, cycles):
        kind, event = self.kind, self.random.choice(self.kind.events)
        too_long = cycles - self.cycles >= 2**kind.stamp.bits
        if not self.out or (too_long and not kind.has_forms) or self.random.random() < 0.15:
            self.close_packet()
            self.open_packet(cycles)
        kind.short_id.forced = 31 if too_long else min(event.id, 31)
        kind.long_id.forced = event.id
        kind.stamp.forced = kind.long_stamp.forced = self.cycles = cycles
        kind.header.write(self.out)
        common, specific, fields = (scope.write(self.out) if scope else {}
                                    for scope in (kind.context, event.context, event.payload))
        return {"name": event.name, "fields": fields,
                "context": {**self.context, **common, **specific}}


Clock = namedtuple("Clock", "frequency seconds cycles")


def tsdl_metadata(designer, uuid, clock, packet_header, classes):
    def scopes(**named):
        return "".join(f"{name.replace('_', '.')} := {kind.tsdl('')};\n"
                       for name, kind in named.items() if kind)

    text = (f'/* CTF 1.8 */\ntrace {{ major = 1; minor = 8; uuid = "{UUID(bytes=uuid)}";\n'
            f"byte_order = {designer.order}; {scopes(packet_header=packet_header)}}};\n"
            f"clock {{ name = c; freq = {clock.frequency}; offset_s = {clock.seconds};"
            f" offset = {clock.cycles}; absolute = true; }};\n")
    for number, alias in enumerate(designer.aliases):
        text += (f"typedef {alias.kind.tsdl(alias.name)};\n" if number % 2
                 else f"typealias {alias.kind.tsdl('')} := {alias.name};\n")
    for stream in classes:
        text += f"stream {{ id = {stream.id};\n" + scopes(
            packet_context=stream.packet_context, event_header=stream.header,
            event_context=stream.context) + "};\n"
        for event in stream.events:
            text += (f'event {{ name = "{event.name}"; id = {event.id}; stream_id = {stream.id};\n'
                     f"{scopes(context=event.context, fields=event.payload)}}};\n")
    return text


def ctf2_metadata(designer, uuid, clock, packet_header, classes):
    def scopes(**named):
        return {f"{name.replace('_', '-')}-field-class": kind.ctf2()
                for name, kind in named.items() if kind}

    fragments = [
        {"type": "preamble", "version": 2, "uuid": list(uuid)},
        *({"type": "field-class-alias", "name": alias.name, "field-class": alias.kind.ctf2()}
          for alias in designer.aliases),
        {"type": "trace-class", **scopes(packet_header=packet_header)},
        {"type": "clock-class", "id": "c", "frequency": clock.frequency, "origin": "unix-epoch",
         "offset-from-origin": {"seconds": clock.seconds, "cycles": clock.cycles}}]
    for stream in classes:
        fragments.append({
            "type": "data-stream-class", "id": stream.id, "default-clock-class-id": "c",
            **scopes(packet_context=stream.packet_context, event_record_header=stream.header,
                     event_record_common_context=stream.context)})
        fragments += ({"type": "event-record-class", "id": event.id, "name": event.name,
                       "data-stream-class-id": stream.id,
                       **scopes(specific_context=event.context, payload=event.payload)}
                      for event in stream.events)
    return "".join(f"\x1e{json.dumps(fragment)}\n" for fragment in fragments)


def random_trace(folder, seed, version, event_count=30):
    """Writes a trace of CTF `version` 1 or 2. No two of its events have the same time."""
    random = Random(f"{seed}/{version}")
    designer, uuid = Designer(random, version), random.randbytes(16)
    frequency = random.choice([10**9, 10**9, 1000, 32768, 19_200_000, 2_899_999_997])
    clock = Clock(frequency, random.choice([0, 1_700_000_000]), random.randrange(frequency))
    packet_header = Structure({
        "magic": designer.with_role("packet-magic-number", 32), "uuid": Uuid(uuid),
        "stream_id": designer.with_role("data-stream-class-id", random.choice([8, 32])),
        "stream_instance_id": designer.with_role("data-stream-id", 64)})
    packet_header.members["magic"].forced = MAGIC
    classes = [StreamClass(designer, number)
               for number in random.sample(range(5), random.randint(1, 2))]
    streams = [Stream(random, random.choice(classes), packet_header, instance)
               for instance in range(random.randint(1, 3))]

    events, cycles = [], random.randrange(1000 * frequency)
    for _ in range(event_count):
        cycles += 10 + random.randrange(random.choice([50, 50, 5000, frequency]))
        time = (clock.seconds + Fraction(clock.cycles + cycles, frequency)) * 10**9
        events.append({"time": time, **random.choice(streams).add_event(cycles)})
    for stream in streams:
        stream.close_packet()

    describe = tsdl_metadata if version == 1 else ctf2_metadata
    write_trace(folder, describe(designer, uuid, clock, packet_header, classes),
                **{f"stream{stream.instance}": b"".join(stream.packets) for stream in streams})
    return RandomTrace(folder, events, designer.suits_babeltrace)
