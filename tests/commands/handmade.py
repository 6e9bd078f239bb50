"""Traces written byte by byte, for the tests of the reader."""
import json
import struct
from collections import namedtuple

MAGIC = 0xC1FC1FC1
UUID = bytes(range(16))
EPOCH_NS = 1_800_000_000 * 10**9
TYPES = "/* CTF 1.8 */\n" + "".join(
    f"typealias integer {{ size = {bits}; align = 8; signed = {signed}; }} := {letter}{bits};\n"
    for bits in (8, 16, 24, 32, 64) for letter, signed in (("u", "false"), ("s", "true")))

Thread = namedtuple("Thread", "vtid vpid pid_ns procname hostname")
MAIN = Thread(10, 10, 1, "main", "box")


def write_trace(folder, metadata, **streams):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "metadata").write_bytes(metadata if isinstance(metadata, bytes)
                                      else metadata.encode())
    for name, data in streams.items():
        (folder / name).write_bytes(data)
    return folder


def bare(fields, before="", order="le"):
    """Metadata for a stream of one kind of event, with no packets, headers or clock."""
    return (f"{TYPES}trace {{ major = 1; minor = 8; byte_order = {order}; }};\n{before}\n"
            f"event {{ name = e; fields := struct {{ {fields} }}; }};\n")


def ctf2(*fragments):
    return "".join(f"\x1e{json.dumps(fragment, indent=1)}\n"
                   for fragment in ({"type": "preamble", "version": 2}, *fragments))


def crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    return crc ^ 0xFFFFFFFF


def metadata(tracer="test", env="", events=""):
    """Describes what packet() and tick() write."""
    env += "eosin_format = 1;" if tracer == "eosin" else ""
    return f"""{TYPES}
trace {{
    major = 1; minor = 8; byte_order = le; uuid = "00010203-0405-0607-0809-0a0b0c0d0e0f";
    packet.header := struct {{
        u32 magic; u8 uuid[16]; u32 stream_id; u64 stream_instance_id;
    }};
}};
env {{ tracer_name = "{tracer}"; hostname = "box"; {env} }};
clock {{ name = c; freq = 1000000000; offset_s = {EPOCH_NS // 10**9}; }};
typealias integer {{ size = 32; align = 8; map = clock.c.value; }} := t32;
typealias integer {{ size = 64; align = 8; map = clock.c.value; }} := t64;
stream {{
    id = 0;
    packet.context := struct {{
        t64 timestamp_begin; t64 timestamp_end; u64 content_size; u64 packet_size;
        u64 packet_seq_num; u64 events_discarded;
    }};
    event.header := struct {{
        enum : u8 {{ compact = 0 ... 254, extended = 255 }} id;
        variant <id> {{
            struct {{ t32 timestamp; }} compact;
            struct {{ u32 id; t64 timestamp; }} extended;
        }} v;
    }};
    event.context := struct {{ u24 _vtid; }};
}};
event {{ name = "app:tick"; id = 0; stream_id = 0; fields := struct {{ u32 _n; }}; }};
{events}"""


def event(kind, time, payload, vtid=10, extended=False):
    header = (struct.pack("<BIQ", 255, kind, time) if extended
              else struct.pack("<BI", kind, time % 2**32))
    return header + vtid.to_bytes(3, "little") + payload


def tick(n, time=None, **options):
    """The event numbered n, at n microseconds unless told otherwise."""
    return event(0, n * 1000 if time is None else time, struct.pack("<I", n), **options)


HEAD_SIZE = 80
TICK_SIZE = len(tick(0))
CONTENT_SIZE_AT, PACKET_SIZE_AT = 48, 56


def packet(events, begin, end, sequence=0, discarded=0, instance=0, padding=0, threads=None):
    """With threads, it has Eosin's trailer, which ends in a checksum."""
    body = b"".join(events)
    trailer = bytes(padding) if threads is None else b"".join(
        struct.pack("<IIQ", *thread[:3]) + f"{thread.procname}\0{thread.hostname}\0".encode()
        for thread in threads) + struct.pack("<I4sI", len(threads), b"EOSN", 0)
    content = HEAD_SIZE + len(body)
    whole = struct.pack("<I16sIQ6Q", MAGIC, UUID, 0, instance, begin, end, 8 * content,
                        8 * (content + len(trailer)), sequence, discarded) + body + trailer
    return whole if threads is None else whole[:-4] + struct.pack("<I", crc32c(whole[:-4]))


def ten_ticks(sequence, **options):
    """A packet of the ticks from 10 * sequence + 1 on."""
    first = 10 * sequence + 1
    return packet([tick(n) for n in range(first, first + 10)], first * 1000, (first + 9) * 1000,
                  sequence, **options)


def printed(done):
    """The events of `print --json`."""
    return [json.loads(line) for line in done.stdout.splitlines()]


def numbers(done):
    return [item["fields"]["n"] for item in printed(done)]
