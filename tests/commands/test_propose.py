"""`eosin flows` with no definition."""
import json
import random
import shlex
import string

import pytest

from flow_trace import Event, event


@pytest.fixture
def propose(eosin, made_trace):
    def run(items, *options, **more):
        trace = made_trace(sorted(items, key=lambda item: item.time), **more)
        report = json.loads(eosin("flows", trace, "--json", *options).stdout)
        assert report["flows"] == []
        return report["proposals"]
    return run


def definitions(proposals):
    return [proposal["definition"] for proposal in proposals]


def arrivals(rng, count, gap=10_000):
    time = 0
    for _ in range(count):
        time += 1 + int(rng.expovariate(1 / gap))
        yield time


def decoys(rng, thread):
    return {"version": 3, "flag": rng.randrange(2), "side": ("side", rng.randrange(2)),
            "state": rng.choice(["new", "open", "held", "done", "gone", "lost"]),
            "worker": thread, "size": rng.randrange(1, 1000), "level": rng.randrange(12)}


def bystanders(rng, end):
    """Kinds that have nothing to do with each other, though each counts up from 0."""
    return [Event(time, f"noise:{number}", {"seq": count, **decoys(rng, 900)}, 900)
            for number, gap in enumerate([7_000, 10_000, 10_000, 13_000, 90_000])
            for count, time in enumerate(arrivals(rng, end // gap, gap))]


def random_pipeline(rng, count=600):
    """Returns the events, the stages' names, and how many flows get through."""
    def word():
        return "".join(rng.choices(string.ascii_lowercase, k=6))

    def id_maker():
        base = rng.choice([0, 0, 1000, 1 << 50])
        return rng.choice([lambda n: base + n, lambda n: f"id-{n}",
                           lambda n: (n + 1) * 0x9E3779B97F4A7C15 % (1 << 62)])

    names = [f"{word()}:{word()}" for _ in range(rng.randint(3, 7))]
    keys = [(word(), word(), id_maker()) for _ in names]
    passing = [1] + [rng.choice([1, 1, 1, 0.6]) for _ in names[2:]] + [rng.choice([1, 0.15])]
    delay = rng.choice([1_000, 10_000, 60_000])
    events, reached = [], [0] * len(names)
    for time in arrivals(rng, count):
        carried = {}
        for stage, name in enumerate(names):
            if rng.random() >= passing[stage]:
                break
            own, renamed, make = keys[stage]
            value = make(reached[stage])
            reached[stage] += 1
            fields = {**decoys(rng, 100 + stage), **carried, own: value}
            events.append(Event(time, name, fields, 100 + stage))
            carried = {renamed if stage % 2 else own: value}
            time += 100 + int(rng.expovariate(1 / delay))
    return events + bystanders(rng, count * 10_000), names, reached[-1]


@pytest.mark.parametrize("seed", range(12))
def test_a_random_pipeline_is_found_and_its_decoys_are_not(propose, seed):
    events, names, complete = random_pipeline(random.Random(seed))
    assert [(each["stages"], each["complete"]) for each in propose(events)] == [(names, complete)]


def test_with_nothing_to_propose_it_says_how_to_write_a_flow(eosin, made_trace, propose):
    events = sorted(bystanders(random.Random(1), 5_000_000), key=lambda item: item.time)
    assert propose(events) == []
    text = eosin("flows", made_trace(events)).stdout
    assert "No flow to propose" in text and "--flow 'app:request ->" in text


def test_two_fields_make_the_key_where_one_is_not_enough(propose):
    rng, events, sent = random.Random(2), [], [0] * 8
    for time in arrivals(rng, 2000):
        link = rng.randrange(len(sent))
        sent[link] += 1
        events += [event(time, "call", link=link, seq=sent[link]),
                   event(time + rng.randrange(50_000, 90_000), "reply", peer=link, seq=sent[link])]
    [found] = propose(events)
    assert (found["definition"], found["complete"]) == ("call -> reply(seq, peer = link)", 2000)


def test_reused_addresses_and_wrapping_ids_are_followed_forwards(propose):
    rng, events = random.Random(3), []
    for number, time in enumerate(arrivals(rng, 1500, 100_000)):
        buffer = 0x7F0000001000 + 4096 * (number % 3)
        events += [event(time, "fill", buffer=buffer),
                   event(time + 200, "send", data=buffer, tag=("u8", number % 256)),
                   event(time + 900, "ack", tag=("u8", number % 256))]
    assert definitions(propose(events)) == ["fill -> send(data = buffer) once -> ack(tag) once"]


def test_a_queue_that_is_always_full_is_a_hop(propose):
    times = list(arrivals(random.Random(4), 3000))
    events = [event(time, "push", item=number) for number, time in enumerate(times)]
    events += [event(time + 1, "pop", item=number) for number, time in enumerate(times[50:])]
    assert definitions(propose(events)) == ["push -> pop(item)"]


def test_an_object_that_is_set_up_once_starts_no_flow(propose):
    handles = [0x560000001000 + 64 * number for number in range(6)]
    events = [event(number, "open", handle=handle) for number, handle in enumerate(handles)]
    events += [event(1000 * number, "use", handle=handles[number % 6]) for number in range(1, 600)]
    assert propose(events) == []


def test_branches_that_share_a_stage_are_not_crossed(propose):
    events = []
    for number, time in enumerate(arrivals(random.Random(5), 800)):
        way = "read" if number % 2 else "write"
        events += [event(time, way, id=number), event(time + 100, "disk", id=number, job=-number),
                   event(time + 300, way + "_done", job=-number)]
    assert sorted(definitions(propose(events))) == ["read -> disk(id) -> read_done(job)",
                                                    "write -> disk(id) -> write_done(job)"]


def test_a_key_may_come_from_an_earlier_stage(propose):
    events = []
    for number, time in enumerate(arrivals(random.Random(7), 300)):
        query = f"q{number}"
        events += [event(time, "request", id=number), event(time + 50, "ask", id=number, q=query),
                   event(time + 400, "answer", q=query), event(time + 600, "reply", to=number)]
    assert definitions(propose(events)) == ["request -> ask(id) -> answer(q) -> reply(to = id)"]


def test_a_rare_ending_is_kept_among_hundreds_of_kinds(propose):
    rng, events = random.Random(6), []
    for number, time in enumerate(arrivals(rng, 150, 1_000_000)):
        events += [event(time, "tick", id=number), event(time + 10, "update", id=number)]
        events[-1].fields.update({f"part{part}": part * 10**6 + number for part in range(1, 21)})
        events += [event(time + rng.randrange(20, 80), f"log{part}", part=part * 10**6 + number)
                   for part in range(1, 21)]
        events += [event(time + 500 + kind, f"idle{kind}", code=7) for kind in range(200)]
        events += [event(time + 90, "order", id=number)] * (number % 15 == 0)
    found = propose(events)
    assert len(found) == 8 and ["tick", "update", "order"] in [each["stages"] for each in found]


def test_the_printed_command_runs_as_it_stands(eosin, made_trace):
    events = [event(1000 * number + step, name, id=number) for number in range(50)
              for step, name in enumerate(["it's [a] *", 'b "$HOME" -> c'])]
    trace = made_trace(events, env={"eosin_flow_0": "* -> *"})
    trace = trace.rename(trace.with_name("my trace"))
    text = eosin("flows", trace, "--propose", "--filter", "id >= 10").stdout
    assert "2 stages, 40 complete flows, p50 1 ns" in text
    [line] = [line for line in text.splitlines() if line.startswith("  eosin flows ")]
    [flow] = json.loads(eosin(*shlex.split(line)[1:], "--json").stdout)["flows"]
    assert flow["total"]["count"] == 40


@pytest.mark.parametrize("trace, stages", [
    ("pipeline", ["md:pkt_rx", "md:upd_enq", "md:order_new", "md:order_sent"]),
    ("ros2-message-flow",
     ["ros2:rclcpp_publish", "dds:write", "ros2:rmw_take", "ros2:rclcpp_take"]),
])
def test_the_main_flow_of_a_real_trace_comes_first(eosin, cases, trace, stages):
    first = json.loads(eosin("flows", cases / "traces" / trace, "--json").stdout)["proposals"][0]
    assert [stage for stage in first["stages"] if stage in stages] == stages
    assert first["complete"] > 50


@pytest.mark.parametrize("option", ["--html=page.html", "--why", "--group-by=id", "--top=1"])
def test_an_option_that_needs_a_flow_is_passed_on_and_is_no_success(eosin, made_trace, tmp_path,
                                                                    option):
    events = [event(1000 * number + step, name, id=number) for number in range(50)
              for step, name in enumerate("ab")]
    done = eosin("flows", made_trace(events), option, status=2, cwd=tmp_path)
    assert f" {option} --flow 'a -> b(id)" in done.stdout
    assert f"{option.split('=')[0]} needs a flow" in done.stderr
