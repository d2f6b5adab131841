"""An encoder and decoder of Apple's tagged pointers, for every target and kind.

>>> from objtag_adapter import Process, Target
>>> codec = Codec(Process(Target.parse("x86_64-apple-macos10.12")))
>>> codec.decode(0x327)
('number', 'int', 3)
>>> hex(codec.encode("string", "a"))
'0x6115'
"""

from __future__ import annotations

import math
import struct
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from objtag_adapter import Process, Reply, Target

STRING_TABLE = "eilotrm.apdnsIc ufkMShjTRxgC4013bDNvwyUL2O856P-B79AFKEWV_zGJ/HYX"
NUMBER_TYPES = ("char", "short", "int", "long", "float", "double")
WIDENED_TYPES = {"uchar": "short", "ushort": "int", "uint": "long", "ulong": "long"}
DATE_BIAS = 0x3EF
HEAP_DATES = (2.0**-16, 63113904000.0, -63114076800.0)
INVALID = ("invalid",)


class Layout(NamedTuple):
    """The low bit of each field of the envelope, and the width of a basic slot."""

    tag_bit: int
    tag: int
    payload: int
    extended_tag: int
    extended_payload: int
    slot: int
    slot_width: int


LSB = Layout(0, 1, 4, 4, 12, 0, 4)
MSB = Layout(63, 60, 0, 52, 0, 60, 4)
SPLIT = Layout(63, 0, 3, 55, 3, 0, 3)


def extract_bits(word: int, low: int, width: int) -> int:
    return word >> low & (1 << width) - 1


def extract_signed_bits(word: int, low: int, width: int) -> int:
    field = extract_bits(word, low, width)
    return field - (field >> width - 1 << width)


def get_payload_width(tag: int) -> int:
    return 60 if tag < 8 else 52


def is_at_least(target: Target, macos: tuple[int, int], ios: int) -> bool:
    """Whether `target` is at least version `macos` of macOS, or as recent as iOS `ios`."""
    if target.os == "macos":
        return target.version >= macos
    release = target.version[0]
    if release < 26:
        release += {"watchos": 7, "xros": 16}.get(target.os, 0)
    return release >= ios


def get_layout(target: Target) -> Layout | None:
    if not is_at_least(target, (10, 7), 7):
        return None
    if target.arch == "x86_64":
        return MSB if target.environment == "simulator" else LSB
    if target.arch in ("arm64", "arm64e"):
        return SPLIT if is_at_least(target, (11, 0), 14) else MSB
    return None


