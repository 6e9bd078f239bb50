"""Rules files as people write and save them, and what is said of their mistakes."""
import json

import pytest

from flow_trace import event

RULES = '''# The café's "budget
rule slow: order > 0.5µs   # before its flow

flow order = oms:new
    # between its lines

    -> oms:sent(id)
rule tail:
    order.p99 >= 900 ns over 10us
rule stuck: order unfinished after 800ns
rule named: oms:new[sym == "é #1"]
rule quiet: "oms:sent" silent for 2us
'''
EXPECTED = {"slow": 2, "tail": 1, "stuck": 1, "named": 1, "quiet": 1}


@pytest.fixture
def check(eosin, made_trace, tmp_path):
    trace = made_trace([
        event(0, "oms:new", id=1, sym="é #1"), event(600, "oms:sent", id=1),
        event(5000, "oms:new", id=2, sym="é"), event(5900, "oms:sent", id=2)])

    def run(contents, *options, status=1, **more):
        (tmp_path / "my.rules").write_bytes(
            contents if isinstance(contents, bytes) else contents.encode())
        return eosin("check", trace, "--rules", "my.rules", "--json", *options, status=status,
                     cwd=tmp_path, **more)
    return run


def counts(done):
    return {rule["name"]: rule["violations"] for rule in json.loads(done.stdout)["rules"]}


SAVED = {
    "plain": RULES,
    "byte-order mark": "\ufeff" + RULES,
    "joined files": RULES.replace("rule stuck", "\ufeffrule stuck"),
    "CRLF": RULES.replace("\n", "\r\n"),
    "CR": RULES.replace("\n", "\r"),
    "UTF-16LE": ("\ufeff" + RULES.replace("\n", "\r\n")).encode("utf-16-le"),
    "UTF-16BE": ("\ufeff" + RULES).encode("utf-16-be"),
    "UTF-16LE with no mark": RULES.encode("utf-16-le"),
    "UTF-16BE with no mark": RULES.encode("utf-16-be"),
    "Latin-1 in a comment": RULES.encode().replace("café".encode(), b"caf\xe9"),
    "tabs": RULES.replace("    ", "\t").replace("rule ", "rule\t").replace(" ns", "\tns"),
    "no last newline": RULES.rstrip(),
    "trailing blanks": RULES.replace("\n", " \t\n"),
    "all indented": "".join("  " + line for line in RULES.splitlines(True)),
    "no blanks": RULES.replace(": order > ", ":order>").replace(" >= ", ">="),
    "typography": RULES.replace("->", "→").replace(">=", "≥").replace('"é #1"', "“é #1”")
                       .replace('"oms:sent"', "„oms:sent“").replace("µ", "μ"),
    "full-width signs": RULES.replace("slow: order > ", "slow：order＞"),
    "no-break spaces": RULES.replace(" ", "\u00a0").replace("é\u00a0#", "é #"),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_gives_the_same_result_however_it_was_saved(check, way):
    assert counts(check(SAVED[way])) == EXPECTED


def test_rules_come_from_several_files_standard_input_and_options(check):
    done = check(RULES, "--rules=-", "--rule", "last: wait < 1s", "--flow", "wait = oms:* -> oms:*",
                 input="flow order = oms:new\n\n\n    -> oms:sent(id)\nrule more: order > 700ns")
    assert counts(done) == {**EXPECTED, "more": 1, "last": 3}


def test_names_may_hold_dots_and_blanks_and_a_flow_need_not_have_one(check):
    done = check('flow v1.p50 = oms:new -> oms:sent(id)\nflow "a b" = oms:new -> oms:sent(id)\n'
                 'flow oms:new -> oms:sent(id)\n'
                 'rule one: v1.p50 > 1ns\nrule two: v1.p50.max > 1ns\n'
                 'rule "no. 3": "a b".count > 1\nrule four:\n  flow unfinished after 1ns')
    assert counts(done) == {"one": 2, "two": 1, "no. 3": 1, "four": 2}


@pytest.mark.parametrize("right, wrong, line, marked, advice", [
    ("order >", "ordre >", 2, "ordre", 'did you mean "order"?'),
    ("order.p99", "oder.p99", 9, "oder", 'did you mean "order"?'),
    ("p99", "maen", 9, "maen", 'did you mean "mean"?'),
    ("p99", "p99.99", 9, "p99.99", "one decimal"),
    ("order.p99", "order p99", 9, "p99", "by a dot"),
    ("p99 >= 900 ns", "count > 9ms", 9, "9ms", "no unit"),
    ("over", "ovre", 9, "ovre", 'did you mean "over"?'),
    ("10us", "0us", 9, "0us", "at least 1ns"),
    ("0.5µs", "500", 2, "500", "needs a unit"),
    ("0.5µs", "1us over 1s", 2, "over", "needs a figure"),
    ("unfinished", "unfinshed", 10, "unfinshed", 'did you mean "unfinished"?'),
    ("after", "aftr", 10, "aftr", 'did you mean "after"?'),
    ("silent", "silnet", 12, "silnet", 'did you mean "silent"?'),
    ('"oms:sent"', "order", 12, "order", "is a flow"),
    ("rule stuck", "Rule stuck", 10, "Rule", 'did you mean "rule"?'),
    ("flow order", "order", 4, "order", 'did you mean "flow"?'),
    ("    -> oms", "-> oms", 7, "-", "is indented"),
    ("stuck: ", "", 10, "unfinished", "NAME: CONDITION"),
    ("named: oms:new", "oms:*", 11, "oms:*", "the rule's name"),
    ("stuck", "slow", 10, "slow", "the other is at my.rules:2"),
    ("rule stuck:", "flow order = a -> b #", 10, "order", "the other is at my.rules:4"),
    ("oms:sent(id)", "oms:snet(id)", 7, "oms:snet", 'did you mean "oms:sent"?'),
    ("(id)", "(di)", 7, "di", 'did you mean "id"?'),
    ("oms:new[", "oms:nwe[", 11, "oms:nwe", 'did you mean "oms:new"?'),
    ("sym ==", "smy ==", 11, "smy", 'did you mean "sym"?'),
    ('"é #1"', "‘x’", 11, "‘", "double quotes"),
    ('#1"', "#1”", 11, '"é #1”]', "typographic"),
])
def test_a_mistake_gets_its_line_a_caret_and_advice(check, right, wrong, line, marked, advice):
    done = check(RULES.replace(right, wrong, 1).replace("\n", "\r\n"), status=2)
    first, shown, carets = done.stderr.splitlines()[:3]
    assert first.startswith(f"eosin: my.rules:{line}: ")
    assert shown[carets.index("^"):len(carets)] == marked
    assert advice in done.stderr and not done.stdout


@pytest.mark.parametrize("contents, message", [
    (RULES.encode("latin-1"), "my.rules:2: the byte 0xb5 is not UTF-8"),
    (RULES.encode("utf-16")[:-1], "my.rules:12: this is not valid UTF-16"),
    (b"\n\n# \0", "my.rules:3: there is a NUL"),
    (b"# only this\n", "my.rules has no rule"),
    (b"", "my.rules has no rule"),
    (b"#" * (2 << 20), "too large"),
], ids=range(6))
def test_a_file_that_cannot_serve_is_refused_with_the_cause(check, contents, message):
    assert message in check(contents, status=2).stderr


def test_an_empty_file_is_refused_beside_a_good_one(check):
    assert "/dev/null has no rule or flow" in check(RULES, "--rules=/dev/null", status=2).stderr


def test_a_missing_file_is_a_usage_error(check):
    assert "gone.rules: No such file" in check(RULES, "--rules=gone.rules", status=2).stderr
