"""Writes the small CTF 1.8 traces that the tests of flows and filters read."""
import json
import struct
from dataclasses import dataclass, field

CLOCK_OFFSET = 1_700_000_000 * 10**9


def integer(bits, signed=False, more=""):
    return f"integer {{ size = {bits}; align = 8; signed = {int(signed)}; {more} }}"


def packer(code):
    return lambda value: struct.pack("<" + code, value)


U32, U64 = integer(32), integer(64)
TIME = integer(64, more="map = clock.monotonic.value;")

# Each type is its declaration, with NAME for the field's name, and what packs a value.
TYPES = {
    "u8": (integer(8) + " NAME", packer("B")),
    "s8": (integer(8, True) + " NAME", packer("b")),
    "u64": (U64 + " NAME", packer("Q")),
    "s64": (integer(64, True) + " NAME", packer("q")),
    "real": ("floating_point { exp_dig = 11; mant_dig = 53; align = 8; } NAME", packer("d")),
    "side": (f"enum : {integer(8)} {{ BUY = 0, SELL = 1 }} NAME", packer("B")),
    "string": ("string NAME", lambda text: text.encode(errors="surrogateescape") + b"\0"),
    "chars": (integer(8, more="encoding = UTF8;") + " NAME[12]",
              lambda text: (text.encode() + b"\0").ljust(12, b"x")),
    "pair": (f"struct {{ {U32} low; {U32} parts[2]; }} NAME",
             lambda values: struct.pack("<3I", *values)),
}
USUAL_TYPE = {int: "s64", float: "real", str: "string"}


@dataclass
class Event:
    """A field is a value, or (type, value). Events of one name may differ in their fields."""
    time: int
    name: str
    fields: dict = field(default_factory=dict)
    thread: int = 1
    stream: int = 0
    replayed: bool = False

    def typed(self):
        return [(name, *(value if isinstance(value, tuple) else (USUAL_TYPE[type(value)], value)))
                for name, value in self.fields.items()]


@dataclass
class Loss:
    """Its stream loses events, or a packet, from `time` until `end`."""
    time: int
    end: int
    stream: int = 0
    whole_packet: bool = False


def event(time, name, thread=1, stream=0, **fields):
    return Event(time, name, fields, thread, stream)


def metadata(classes, env, with_threads):
    context = f"event.context := struct {{ {U32} _vtid; }};" if with_threads else ""
    entries = "".join(f"{name} = {json.dumps(value)}; " for name, value in env.items())
    text = f"""/* CTF 1.8 */
trace {{ major = 1; minor = 8; byte_order = le;
    packet.header := struct {{ {U32} magic; {U32} stream_id; {U64} stream_instance_id; }}; }};
env {{ {entries}}};
clock {{ name = monotonic; freq = 1000000000; offset = {CLOCK_OFFSET}; absolute = true; }};
stream {{ id = 0; {context}
    event.header := struct {{ {U32} id; {TIME} timestamp; }};
    packet.context := struct {{ {TIME} timestamp_begin; {TIME} timestamp_end; {U64} content_size;
        {U64} packet_size; {U64} packet_seq_num; {U64} events_discarded; {U32} cpu_id; }}; }};
"""
    for (name, fields, replayed), number in classes.items():
        members = "".join(TYPES[kind][0].replace("NAME", "_" + member) + "; "
                          for member, kind in fields)
        text += (f"event {{ name = {json.dumps(name)}; id = {number}; stream_id = 0; "
                 + f"context := struct {{ {integer(8)} _replayed; }}; " * replayed +
                 f"fields := struct {{ {members}}}; }};\n")
    return text


def stream_bytes(stream, items, classes, with_threads):
    packets, body = [], bytearray()
    begin = sequence = discarded = 0

    def end_packet(end):
        nonlocal begin, sequence
        bits = (68 + len(body)) * 8
        packets.append(struct.pack("<IIQ6QI", 0xC1FC1FC1, 0, stream, begin, end, bits, bits,
                                   sequence, discarded, stream) + body)
        body.clear()
        begin, sequence = end, sequence + 1

    for item in items:
        if isinstance(item, Loss):
            end_packet(item.time)
            if item.whole_packet:
                begin, sequence = item.end, sequence + 1
            else:
                discarded += 5
                end_packet(item.end)
            continue
        typed = item.typed()
        shape = item.name, tuple((name, kind) for name, kind, _ in typed), item.replayed
        body += struct.pack("<IQ", classes.setdefault(shape, len(classes)), item.time)
        body += struct.pack("<I", item.thread) if with_threads else b""
        body += b"\1" * item.replayed
        body += b"".join(TYPES[kind][1](value) for _, kind, value in typed)
        if len(body) > 4000:
            end_packet(item.time)
    end_packet(max(begin, items[-1].time))
    return b"".join(packets)


def write_trace(folder, items, env=None, with_threads=True):
    """`items` are events and losses, in time order within each stream."""
    folder.mkdir()
    classes = {}
    for stream in {item.stream for item in items}:
        own = [item for item in items if item.stream == stream]
        (folder / f"stream_{stream}").write_bytes(stream_bytes(stream, own, classes, with_threads))
    env = env or {"tracer_name": "test"}
    (folder / "metadata").write_text(metadata(classes, env, with_threads))
    return folder


def funnel(report):
    """(reached, stopped, unmatched) for each stage."""
    return [(stage["reached"], stage["stopped"], stage["unmatched"]) for stage in report["stages"]]


def chains(report):
    """The stages' times in each listed flow, by the trace's clock, in order of time."""
    return sorted([step["time"] - CLOCK_OFFSET for step in flow["events"]]
                  for flow in report["top"])
