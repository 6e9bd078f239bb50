"""Reads a Perfetto trace with Perfetto's own message definitions, and by its rules."""
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace, TrackEvent


@dataclass(eq=False)
class Slice:
    """An instant ends as it begins. `end` is None if the slice never does."""
    name: str
    track: int
    begin: int
    end: int
    depth: int
    arguments: dict
    is_instant: bool
    categories: list = field(default_factory=list)


def value_of(annotation, names):
    if annotation.dict_entries:
        return arguments_of(annotation.dict_entries, names)
    if annotation.array_values:
        return [value_of(element, names) for element in annotation.array_values]
    return getattr(annotation, annotation.WhichOneof("value"))


def arguments_of(annotations, names):
    return {names[each.name_iid]: value_of(each, names) for each in annotations}


def count_events(path):
    """The track events that stand for an event of the trace. It is far quicker than a Timeline."""
    count, loss_tracks, cut_short = 0, set(), None
    for packet in Trace.FromString(path.read_bytes()).packet:
        if packet.HasField("interned_data"):
            cut_short = next((entry.iid for entry in packet.interned_data.debug_annotation_names
                              if entry.name == "cut_short"), cut_short)
        if packet.HasField("track_event"):
            event = packet.track_event
            count += event.track_uuid not in loss_tracks and not (
                event.type == TrackEvent.TYPE_SLICE_END and event.debug_annotations
                and event.debug_annotations[0].name_iid == cut_short)
        elif packet.track_descriptor.name == "Losses and damage":
            loss_tracks.add(packet.track_descriptor.uuid)
    return count


class Timeline:
    """Fails on whatever Perfetto would drop or count as an error."""

    def __init__(self, path):
        trace = Trace.FromString(path.read_bytes())
        size = trace.ByteSize()
        trace.DiscardUnknownFields()
        assert trace.ByteSize() == size, "a field has the wrong number or type"

        self.packets = trace.packet
        self.tracks, self.processes, self.ftrace = {}, {}, defaultdict(list)
        self.slices, self.arrows, self.flow_ids = [], [], set()
        self.names, self.argument_names = {}, {}
        self.thread_sequences = set()  # Perfetto ties all of their events to the last thread
        for packet in self.packets:
            self.define(packet)
        self.stacks, self.active = defaultdict(list), {}
        for packet in sorted((each for each in self.packets if each.HasField("track_event")),
                             key=lambda each: each.timestamp):
            self.play(packet.timestamp, packet.track_event)
        assert not self.active, "a flow does not end"

    def define(self, packet):
        for table, entries in ((self.names, packet.interned_data.event_names),
                               (self.argument_names, packet.interned_data.debug_annotation_names)):
            for entry in entries:
                assert entry.iid not in table
                table[entry.iid] = entry.name
        if packet.HasField("track_descriptor"):
            track = packet.track_descriptor
            known = self.tracks.get(track.uuid, track)
            assert (known.thread.pid, known.thread.tid) == (track.thread.pid, track.thread.tid)
            assert not track.parent_uuid or track.parent_uuid in self.tracks
            self.tracks[track.uuid] = track
            if track.HasField("thread"):
                self.thread_sequences.add(packet.trusted_packet_sequence_id)
            if track.HasField("process") and not self.processes.get(track.process.pid):
                self.processes[track.process.pid] = track.process.process_name
        if packet.HasField("track_event"):
            event = packet.track_event
            assert event.track_uuid in self.tracks and packet.timestamp < 2**63
            assert packet.trusted_packet_sequence_id not in self.thread_sequences
            assert event.type == TrackEvent.TYPE_SLICE_END or event.name_iid in self.names
        for event in packet.ftrace_events.event:
            kind = event.WhichOneof("event")
            self.ftrace[kind].append((event.timestamp, packet.ftrace_events.cpu, event.pid,
                                      getattr(event, kind)))

    def play(self, time, event):
        stack = self.stacks[event.track_uuid]
        arguments = arguments_of(event.debug_annotations, self.argument_names)
        if event.type == TrackEvent.TYPE_SLICE_END:
            shown = stack.pop()
            shown.end = time
            shown.arguments.update(arguments)
        else:
            is_instant = event.type == TrackEvent.TYPE_INSTANT
            shown = Slice(self.names[event.name_iid], event.track_uuid, time,
                          time if is_instant else None, len(stack), arguments, is_instant,
                          list(event.categories))
            self.slices.append(shown)
            if not is_instant:
                stack.append(shown)
        for number in event.flow_ids:
            if number in self.active:
                self.arrows.append((self.active[number], shown))
            self.active[number] = shown
            self.flow_ids.add(number)
        for number in event.terminating_flow_ids:
            self.arrows.append((self.active.pop(number), shown))

    def named(self, name):
        return [each for each in self.slices if each.name == name]

    def thread(self, shown):
        thread = self.tracks[shown.track].thread
        return thread.pid, thread.tid, thread.thread_name

    def track_name(self, shown):
        return self.tracks[shown.track].name

    def hops(self):
        return Counter((start.name, end.name) for start, end in self.arrows)
