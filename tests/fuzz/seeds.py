"""usage: seeds.py TARGET FOLDER

Writes a target's first inputs, and FOLDER.dict with the words that it should try.
"""
import json
import struct
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "commands"))

import handmade  # noqa: E402
import test_trace_formats as formats  # noqa: E402
from random_trace import random_trace  # noqa: E402

LARGEST = 8000
WORDS = {
    "session": """"mode": "snapshot" "live" "output": "shm_path": "flows": "rules": "tracked":
        "vpid": "rotation": "timer_us": "size": "snapshot_output": "path": "max_size": "overwrite":
        "blocking_timeout_us": "subbuf_size": "num_subbuf": "tracefile_size": "tracefile_count":
        "contexts": "exclusions": "filter": "enabled": "domain": null false -1 4294967296""",
    "live": "\0\0\0\x08 \0\0\0\x14 \1\0\0\2",
    "tsdl": """trace env clock stream event callsite typealias typedef struct variant enum integer
        floating_point string const align( := ... size= align= signed=true; byte_order=be; base=x;
        encoding=UTF8; exp_dig=8;mant_dig=24; map=clock.c.value; packet.header packet.context
        event.header event.context context fields stream_id id name loglevel uuid freq offset
        offset_s absolute magic timestamp timestamp_begin timestamp_end content_size packet_size
        events_discarded packet_seq_num stream_instance_id event.fields. stream.event.header.
        trace.packet.header. stream.packet.context. env. [0] [n] [65536] [4294967296] u8 u64 s8
        18446744073709551615 9223372036854775808 1048576 0x /* */ // tracer_name tracer_major
        lttng-ust lttng-modules barectf vtid vpid procname""",
    "ctf2": """"type": "length": "alignment": "minimum-alignment": "bit-order": "last-to-first"
        "big-endian" "roles":[ "mappings":{ "flags":{ "preferred-display-base":16, "encoding":
        "utf-16le" "utf-32be" "origin": "path":[ null, "packet-header" "packet-context"
        "event-record-header" "event-record-common-context" "event-record-payload" "uuid":
        "extensions":{ "environment":{ "attributes":{ "lttng.org,2009":{"log-level":"info"}
        "trace-class" "clock-class" "static-length-array" "static-length-blob" "optional" "variant"
        "fixed-length-bit-array" "fixed-length-boolean" "variable-length-signed-integer"
        "packet-magic-number" "metadata-stream-uuid" "packet-total-length" "data-stream-id"
        "default-clock-timestamp" "event-record-class-id" "u8" [[0,1]] 18446744073709551615
        -9223372036854775808 1048576 4294967296""",
    "expression": r"""id qty big px side detail detail.buy head.parts[1] head.n sym $ctx.vtid
        $ctx.cpu_id $ctx.hostname $app.a:b && || == != <= >= << >> "E*" "\*" 0x 1e308 63 64
        18446744073709551615 9223372036854775808 “ ”""",
    "flow": """-> → a:x a:y b:z a:* "a:x" (id) (id=qty) (sym,px) once fifo at as within 1us 5s
        1.5ms 9223372036854775807ns | else unless (itself) @ @wakeup @syscall @socket""",
    "saved": """<a/> <name/> <context/> SINGLE ALL <![CDATA[ ]]> &#10; -1 false null \\u0000
        18446744073709551615 "rotation":{"size":1}, "snapshot_output":{"path":"/"},""",
    "buffer": "eosin_text( eosin_enum( static_cast< -> :: a:n _length struct",
}
WORDS["flow"] += " " + WORDS["expression"]
WORDS["rules"] = WORDS["flow"] + """ flow rule : # \xff\xfe \xfe\xff \ufeff < ≤ ≥ over unfinished
    after silent for .count .min .mean .stdev .p50 .p99.9 .max 0ns"""
WORDS["period"] = WORDS["expression"] + """ $evt. $begin. $parent.$begin.$evt. $name $payload. $ctx.
    $stream_ctx. $header. $pkt_ctx. $pkt_header. =* "[!a-c]?*" "a:x" "b:z" : (p) p/c p.v \0C \0G
    \0S \0A"""
WORDS["decoder"] = WORDS["tsdl"] + " \0FILE \xc1\x1f\xfc\xc1 EOSN"


def traces():
    """Each is its metadata and then its streams."""
    for before, fields, order, data, _ in formats.TSDL.values():
        yield handmade.bare(fields, before, order).encode(), data * 2
    for members, data, _, _ in formats.CTF2.values():
        yield formats.one_event(formats.structure(**members)).encode(), data * 2
    ticks = handmade.ten_ticks
    yield handmade.metadata().encode(), ticks(0) + ticks(2, discarded=3), ticks(1, instance=1)
    yield handmade.metadata("lttng-ust", "tracer_major = 2;").encode(), ticks(0), ticks(1)
    yield handmade.metadata("eosin").encode(), b"".join(
        ticks(sequence, threads=[handmade.MAIN]) for sequence in range(3))
    for seed in range(160):
        with tempfile.TemporaryDirectory() as folder:
            random_trace(Path(folder), seed, 1 + seed % 2, event_count=6)
            files = [path.read_bytes() for path in sorted(Path(folder).iterdir())]
        if sum(map(len, files)) < LARGEST:
            yield files


