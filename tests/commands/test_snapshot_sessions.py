"""What only a session asks of a flight recorder: several channels, a size limit, changes."""
from rig import Trace
from test_snapshots import facts_first, size_of


def start(daemon, *channels):
    """Each channel is a name and a pattern. Returns the folder of the snapshots."""
    folder = daemon.home / "snapshots"
    daemon("create", "flight", "--snapshot", "--output", folder)
    for name, pattern in channels:
        daemon("enable-channel", "-u", name)
        daemon("enable-event", "-u", "-c", name, pattern)
    daemon("start")
    return folder


def take(daemon, folder, *options):
    before = set(folder.glob("*"))
    daemon("snapshot", "record", *options)
    path, = set(folder.glob("*")) - before
    return Trace(path)


def test_a_size_limit_keeps_the_newest_events_and_is_shared_fairly(rig, daemon):
    folder = start(daemon, ("quiet", "disk:*"), ("busy", "shop:*"), ("busier", "test:event"))
    rig.puppet().tell("mixed 100", "emit 20000")
    assert size_of(take(daemon, folder)) > 400_000

    snapshot = take(daemon, folder, "--max-size", "100k")
    assert 100 * 1024 - 1000 < size_of(snapshot) <= 100 * 1024
    counts = snapshot.info()["by_name"]
    assert (counts["disk:fault"], counts["shop:order"]) == (100, 100)
    assert snapshot.sequences() == {0: list(range(20_000 - counts["test:event"], 20_000))}
    assert len(snapshot.babeltrace()) == sum(counts.values())


def test_two_busy_channels_get_equal_parts_of_a_size_limit(rig, daemon):
    folder = start(daemon, ("older", "shop:*"), ("newer", "test:event"))
    rig.puppet().tell("mixed 3000", "emit 20000")
    snapshot = take(daemon, folder, "--max-size", "64k")
    older, newer = (size_of(Trace(*snapshot.path.rglob(name))) for name in ("older", "newer"))
    assert older + newer <= 64 * 1024 and min(older, newer) > 30 * 1024


def test_a_limit_that_no_event_fits_in_is_refused_and_leaves_nothing(rig, daemon):
    folder = start(daemon, ("all", "*"))
    rig.puppet().tell("emit 10")
    assert "raise the limit" in daemon("snapshot", "record", "--max-size", "1k", status=1).stderr
    assert list(folder.glob("*")) == []


def test_events_from_before_a_context_was_added_stay_in_the_snapshot(rig, daemon):
    folder = start(daemon, ("all", "*"))
    puppet = rig.puppet()
    puppet.tell("emit 10")
    daemon("add-context", "-u", "-c", "all", "-t", "cpu_id")
    puppet.tell("emit 10")
    snapshot = take(daemon, folder)
    assert ["cpu_id" in event["context"] for event in snapshot.events()] == \
        [False] * 10 + [True] * 10
    assert len(snapshot.babeltrace()) == 20


def test_stopping_and_starting_does_not_repeat_the_facts(rig, daemon):
    puppet = rig.puppet("state 1 1", "state 2 2")
    folder = start(daemon, ("all", "*"))
    for _ in range(3):
        puppet.tell("emit 10")
        daemon("stop")
        assert facts_first(take(daemon, folder)) == [(1, "name-1"), (2, "name-2")]
        daemon("start")
    assert facts_first(take(daemon, folder)) == [(1, "name-1"), (2, "name-2")]
