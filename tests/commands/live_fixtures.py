"""A live session, viewers of it as processes, and a viewer that speaks the protocol itself."""
import json
import re
import socket
import struct
import subprocess

from conftest import EOSIN
from rig import wait_until

CONNECT, LIST, ATTACH, NEXT_INDEX, GET_PACKET, GET_METADATA, NEW_STREAMS, CREATE = range(1, 9)


def request(command, body=b""):
    return struct.pack(">QII", len(body), command, 0) + body


GREETING = request(CONNECT, struct.pack(">QIII", 0, 2, 4, 1))


class Caller:
    def __init__(self, connection):
        self.connection = connection
        self.replies = connection.makefile("rb")
        connection.sendall(GREETING)
        assert struct.unpack(">QIII", self.replies.read(20))[1] == 2

    def read(self, form):
        return struct.unpack(form, self.replies.read(struct.calcsize(form)))

    def sessions(self):
        """Each one's id, by its name."""
        self.connection.sendall(request(LIST))
        entries = [self.read(">Q12x64x255s") for _ in range(self.read(">I")[0])]
        return {name.rstrip(b"\0").decode(): number for number, name in entries}

    def attach(self, session, seek=2):
        """The status, and the ids of the streams of events."""
        self.connection.sendall(request(ATTACH, struct.pack(">QQI", session, 0, seek)))
        status, count = self.read(">II")
        streams = [self.read(">Q8xI4351x") for _ in range(count)]
        for number in [number for number, is_metadata in streams if is_metadata]:
            self.connection.sendall(request(GET_METADATA, struct.pack(">Q", number)))
            self.replies.read(self.read(">Q4x")[0])
        return status, [number for number, is_metadata in streams if not is_metadata]

    def discarded(self, stream):
        """As the next index has it."""
        self.connection.sendall(request(NEXT_INDEX, struct.pack(">Q", stream)))
        return self.read(">40xQ16x")[0]


class Viewer:
    def __init__(self, command, path):
        self.out, self.err = path.with_suffix(".out"), path.with_suffix(".err")
        with self.out.open("w") as out, self.err.open("w") as err:
            self.process = subprocess.Popen(command, stdout=out, stderr=err,
                                            stdin=subprocess.DEVNULL)

    def lines(self):
        return self.out.read_text().splitlines()

    def await_lines(self, count):
        wait_until(lambda: len(self.lines()) >= count or self.process.poll() is not None, 20)
        assert len(self.lines()) == count, self.err.read_text()

    def finish(self, status=0):
        assert self.process.wait(60) == status, self.err.read_text()
        return self.lines()

    def lost(self):
        found = re.findall(r"discarded (\d+) event|([\d,]+) events? lost", self.err.read_text())
        return sum(int((theirs or ours).replace(",", "")) for theirs, ours in found)

    def complaints(self):
        return [line for line in self.err.read_text().splitlines()
                if not re.search("Tracer discarded|events? lost between|eosin: following", line)]

    def events(self):
        return [json.loads(line) for line in self.lines()]

    def close(self):
        self.process.kill()
        self.process.wait()


class Live:
    def __init__(self, daemon):
        self.daemon = daemon
        created = daemon.json("create", "web", "--live", "--live-listen", "127.0.0.1:0")
        self.url, self.output = created["live_url"], created["output"]
        self.address = ("127.0.0.1", int(re.search(r":(\d+)/", self.url)[1]))

    def start(self, events="test:*", *options):
        self.daemon("enable-event", "-u", events, *options)
        self.daemon("start")

    def connect(self):
        return socket.create_connection(self.address, timeout=30)

    def viewer_count(self):
        with self.connect() as connection:
            caller = Caller(connection)
            connection.sendall(request(LIST))
            return caller.read(">I12xI")[1]

    def follow(self, *command):
        """Returns once it is attached."""
        rig, before = self.daemon.rig, self.viewer_count()
        viewer = Viewer(command, rig.folder / f"viewer-{len(rig.started)}")
        rig.started.append(viewer)
        wait_until(lambda: self.viewer_count() > before or viewer.process.poll() is not None)
        assert viewer.process.poll() is None, viewer.err.read_text()
        return viewer

    def babeltrace(self):
        return self.follow("stdbuf", "-oL", "babeltrace2", "-i", "lttng-live", self.url)

    def view(self, *options):
        return self.follow(EOSIN, "view", *options)