class Codec:
    """The format of one process. Build it once, and use it for all of its words."""

    def __init__(self, process: Process) -> None:
        target, self.obfuscator, self.permutation = process
        self.layout = get_layout(target)
        self.number_tag = 3 if is_at_least(target, (10, 8), 7) else 1
        self.has_float_types = is_at_least(target, (10, 9), 7)
        self.has_extended_tags = is_at_least(target, (10, 12), 10)
        self.has_preserved_bit = is_at_least(target, (10, 13), 11)
        self.has_new_dates = is_at_least(target, (10, 15), 13)
        # The maximum index count, the low bit of the first index, and the width of an index.
        self.index_path_format = (4, 8, 13) if is_at_least(target, (10, 11), 9) else (6, 6, 9)
        readers: list[tuple[int, Callable[[int], Reply], bool]] = [
            (0, read_indirect_string, is_at_least(target, (26, 0), 26)),
            (2, read_string, is_at_least(target, (10, 10), 9)),
            (self.number_tag, self.read_number, True),
            (4, self.read_index_path, is_at_least(target, (10, 9), 7)),
            (5, read_object_id, is_at_least(target, (10, 9), 7)),
            (6, self.read_date, True),
            (12, read_xpc_uint64, is_at_least(target, (10, 14), 12)),
            (13, read_xpc_int64, is_at_least(target, (10, 15), 13)),
            (19, read_index_set, is_at_least(target, (14, 0), 17)),
            (20, read_method_signature, True),
            (21, read_ut_type, True),
            (22, read_mapped_string, True),
            (136, read_constant_string, self.layout is SPLIT),
        ]
        self.readers = {tag: reader for tag, reader, is_available in readers if is_available}

    def unpack(self, word: int) -> tuple[int, int] | None:
        """Returns the tag and the payload, or None for an untagged word."""
        layout = self.layout
        if layout is None or not word >> layout.tag_bit & 1:
            return None
        deobfuscated = word ^ self.obfuscator
        tag = self.permutation.index(deobfuscated >> layout.tag & 7)
        if tag < 7 or not self.has_extended_tags:
            return tag, extract_bits(deobfuscated, layout.payload, 60)
        if layout is SPLIT and word >> 62 & 1:
            deobfuscated = word  # tags from 136 are never obfuscated
        tag = 8 + extract_bits(deobfuscated, layout.extended_tag, 8)
        return tag, extract_bits(deobfuscated, layout.extended_payload, 52)

    def pack(self, tag: int, payload: int) -> int | None:
        """Returns the word, or None on a target without tagged pointers."""
        layout = self.layout
        if layout is None:
            return None
        word = 1 << layout.tag_bit
        if tag < 8:
            word |= self.permutation[tag] << layout.tag | payload << layout.payload
        else:
            word |= 7 << layout.tag | tag - 8 << layout.extended_tag
            word |= payload << layout.extended_payload
        return word if layout is SPLIT and tag >= 136 else word ^ self.obfuscator

    def get_slot(self, word: int) -> tuple[int, int | None] | None:
        """Returns the indexes into the class tables, which come from the obfuscated word."""
        layout, envelope = self.layout, self.unpack(word)
        if layout is None or envelope is None:
            return None
        extended = extract_bits(word, layout.extended_tag, 8) if envelope[0] >= 8 else None
        return extract_bits(word, layout.slot, layout.slot_width), extended

    def decode(self, word: int) -> Reply:
        """Returns the word's kind, followed by its fields."""
        envelope = self.unpack(word)
        if envelope is None:
            return ("untagged",)
        tag, payload = envelope
        reader = self.readers.get(tag)
        return reader(payload) if reader else ("opaque",)

    def encode(self, type_name: str, value: Any) -> int | None:
        """Returns the word, or None for a value that goes to the heap."""
        if type_name == "raw":
            return self.pack(*value)
        if type_name == "string":
            tag, payload = 2, write_string(value)
        elif type_name == "index-path":
            tag, payload = 4, self.write_index_path(value)
        elif type_name == "object-id":
            tag, payload = 5, write_object_id(*value)
        elif type_name == "date":
            tag, payload = 6, self.write_date(value)
        elif type_name == "xpc-uint64":
            tag, payload = 12, value if value < 2**52 else None
        elif type_name == "xpc-int64":
            tag, payload = 13, extract_bits(value, 0, 52) if abs(value) < 2**51 else None
        elif type_name == "index-set":
            tag, payload = 19, write_index_set(value)
        else:
            tag, payload = self.number_tag, self.write_number(type_name, value)
        if payload is None or tag not in self.readers:
            return None
        return self.pack(tag, payload)

    def read_number(self, payload: int) -> Reply:
        code, low = payload & 7, 4
        if not self.has_float_types:
            if payload & 3:
                return INVALID
            code = extract_bits(payload, 2, 2)
        elif payload & 8:
            if not self.has_preserved_bit:
                return INVALID
            low = 6
        if code >= len(NUMBER_TYPES):
            return INVALID
        return "number", NUMBER_TYPES[code], extract_signed_bits(payload, low, 60 - low)

    def write_number(self, type_name: str, value: float) -> int | None:
        if type_name == "bool":
            return None
        code = NUMBER_TYPES.index(WIDENED_TYPES.get(type_name, type_name))
        if not -(2**55) < value < 2**55:
            return None
        if type_name in ("float", "double"):
            is_negative_zero = value == 0 and math.copysign(1, value) < 0
            if not self.has_float_types or value != int(value) or is_negative_zero:
                return None
        low_nibble = code if self.has_float_types else code << 2
        return extract_bits(int(value), 0, 56) << 4 | low_nibble

    def read_date(self, payload: int) -> Reply:
        ieee = payload << 4
        if self.has_new_dates and payload:
            exponent = extract_signed_bits(payload, 52, 7) + DATE_BIAS
            ieee = payload >> 59 << 63 | exponent << 52 | extract_bits(payload, 0, 52)
        return "date", struct.unpack(">d", ieee.to_bytes(8, "big"))[0]

    def write_date(self, seconds: float) -> int | None:
        ieee = int.from_bytes(struct.pack(">d", seconds), "big")
        if not self.has_new_dates:
            return None if ieee & 15 else ieee >> 4
        if seconds == 0:
            return 2**60 - 1 if ieee else 0  # -0.0 does not survive a round trip
        if not 2.0**-80 <= abs(seconds) < 2.0**48 or seconds in HEAP_DATES:
            return None
        exponent = extract_bits(ieee, 52, 11) - DATE_BIAS
        return ieee >> 63 << 59 | extract_bits(exponent, 0, 7) << 52 | extract_bits(ieee, 0, 52)

    def read_index_path(self, payload: int) -> Reply:
        max_count, low, width = self.index_path_format
        count = extract_bits(payload, 3, 3)
        if payload & 7 != 6 or count > max_count:
            return INVALID
        indexes = [extract_bits(payload, low + n * width, width) for n in range(count)]
        return "index-path", indexes

    def write_index_path(self, indexes: Sequence[int]) -> int | None:
        max_count, low, width = self.index_path_format
        if len(indexes) > max_count or any(index >> width for index in indexes):
            return None
        fields = sum(index << low + n * width for n, index in enumerate(indexes))
        return fields | len(indexes) << 3 | 6


