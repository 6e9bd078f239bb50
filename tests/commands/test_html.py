"""The page of --html, as Chromium shows it."""
import os
import socket

import pytest

from browser import chromium, overflows, pixels, rows, settle, spans
from flow_trace import Loss, event
from kernel_trace import kernel, switch, waking, write_kernel_trace

PINK, BLUE, ORANGE = "ee3377", "1680c4", "ee7733"
ORDER = "order = rx -> new(id) -> sent(id)"
HOSTILE = "</script><img src=x onerror=alert(1)><!--@DATA@&amp;"


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def show(browser, eosin, tmp_path):
    """Runs a command with --html and opens the page, which must ask for nothing and log nothing."""
    page = browser.new_page(viewport={"width": 1280, "height": 900}, timezone_id="Asia/Tokyo")
    page.set_default_timeout(10_000)
    page.complaints = []
    path = tmp_path / "report.html"
    page.on("console", lambda message: page.complaints.append(message.text))
    page.on("pageerror", lambda error: page.complaints.append(error))
    page.on("dialog", lambda dialog: (page.complaints.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url == path.as_uri() or
            page.complaints.append(request.url))

    def run(*arguments, status=0):
        eosin(*arguments, "--html", path, status=status)
        page.goto(path.as_uri())
        settle(page)
        assert not any(word in page.inner_text("body") for word in ("NaN", "undefined", "Infinity"))
        return page
    yield run
    page.close()
    assert page.complaints == []


def orders():
    """200 orders, 1 ms apart, of 1 us and then 2 us plus 10 ns each. Number 150 takes 800 us."""
    items = []
    for number in range(200):
        start = number * 1_000_000 + 1
        second = 799_000 if number == 150 else 2_000 + 10 * number
        items += [event(start, "rx", id=number, venue="AB"[number % 2]),
                  event(start + 1_000, "new", id=number, big=("u64", 2**64 - 1), low=1 - 2**63),
                  event(start + 1_000 + second, "sent", thread=2, id=number)]
    return items + [event(300_000_000, "rx", id=200, venue="A"), event(300_000_001, "sent", id=999)]


@pytest.fixture
def page(show, made_trace):
    return show("flows", made_trace(orders()), "--flow", ORDER, "--group-by=venue")


def test_the_page_shows_the_figures(page):
    assert page.title() == "order – Eosin"
    assert page.locator(".headline dd").all_inner_texts() == [
        "200", "3.99 µs", "4.80 µs", "4.98 µs", "800 µs", "800 µs"]
    assert page.locator(".headline data").last.get_attribute("title") == "800,000 ns"
    assert rows(page, ".funnel") == [
        ["rx", "201", "1", "0"], ["new", "200", "0", "0"], ["sent", "200", "0", "1"]]
    assert [row[:4] for row in rows(page, ".hops")] == [
        ["rx → new", "12.5%", "1.00 µs", "1.00 µs"], ["new → sent", "87.5%", "2.00 µs", "2.99 µs"],
        ["total", "100.0%", "3.00 µs", "3.99 µs"]]
    assert spans(page.locator(".hops tfoot .track")) == [[0, 13], [13, 100]]
    assert page.locator(".notes").count() == 0

    assert [row[:3] for row in rows(page, ".groups")] == [
        ['"A"', "100", "3.00 µs"], ['"B"', "100", "3.01 µs"]]
    page.click(".groups th >> text=min")
    assert [row[0] for row in rows(page, ".groups")] == ['"B"', '"A"']
    page.click(".groups th >> text=min")
    assert [row[0] for row in rows(page, ".groups")] == ['"A"', '"B"']


def test_a_waterfall_has_every_digit_of_its_integers_and_times(page, eosin):
    first = page.locator(".slowest details").first
    assert page.locator(".slowest details").count() == 10
    assert first.locator(".when").inner_text() == "2023-11-14 22:13:20.150000001 UTC"
    assert first.locator(".waterfall .number").all_inner_texts() == ["", "+1.00 µs", "+799 µs"]
    assert first.locator(".thread").all_inner_texts() == ["thread 1", "thread 1", "thread 2"]
    assert first.locator(".fields").nth(1).locator("> span").all_inner_texts() == [
        "id = 150", "big = 18446744073709551615", "low = -9223372036854775807"]
    assert spans(first.locator(".lane .track")) == [[0, 0], [0, 100]]

    offered = first.locator(".exact code").inner_text().split()
    offered[2] = page.inner_text(".traces")
    assert eosin(*offered[1:]).stdout.count("id = 150") == 3


def test_the_charts_draw_the_data_on_a_log_scale(page):
    total, flat = pixels(page, ".curves", PINK), pixels(page, ".curves", BLUE)
    foot, top = max(y for _, y in flat), min(y for _, y in total)
    start = min(total)[1]
    assert foot - min(y for _, y in flat) < 0.01
    # 3 us is a sixth of the way from 1 us to 800 us.
    assert (foot - start) / (foot - top) == pytest.approx(0.164, abs=0.02)

    maxima = pixels(page, ".timeline", PINK)
    left, right = min(maxima)[0], max(maxima)[0]
    outlier = min(maxima, key=lambda place: place[1])[0]
    assert (outlier - left) / (right - left) == pytest.approx(0.75, abs=0.02)

    assert pixels(page, ".curves", ORANGE)
    page.click(".curves .legend >> text=new → sent")
    settle(page)
    assert not pixels(page, ".curves", ORANGE)


def test_the_keyboard_reads_and_zooms_a_chart_and_opens_a_waterfall(page):
    def readout():
        return page.locator(".curves :is(.cursor-place, .value)").all_inner_texts()

    assert readout() == ["At p99", "4.98 µs", "1.00 µs", "3.98 µs"]
    page.keyboard.press("Tab")
    for key in ["Home"] + ["ArrowRight"] * 6:
        page.keyboard.press(key)
    assert readout() == ["At p50", "3.99 µs", "1.00 µs", "2.99 µs"]

    second = page.locator(".timeline .mark[title^='Slowest #2:']")
    page.focus(".timeline .plot")
    for key in ["Home", "+", "+"]:
        page.keyboard.press(key)
    assert second.is_hidden()
    for key in "--":
        page.keyboard.press(key)
    second.press("Enter")
    assert "id = 199" in page.locator(".slowest details").nth(1).inner_text()


def test_a_queued_flow_leads_to_the_one_that_held_it_up(show, made_trace):
    items = [event(0, "in", id=1), event(100, "in", id=2), event(200, "take", thread=2, id=1),
             event(90_000, "done", thread=2, id=1), event(90_200, "take", thread=2, id=2),
             event(90_300, "done", thread=2, id=2)]
    page = show("flows", made_trace(items), "--flow", "in -> take(id) -> done(id)")
    assert rows(page, ".causes")[0][:2] == ["queued", "99.7%"]
    first, second = page.locator(".slowest details").all()
    assert rows(first, ".why")[0][:2] == ["queued", "89.9 µs"]
    assert second.locator(".waterfall").is_hidden()
    first.get_by_text("Show #2").click()
    assert second.locator(".waterfall").is_visible()


def test_losses_damage_and_filters_are_told_at_the_top(show, made_trace):
    items = orders()
    items.insert(452, Loss(150_002_000, 150_003_000))
    trace = made_trace(items)
    os.truncate(trace / "stream_0", (trace / "stream_0").stat().st_size - 9)
    page = show("flows", trace, "--flow", ORDER, "--filter", "id > 3", status=3)
    damage, loss = page.locator(".notes li").all_inner_texts()
    assert "damaged in 1 place" in damage and "The trace lost events" in loss
    assert "--filter 'id > 3'" in page.inner_text("header")
    assert page.locator(".tag").first.inner_text() == "overlaps a loss"


def test_markup_and_controls_stay_text(show, made_trace, tmp_path):
    items = [event(time, HOSTILE, id=time // 2, text=HOSTILE + "\x1b[2J\u202e\udcff", __proto__=1,
                   digits="12345678901234567890") for time in range(4)]
    trace = made_trace(items).rename(tmp_path / "<h1>trace")
    page = show("flows", trace, "--flow", f'"{HOSTILE}" -> "{HOSTILE}"(id)', "--group-by=text")
    assert page.locator("img").count() == 0 and page.locator("h1").count() == 1
    assert page.inner_text(".traces") == str(trace)
    assert rows(page, ".funnel")[0][0] == HOSTILE
    text = f'"{HOSTILE}\\u001b[2J\\u202e\ufffd"'
    assert rows(page, ".groups")[0][0] == text
    assert page.locator(".fields").first.locator("> span").all_inner_texts()[1:] == [
        f"text = {text}", "__proto__ = 1", 'digits = "12345678901234567890"']


def test_the_policy_forbids_requests_and_other_scripts(page):
    with socket.create_server(("127.0.0.1", 0)) as server:
        page.evaluate("""async (address) => {
            const script = document.createElement("script");
            script.textContent = "document.title = 'ran'";
            document.body.append(script);
            await fetch(address, {signal: AbortSignal.timeout(2000)}).catch(() => {});
            await Object.assign(new Image(), {src: address}).decode().catch(() => {});
        }""", f"http://127.0.0.1:{server.getsockname()[1]}/")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert page.title() != "ran"
    assert any("Content Security Policy" in complaint for complaint in page.complaints)
    page.complaints.clear()


def test_no_flow_one_flow_and_hops_of_zero_or_less(show, made_trace):
    items = [event(1000, "a", id=1), event(1000, "b", id=1, hw=400), event(2400, "c", id=1),
             event(3000, "a", id=2), event(3000, "b", id=2, hw=2900), event(3100, "d", id=7)]
    page = show("flows", made_trace(items), "--flow=one = a -> b(id) at hw -> c(id)",
                "--flow=zero = a -> b(id)", "--flow=none = a -> d(id)")
    assert page.locator("nav button").all_inner_texts() == ["one", "zero", "none"]
    one, zero, none = page.locator("article").all()
    assert one.locator(".waterfall .number").all_inner_texts() == ["", "-600 ns", "+2.00 µs"]
    assert spans(one.locator(".lane .track")) == [[0, 30], [0, 100]]
    assert rows(zero, ".hops")[0][:3] == ["a → b", "–", "0 ns"]
    assert pixels(zero, ".curves", PINK)
    assert "Nothing reached d" in none.inner_text()
    assert rows(none, ".funnel") == [["a", "2", "2", "0"], ["d", "0", "0", "1"]]


def test_many_long_names_fit_a_phone_and_long_lists_come_gradually(show, made_trace):
    names = [f"{'long_' * 20}{stage}" for stage in range(30)]
    items = [event(number * 10**6 + stage**2 * (number + 1), name, id=number)
             for number in range(40) for stage, name in enumerate(names)]
    page = show("flows", made_trace(items), "--top=40", "--group-by=id", "--flow",
                names[0] + "".join(f" -> {name}(id)" for name in names[1:]))
    assert len(rows(page, ".hops")) == 30 and not overflows(page)
    assert page.locator(".curves [aria-pressed=true]").count() == 7
    assert len(rows(page, ".groups")) == 12
    page.click(".groups >> text=Show 28 more")
    assert [row[0] for row in rows(page, ".groups")] == [str(39 - number) for number in range(40)]

    page.set_viewport_size({"width": 360, "height": 700})
    settle(page)
    assert not overflows(page)
    assert 250 < page.locator(".curves canvas").bounding_box()["width"] < 360


def period(head, name, of_parent=""):
    return (f'--period={head} : $evt.$name == "{name}_begin"{of_parent} : '
            f'$evt.$name == "{name}_end" && $evt.id == $begin.$evt.id')


@pytest.fixture
def jobs(made_trace):
    """Four jobs of 1 to 4 us, each with a step in its third quarter. Then one whose step is cut
    off, and one that never ends."""
    items = []
    for number in range(1, 5):
        start = number * 10_000
        items += [event(start, "job_begin", id=number, kind=HOSTILE if number > 2 else "plain"),
                  event(start + 500 * number, "step_begin", id=number),
                  event(start + 750 * number, "step_end", id=number, big=("u64", 2**64 - 2)),
                  event(start + 1000 * number, "job_end", id=number)]
    items += [event(50_000, "job_begin", id=5, kind="plain"), event(50_001, "step_begin", id=5),
              event(52_500, "job_end", id=5), event(60_000, "job_begin", id=6, kind="plain")]
    return ["periods", made_trace(items), period("job", "job"),
            period("step(job)", "step", " && $evt.id == $parent.$begin.$evt.id"),
            "--period-captures=job : kind = $evt.kind", "--period-captures=step : : big = $evt.big"]


def test_periods_show_their_tree_their_fates_and_what_was_inside_the_slowest(show, jobs):
    page = show(*jobs, "--group-by=job.kind")
    assert page.locator(".headline dd").all_inner_texts()[:3] == ["5", "2.50 µs", "4.00 µs"]
    assert [row[:3] for row in rows(page, ".tree")] == [
        ["job", "100.0%", "1.00 µs"], ["step", "20.0%", "250 ns"]]
    assert rows(page, ".fates") == [["job", "6", "5", "1", "0"], ["step", "5", "4", "0", "1"]]
    assert pixels(page, ".curves", PINK) and pixels(page, ".curves", BLUE)

    first = page.locator(".slowest details").first
    assert first.locator(".waterfall .number").all_inner_texts() == ["4.00 µs", "1.00 µs"]
    assert spans(first.locator(".lane .track")) == [[0, 100], [50, 75]]
    assert "big = 18446744073709551614" in first.inner_text() and HOSTILE in first.inner_text()

    assert [row[:2] for row in rows(page, ".groups")] == [[f'"{HOSTILE}"', "2"], ['"plain"', "3"]]
    page.select_option(".groups select", "step")
    page.select_option(".timeline select", "step")
    settle(page)
    assert [row[1:3] for row in rows(page, ".groups")] == [["2", "750 ns"], ["2", "250 ns"]]
    assert page.locator(".timeline .value").first.inner_text() == "1.00 µs"
    assert pixels(page, ".timeline", PINK)


def test_a_child_selected_alone_and_a_period_that_never_began(show, jobs):
    page = show(*jobs, period("typo", "jbo"), "--select=step,typo")
    assert page.locator("h2").all_inner_texts() == ["step", "typo"]
    assert page.locator(".headline dd").first.inner_text() == "4"
    assert 'no event "jbo_begin"' in page.locator(".notes li").first.inner_text()
    assert "No instance of typo began" in page.inner_text(".empty")


def test_dark_follows_the_reader_and_paper_is_light_and_unfolded(page):
    def is_dark():
        color = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(color[4:].split(",")[0]) < 128

    light_labels = len(pixels(page, ".curves", "666270"))
    assert not is_dark() and light_labels > 50
    page.emulate_media(color_scheme="dark")
    settle(page)
    assert is_dark() and not pixels(page, ".curves", "666270")

    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert not is_dark() and page.locator("details[open]").count() == 10
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert page.locator("details[open]").count() == 1


def test_an_enumeration_shows_its_label(show, made_trace):
    trace = made_trace([event(1, "rx", side=("side", 1), odd=("side", 7)), event(5, "tx")])
    page = show("flows", trace, "--flow", "rx -> tx")
    assert page.inner_text(".waterfall .fields").split() == 'side = "SELL" odd = 7'.split()


def test_a_snapshots_page_begins_with_the_reason_and_the_offending_flow(rig, show):
    from test_snapshot_when import record, snapshots_of

    trace = record(rig, 10, 1, "--snapshot-when", "stuck: job unfinished after 100ms",
                   stall_us=300_000)
    first = show("flows", snapshots_of(trace)[-1].path).locator("article").first
    assert first.locator("h2").inner_text() == "Snapshot taken by stuck"
    assert first.locator(".offender h3").inner_text() == "The offending flow: unfinished"
    assert first.locator(".waterfall .name > :first-child").all_inner_texts() == \
        ["work:accepted", "work:begun"]
    assert "work:done had not come" in first.inner_text()


def test_a_snapshot_s_offender_is_split_by_the_kernel_s_events(show, made_trace, tmp_path):
    steps = [event(100, "begin", 7), event(1100, "end", 7)]
    env = {"eosin_trigger": "slow", "eosin_trigger_flow": "job",
           "eosin_flow_0": "job = begin -> end"}
    for number, step in enumerate(steps):
        env |= {f"eosin_trigger_event_name_{number}": step.name,
                f"eosin_trigger_event_time_{number}": step.time,
                f"eosin_trigger_event_vtid_{number}": 7}
    beside = write_kernel_trace(tmp_path / "kernel", [
        switch(50, 0, 7), kernel(190, "syscall_entry_read"), switch(200, 7, 5), waking(800, 7),
        switch(900, 5, 7), kernel(2000, "other")])
    parts = rows(show("flows", made_trace(steps, env=env), beside), ".offender .why")
    assert [part[0] for part in parts] == ["blocked", "running", "runnable"]
    assert "in read, woken by task5 (tid 5)" in parts[0][2]