def in_packets(text, order):
    return b"".join(
        struct.pack(order + "I16sIII5B", 0x75D11D57, handmade.UUID, 0, 8 * (37 + len(part)),
                    8 * (40 + len(part)), 0, 0, 0, 1, 8) + part + bytes(3)
        for part in (text[:99], text[99:]))


def tsdl():
    texts = [trace[0] for trace in traces() if trace[0][0] != 0x1E]
    return [*texts, in_packets(texts[0], "<"), in_packets(texts[1], ">")]


def ctf2():
    return [trace[0] for trace in traces() if trace[0][0] == 0x1E]


def decoder():
    return [b"\0FILE".join(trace) for trace in traces()]


def expression():
    return [text.encode() for text in (
        'sym == "EUR/*" && px * qty > 1e6', "(big >> 3 & 0xff) % id != -qty / 052 || !side",
        'head.parts[1] + $ctx.vtid <= ~detail.buy ^ 1 << id', 'detail < "a\\n" | $app.a:b')]


def flow():
    return [text.encode() for text in (
        "a:x -> a:y(id) -> b:z(id) within 5us", "f = a:*[qty > 1] as in -> b:z fifo\0in.sym,side",
        'a:x at qty -> "a:y"(id = head.n, vtid) once at big as out\0px', "* -> *(sym)\0$ctx.vtid",
        "a:x | b:z -> a:w else a:y(id) once unless b:z[id > 1](id)", "w = @wakeup within 1ms",
        "a:x at qty -> (itself) as again -> b:z(id)")]


def period():
    tree = ('p : $evt.$name == "a:x" : $evt.$name == "b:z" && $evt.id == $begin.$evt.id\0'
            'c(p) : $evt.$name =* "a:[xy]" && $evt.vtid == $parent.$begin.$evt.vtid\0'
            'd(c) : $evt.qty != 1 : !$evt.side == "SELL" || $evt.px > $begin.$evt.qty\0'
            "Cp : v = $evt.sym : v = $evt.side\0Cc : $evt.$name, w = $parent.$begin.$evt.px\0")
    return [text.encode() for text in (
        tree, tree + "Gp.v,c.w", tree + "Sc,d\0Ap", tree + "Sd\0Ap\0Gc.$evt.$name",
        ": $evt.$pkt_ctx.cpu_id == $begin.$evt.$header.id || $evt.head.parts[1] < -1.5e3")]


def rules():
    text = """flow f = a:x -> a:y(id)  # the first
    -> b:z(id)\r
flow g = a:* at qty -> b:z fifo
rule slow: f > 1us
rule tail: "g".p99 <= 2us over 3us
rule many: g.count >= 2
rule stuck: g unfinished after 700ns
rule such: a:*[sym == "E#*"]
rule quiet: b:z silent for 1us"""
    return [text.encode(), text.encode("utf-16"), b"rule r: a:x"]


HEADER, LOSSES, GROUPS, DESCRIPTIONS, FACTS, POOL, _, COLLECT, DIE, TRUNCATE = range(10)
CLOCK, BORN_SELECTED, DESCRIPTIONS_SIZE, LOSSES_CHANGED, ANNOUNCEMENTS = 12, 16, 192, 212, 260


def step(action, offset=0, data=b""):
    return struct.pack("<BHB", action, offset, len(data)) + data


def words(*numbers):
    return struct.pack(f"<{len(numbers)}I", *numbers)


def description(name, fields, types, labels=b"", kind=0):
    body = struct.pack(f"<4B{len(types)}H", kind, 6, len(types), 0, *types)
    body += f"{name}\0{fields}\0".encode() + labels
    body += bytes(-len(body) % 4)
    return words(4 + len(body)) + body


def chunk(block, state, tid, *records):
    body = b"".join(struct.pack("<QI", time, tag) + fields for time, tag, fields in records)
    return (step(POOL, 2048 * block, words(64 + len(body), state, 1, block, 64, tid, 1, 0) + b"w")
            + step(POOL, 2048 * block + 64, body))


