"""--event and --filter, which every command that reads a trace takes."""
import json

import pytest

from flow_trace import event

EVENTS = [
    event(1, "md:packet", 5, seq=1, head=("pair", (1, 2, 3))),
    event(2, "md:order", 5, seq=2, sym=("chars", "EUR/USD"), side=("side", 1), px=2.5),
    event(3, "md:order", 6, 1, seq=3, sym="AAPL"),
    event(4, "gw:sent", 6, 1, seq=4, oid=("u64", 2**64 - 1)),
]


@pytest.mark.parametrize("options, expected", [
    (["-e", "md:*"], [1, 2, 3]),
    (["-e", "md:packet,gw:*"], [1, 4]),
    (["-e", "md:packet", "-e", "gw:sent"], [1, 4]),
    (["--filter", 'sym == "*A*" || sym == "EUR/USD"'], [2, 3]),
    (["--filter", "side == 1 && px * 2 == 5"], [2]),
    (["--filter", "seq == 1 || px > 0"], [2]),
    (["--filter", "head.parts[1] == head.low + 2"], [1]),
    (["--filter", "oid == 18446744073709551615 && oid > -1"], [4]),
    (["--filter", "$ctx.vtid == 6 && $ctx.cpu_id == 1", "-e", "md:*"], [3]),
])
def test_events_are_chosen_by_name_and_content(eosin, made_trace, options, expected):
    lines = eosin("print", made_trace(EVENTS), "--json", *options).stdout.splitlines()
    assert [json.loads(line)["fields"]["seq"] for line in lines] == expected


@pytest.mark.parametrize("options, fragment", [
    (["-e", "md:packet,md:odrer"], 'did you mean "md:order"'),
    (["--filter", "sqe > 1"], 'did you mean "seq"'),
    (["--filter", "$ctx.vitd == 1"], 'did you mean "vtid"'),
    (["--filter", "head.lwo == 1"], 'did you mean "low"'),
    (["--filter", "head == 1"], "a.b or a[0]"),
    (["--filter", "sym == 1"], "used as a number"),
    (["--filter", "oid > 1", "-e", "md:packet"], 'md:packet has no field "oid"'),
    (["--filter", "seq = 1"], "write =="),
])
def test_a_wrong_name_is_an_error_and_not_an_empty_result(eosin, made_trace, options, fragment):
    assert fragment in eosin("print", made_trace(EVENTS), *options, status=2).stderr
