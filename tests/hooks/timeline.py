"""Reads a trace by the rules of Perfetto's format, and holds it to them."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path


def fields(data):
    """The values of a protobuf message, by field number."""
    found = defaultdict(list)
    at = 0

    def varint():
        nonlocal at
        value = shift = 0
        while True:
            byte, at = data[at], at + 1
            value, shift = value | (byte & 127) << shift, shift + 7
            if byte < 128:
                return value

    while at < len(data):
        number, form = divmod(varint(), 8)
        if form == 0:
            found[number].append(varint())
            continue
        size = {1: lambda: 8, 2: varint}[form]()
        value, at = data[at : at + size], at + size
        found[number].append(int.from_bytes(value, "little") if form == 1 else value)
    return found


@dataclass
class Slice:
    track: str
    name: str
    time: int
    within: "Slice | None"
    arguments: dict = field(default_factory=dict)

    @property
    def rank(self):
        return int(self.track.split()[1].rstrip(","))


class Timeline:
    def __init__(self, path: Path, with_arrows=True):
        self.with_arrows = with_arrows
        self.tracks, self.slices, self.arrows, self.unreceived = {}, [], [], {}
        names, events = {}, []
        for packet in map(fields, fields(path.read_bytes())[1]):
            [sequence] = packet[10]
            if packet[13] == [1]:
                names[sequence] = {2: {}, 3: {}}
            for given in map(fields, packet[12]):
                for kind, known in names[sequence].items():
                    known |= {name[1][0]: name[2][0].decode() for name in map(fields, given[kind])}
            self.tracks |= {track[1][0]: track[2][0].decode() for track in map(fields, packet[60])}
            events += [(packet[8][0], fields(event), names[sequence]) for event in packet[11]]
        stacks = defaultdict(list)
        for time, event, known in sorted(events, key=lambda event: event[0]):
            self._take(time, event, known, stacks[event[11][0]])
        assert not any(stacks.values())

    def _take(self, time, event, names, stack):
        if event[9] == [2]:
            stack.pop()
            return
        arguments = {names[3][argument[1][0]]: argument[4][0] for argument in map(fields, event[4])}
        made = Slice(self.tracks[event[11][0]], names[2][event[10][0]], time, stack[-1] if stack else None, arguments)
        self.slices.append(made)
        if event[9] == [1]:
            stack.append(made)
        if not self.with_arrows:
            return
        for flow in event[47]:
            assert self.unreceived.setdefault(flow, made) is made
        # This fails for a message that seems to arrive before it has left.
        self.arrows += [(self.unreceived.pop(flow), made) for flow in event[48]]

    def named(self, name):
        return [found for found in self.slices if found.name == name]

    def tagged_arrows(self):
        return [(sent, received) for sent, received in self.arrows if "tag" in sent.arguments]