def buffer():
    described = b"".join([
        description("a:n", "(int)o->n, eosin_text(s, 2), list, px", [0x24, 0x241, 0x212, 0x38]),
        description("b:side", "f(x)", [0x411], struct.pack("<I2q", 2, 0, 1) + b"E::BUY, SELL\0", 3),
        description("a:n", "", [], kind=4)])
    begin = (step(DESCRIPTIONS, 0, described)
             + step(FACTS, 0, words(0, 32, 2, 1, 2, 0, 1, 0) + words(0, 28, 2, 1, 1, 0, 0))
             + step(HEADER, DESCRIPTIONS_SIZE, words(len(described), 60)))
    fields = struct.pack("<iI2sI2Hd", 2, 2, b"ab", 2, 5, 6, 0.25)
    events = (chunk(0, 2, 7, (1000, 1, fields), (1 << 25, 2, b"\1"))
              + chunk(1, 1, 8, (1500, 1 | 0x1C << 24, bytes(36) + fields))
              + step(GROUPS, 0, words(3, 3)) + step(HEADER, ANNOUNCEMENTS, words(2)))
    late = (chunk(2, 3, 9, (1200, 2, b"\0")) + step(GROUPS, 0, words(6, 6))
            + step(HEADER, ANNOUNCEMENTS, words(3)))
    loss = step(LOSSES, 0, words(1, 0, 5)) + step(HEADER, LOSSES_CHANGED, words(1))
    return [begin + events + step(COLLECT, 1) + late + loss + step(COLLECT) + step(DIE),
            begin + step(HEADER, BORN_SELECTED, words(0)) + step(COLLECT) + events + loss,
            begin + step(DESCRIPTIONS, len(described), described)
            + step(HEADER, DESCRIPTIONS_SIZE, words(2 * len(described))) + events,
            begin + step(HEADER, CLOCK, words(2)) + events,
            begin + events + step(COLLECT) + step(TRUNCATE, 600)]


def live():
    def request(command, *numbers, form=">QQI"):
        body = struct.pack(form[:len(numbers) + 1], *numbers)
        return struct.pack(">QII", len(body), command, 0) + body

    def reading(feed):
        stream = (2 << 19 | feed) << 1
        return request(4, stream) + request(6, stream + 1) + request(5, stream, 1 << 32, 40)

    greeting = request(1, 0, 2, 4, 1, form=">QIII") + request(8) + request(2)
    return [greeting + request(3, 2, 0, seek) + reading(0) * 2 + request(7, 2)
            + (reading(0) + reading(1)) * 8 + request(7, 2) + request(9, 2) + request(3, 1, 0, seek)
            for seek in (1, 2)]


def saved():
    def tag(path, *inside):
        first, _, rest = path.partition("/")
        return f"<{first}>{tag(rest, *inside) if rest else ''.join(inside)}</{first}>"

    event = tag("events/event", tag("name", "a:*"), tag("loglevel_type", "RANGE"),
                tag("loglevel", "4"), tag("filter", "a &gt; 1"), tag("exclusions/exclusion", "a:b"))
    channel = tag("channels/channel", tag("name", "c"), tag("blocking_timeout", "-1"), event,
                  tag("subbuffer_size", "4096"),
                  tag("contexts", tag("context/type", "VPID"), tag("context/app/ctx_name", "x"),
                      tag("context/perf/name", "perf_thread_raw_r1_a_b")))
    users = tag("process_attr_trackers/vuid_process_attr_tracker/process_attr_values",
                tag("vuid/id", "5"), tag("vuid/name", "root"))
    folder = tag("consumer_output", tag("enabled", "true"), tag("destination/path", "/trace"))
    older = tag("trackers/pid_tracker/targets/pid_target/pid", "1")
    sessions = [
        [tag("domains", tag("domain", tag("type", "KERNEL"), tag("channels/channel/name", "k")),
             tag("domain", tag("type", "UST"), older)), tag("attributes/live_timer_interval", "1"),
         tag("output/consumer_output/destination/net_output/control_uri", "tcp://a")],
        [tag("domains/domain", tag("type", "UST"), channel, users), tag("output", folder),
         tag("attributes/rotation_schedules/periodic/time_us", "1000")],
        [tag("attributes/snapshot_mode", "true"), tag("started", "true"),
         tag("output/snapshot_outputs/output", tag("max_size", "0"), folder)]]
    return [*(tag("sessions/session", tag("name", "s"), *parts).encode() for parts in sessions),
            b'{"format": "eosin-session", "version": 1, "session": {"name": "s", "tracked": {"vpid"'
            b': [1]}, "channels": [{"name": "c", "events": [{"pattern": "*", "enabled": true}]}]}}']


def session():
    channel = {"name": "c", "contexts": ["vpid", "ip"], "tracefile_size": 5000, "events": [
        {"pattern": "a:*", "exclusions": ["a:b"], "filter": "n > $ctx.vtid", "enabled": False}]}
    local = {"name": "s", "output": "/t", "rotation": {"size": 9}, "tracked": {"vuid": [1, 2]},
             "flows": ["f = a:a -> a:b(n)"], "rules": ["r: f > 1ms"], "channels": [channel]}
    flight = {"name": "s", "mode": "snapshot", "shm_path": "/m", "channels": [channel],
              "snapshot_output": {"path": "/s", "max_size": 4}}
    return [json.dumps(each).encode() for each in (local, flight, {**local, "mode": "live"})]


def main(target, folder):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(globals()[target]()):
        Path(folder, str(number)).write_bytes(seed)
    with open(f"{folder}.dict", "w") as dictionary:
        for word in WORDS[target].split():
            spelt = word.encode("latin-1" if max(word) <= "\xff" else "utf-8")
            print('"' + "".join(f"\\x{byte:02x}" for byte in spelt) + '"', file=dictionary)


if __name__ == "__main__":
    main(*sys.argv[1:])