def read_string(payload: int) -> Reply:
    length, characters = payload & 15, payload >> 4
    if length > 11:
        return INVALID
    if length <= 7:
        text = characters.to_bytes(7, "little")[:length]
        return ("string", text.decode()) if text.isascii() else INVALID
    width = 6 if length <= 9 else 5
    codes = [extract_bits(characters, n * width, width) for n in reversed(range(length))]
    return "string", "".join([STRING_TABLE[code] for code in codes])


def write_string(text: str) -> int | None:
    if not 0 < len(text) <= 11 or not text.isascii():
        return None
    if len(text) <= 7:
        return int.from_bytes(text.encode(), "little") << 4 | len(text)
    width = 6 if len(text) <= 9 else 5
    characters = 0
    for character in text:
        code = STRING_TABLE.find(character, 0, 1 << width)
        if code < 0:
            return None
        characters = characters << width | code
    return characters << 4 | len(text)


def read_xpc_uint64(payload: int) -> Reply:
    return "xpc-uint64", payload


def read_xpc_int64(payload: int) -> Reply:
    return "xpc-int64", extract_signed_bits(payload, 0, 52)


def read_index_set(payload: int) -> Reply:
    return "index-set", [index for index in range(52) if payload >> index & 1]


def write_index_set(members: Sequence[int]) -> int | None:
    if any(member >= 52 for member in members):
        return None
    return sum(1 << member for member in set(members))


def read_object_id(payload: int) -> Reply:
    return "object-id", payload >> 18, extract_bits(payload, 1, 17), payload & 1


def write_object_id(key: int, index: int, temporary: int) -> int | None:
    if extract_signed_bits(key, 0, 64) >= 2**42 or index >> 17:
        return None
    return extract_bits(key, 0, 42) << 18 | index << 1 | temporary


def read_method_signature(payload: int) -> Reply:
    return "method-signature", payload


def read_ut_type(payload: int) -> Reply:
    extension = extract_bits(payload, 0, 48).to_bytes(6, "little").partition(b"\0")[0]
    try:
        return "ut-type", extract_bits(payload, 48, 1), extension.decode()
    except UnicodeDecodeError:
        return INVALID


def read_indirect_string(payload: int) -> Reply:
    return "indirect-string", extract_bits(payload, 0, 47), payload >> 47


def read_mapped_string(payload: int) -> Reply:
    mapping, length = extract_bits(payload, 14, 10), extract_bits(payload, 1, 13)
    return "mapped-string", payload >> 24, mapping, length, payload & 1


def read_constant_string(payload: int) -> Reply:
    return "constant-string", payload << 3
