"""Random types of field, and an encoder for them that shares nothing with Eosin's.

A type has an `alignment`, describes itself by tsdl(declarator) and ctf2(), and by write(out) adds a
random value to a packet and returns it as `eosin print --json` should give it.
"""
import math
import struct

ORDERS = {"le": "little-endian", "be": "big-endian"}
CHARACTERS = "abcXYZ 09_'\"\\?\t\n\x01\x1b\x7fé€𝄞"
TSDL_SCOPES = {
    "packet-context": "stream.packet.context", "event-record-payload": "event.fields",
    "event-record-common-context": "stream.event.context",
    "event-record-specific-context": "event.context"}


class Packet:
    """Bits on their way into a stream."""

    def __init__(self, random):
        self.random = random
        self.data = bytearray()
        self.position = 0
        self.latest = {}  # the value that each integer last had, for lengths and selectors

    def align(self, bits):
        self.position += -self.position % bits
        # Padding may hold anything.
        self.data += self.random.randbytes(max(0, (self.position + 7) // 8 - len(self.data)))

    def put(self, number, bits, order, mirrored=False):
        """Little-endian fills a byte from its low bit, and big-endian from its high bit."""
        start, self.position = self.position, self.position + bits
        self.align(1)
        for index in range(bits):
            byte, place = divmod(start + index, 8)
            mask = 1 << place if order == "le" else 0x80 >> place
            bit = number >> (index if (order == "le") != mirrored else bits - 1 - index) & 1
            self.data[byte] = self.data[byte] & ~mask | mask * bit

    def put_bytes(self, data):
        self.align(8)
        self.data[self.position // 8:self.position // 8 + len(data)] = data
        self.position += 8 * len(data)


def bounds(bits, signed):
    return (-2**(bits - 1), 2**(bits - 1) - 1) if signed else (0, 2**bits - 1)


def pick_integer(random, low, high):
    near_zero = max(low, min(high, random.randint(-3, 9)))
    return random.choice([low, high, near_zero, random.randint(low, high)])


class Fixed:
    """What has a fixed number of bits. Its order is written out only if it is not the trace's."""
    mirrored = False

    def __init__(self, bits, order, alignment, native):
        self.bits, self.order, self.alignment, self.native = bits, order, alignment, native

    def attributes(self):
        order = "" if self.native else f" byte_order = {self.order};"
        usual = 1 if self.bits % 8 else 8
        return order + ("" if self.alignment == usual else f" align = {self.alignment};")

    def properties(self, kind, **more):
        if self.mirrored:
            more["bit-order"] = "last-to-first" if self.order == "le" else "first-to-last"
        return {"type": f"fixed-length-{kind}", "length": self.bits,
                "byte-order": ORDERS[self.order], "alignment": self.alignment, **more}

    def put(self, out, number):
        out.align(self.alignment)
        out.put(number, self.bits, self.order, self.mirrored)


class Integer(Fixed):
    signed, base, role, clock = False, 10, None, None
    labels = ()  # (name, low, high)
    ranges = ()  # if there are any, its values come from these
    forced = None  # for a header: the value to write next

    def tsdl(self, declarator):
        clock = f" map = clock.{self.clock}.value;" if self.clock else ""
        text = (f"integer {{ size = {self.bits}; signed = {str(self.signed).lower()};"
                f" base = {self.base};{self.attributes()}{clock} }}")
        if self.labels:
            labels = ", ".join(f'"{name}" = {low}' + (f" ... {high}" if high != low else "")
                               for name, low, high in self.labels)
            text = f"enum : {text} {{ {labels} }}"
        return f"{text} {declarator}"

    def meaning(self):
        more = {"preferred-display-base": self.base}
        for name, low, high in self.labels:
            more.setdefault("mappings", {}).setdefault(name, []).append([low, high])
        return {**more, "roles": [self.role]} if self.role else more

    def ctf2(self):
        return self.properties(("" if self.signed else "un") + "signed-integer", **self.meaning())

    def write(self, out):
        number = self.forced
        if number is None:
            number = pick_integer(
                out.random, *out.random.choice(self.ranges or [bounds(self.bits, self.signed)]))
        self.put(out, number)
        out.latest[self] = number
        return number


class VariableInteger(Integer):
    def __init__(self):
        super().__init__(64, None, 8, True)

    def ctf2(self):
        return {"type": f"variable-length-{'' if self.signed else 'un'}signed-integer",
                **self.meaning()}

    def put(self, out, number):
        size = max(1, ((~number if number < 0 else number).bit_length() + self.signed + 6) // 7)
        size = out.random.choice([size, size, min(size + 1, 10)])
        out.put_bytes(bytes(number >> 7 * index & 0x7F | 0x80 * (index < size - 1)
                            for index in range(size)))


class Bits(Fixed):
    flags = None

    def ctf2(self):
        return (self.properties("bit-map", flags=self.flags) if self.flags
                else self.properties("bit-array"))

    def write(self, out):
        number = out.random.getrandbits(self.bits)
        self.put(out, number)
        return number


class Boolean(Fixed):
    def ctf2(self):
        return self.properties("boolean")

    def write(self, out):
        number = out.random.choice([0, 1 << out.random.randrange(self.bits)])
        self.put(out, number)
        out.latest[self] = number != 0
        return number != 0


class Real(Fixed):
    def tsdl(self, declarator):
        exponent = {16: 5, 32: 8, 64: 11}[self.bits]
        return (f"floating_point {{ exp_dig = {exponent}; mant_dig = {self.bits - exponent};"
                f"{self.attributes()} }} {declarator}")

    def ctf2(self):
        return self.properties("floating-point-number")

    def write(self, out):
        code = {16: "<e", 32: "<f", 64: "<d"}[self.bits]
        usual = out.random.choice([0, -0.0, 1, 100.25, math.inf, out.random.uniform(-999, 999)])
        data = out.random.choice([struct.pack(code, usual), out.random.randbytes(self.bits // 8)])
        self.put(out, int.from_bytes(data, "little"))
        real, = struct.unpack(code, data)
        return real if math.isfinite(real) else str(real)


class Location:
    """Where a length or a selector is, as each language puts it."""

    def __init__(self, source, text, json):
        self.source, self.text, self.json = source, text, json


class Counted:
    """Its `length` is a number or a Location."""

    def count(self, out):
        return out.latest[self.length.source] if isinstance(self.length, Location) else self.length

    def subscript(self):
        return f"[{self.length.text if isinstance(self.length, Location) else self.length}]"

    def properties(self, kind, **more):
        if isinstance(self.length, Location):
            return {"type": f"dynamic-length-{kind}", "length-field-location": self.length.json,
                    **more}
        return {"type": f"static-length-{kind}", "length": self.length, **more}


def pick_text(random, least):
    return "".join(random.choices(CHARACTERS, k=random.randint(least, 9)))


class String:
    alignment = 8

    def __init__(self, encoding, least):
        self.encoding, self.least = encoding, least

    def tsdl(self, declarator):
        return f"string {declarator}"

    def ctf2(self):
        return {"type": "null-terminated-string", "encoding": self.encoding}

    def write(self, out):
        text = pick_text(out.random, self.least)
        out.put_bytes((text + "\0").encode(self.encoding))
        return text


class Text(Counted):
    """It ends at its first NUL, or fills its room."""
    alignment = 8

    def __init__(self, length, encoding, least):
        self.length, self.encoding, self.least = length, encoding, least

    def tsdl(self, declarator):
        return f"integer {{ size = 8; encoding = UTF8; }} {declarator}{self.subscript()}"

    def ctf2(self):
        return self.properties("string", encoding=self.encoding)

    def write(self, out):
        size, text = self.count(out), "t" * self.least + pick_text(out.random, 0)
        while len(text.encode(self.encoding)) > size:
            text = text[:-1]
        out.put_bytes(((text + "\0").encode(self.encoding) + out.random.randbytes(size))[:size])
        return text


class Blob(Counted):
    alignment = 8

    def __init__(self, length):
        self.length = length

    def ctf2(self):
        return self.properties("blob")

    def write(self, out):
        data = out.random.randbytes(self.count(out))
        out.put_bytes(data)
        return data.hex()


class Uuid:
    alignment = 8

    def __init__(self, data):
        self.data = data

    def tsdl(self, declarator):
        return f"integer {{ size = 8; }} {declarator}[16]"

    def ctf2(self):
        return {"type": "static-length-blob", "length": 16, "roles": ["metadata-stream-uuid"]}

    def write(self, out):
        out.put_bytes(self.data)


class Array(Counted):
    def __init__(self, length, element, least_alignment):
        self.length, self.element, self.least_alignment = length, element, least_alignment
        self.alignment = max(element.alignment, least_alignment)

    def tsdl(self, declarator):
        return self.element.tsdl(declarator + self.subscript())

    def ctf2(self):
        return self.properties("array", **{"element-field-class": self.element.ctf2(),
                                           "minimum-alignment": self.least_alignment})

    def write(self, out):
        out.align(self.alignment)
        return [self.element.write(out) for _ in range(self.count(out))]


class Structure:
    def __init__(self, members, least_alignment=1):
        self.members, self.least_alignment = members, least_alignment
        self.alignment = max([least_alignment, *(kind.alignment for kind in members.values())])

    def tsdl(self, declarator):
        members = "".join(f"{kind.tsdl(name)};\n" for name, kind in self.members.items())
        return f"struct {{\n{members}}} align({self.least_alignment}) {declarator}"

    def ctf2(self):
        return {"type": "structure", "minimum-alignment": self.least_alignment, "member-classes": [
            {"name": name, "field-class": kind.ctf2()} for name, kind in self.members.items()]}

    def write(self, out):
        out.align(self.alignment)
        return {name: kind.write(out) for name, kind in self.members.items()}


class Variant:
    """It has an option for each of the selector's labels."""
    alignment = 1

    def __init__(self, selector, options):
        self.selector, self.options = selector, options

    def ranges(self, option):
        return [[low, high] for name, low, high in self.selector.source.labels if name == option]

    def tsdl(self, declarator):
        options = "".join(f"{kind.tsdl(name)};\n" for name, kind in self.options.items())
        return f"variant <{self.selector.text}> {{\n{options}}} {declarator}"

    def ctf2(self):
        return {"type": "variant", "selector-field-location": self.selector.json, "options": [
            {"name": name, "selector-field-ranges": self.ranges(name), "field-class": kind.ctf2()}
            for name, kind in self.options.items()]}

    def write(self, out):
        number = out.latest[self.selector.source]
        name, = (name for name, low, high in self.selector.source.labels if low <= number <= high)
        return self.options[name].write(out)


class Optional:
    """`ranges` is None where the selector is a boolean."""
    alignment = 1

    def __init__(self, selector, ranges, content):
        self.selector, self.ranges, self.content = selector, ranges, content

    def ctf2(self):
        ranges = {"selector-field-ranges": self.ranges} if self.ranges else {}
        return {"type": "optional", "selector-field-location": self.selector.json,
                "field-class": self.content.ctf2(), **ranges}

    def write(self, out):
        number = out.latest[self.selector.source]
        present = any(low <= number <= high for low, high in self.ranges) if self.ranges else number
        return self.content.write(out) if present else None


class Alias:
    def __init__(self, name, kind):
        self.name, self.kind, self.alignment, self.write = name, kind, kind.alignment, kind.write

    def tsdl(self, declarator):
        return f"{self.name} {declarator}"

    def ctf2(self):
        return self.name
