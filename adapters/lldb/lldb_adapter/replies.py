"""Parses LLDB's output into protocol replies. This module never decodes a word itself."""

import re
from collections.abc import Callable, Mapping
from datetime import date

from objtag_adapter import Reply

from .errors import AdapterError

_ENVELOPE = re.compile(
    rb" is tagged\n\tpayload = \w+\n\tvalue = (\w+)\n\tinfo bits = (\w+)\n\tclass = (\w+)\n"
)
_UNTAGGED = b" is not tagged\n"
_NO_CLASS = b"could not get class descriptor"
# `tagged-pointer info` mistakes 0 and 0xffffffffffffffff for errors of its argument parser.
_REJECTED_ARGUMENT = b"could not convert"

# Up to LLDB 22, a value without children ends in " {}". From LLDB 23 it does not.
_VALUE = re.compile(
    rb"^\((?P<class>\w+)(?: \*)?\) 0x\w+"
    rb'(?: (?P<summary>@".*"|[^{\n]+))?'
    rb"(?: \{(?P<children>[^{}]*)\})?$",
    re.MULTILINE | re.DOTALL,
)

_DAYS_IN_400_YEARS = 146_097


def parse_unpack(envelope: bytes, classes: Mapping[int, str]) -> Reply:
    """Returns the reply to `unpack`. LLDB prints a class name, which `classes` maps to a tag."""
    if _UNTAGGED in envelope:
        return ("untagged",)
    if _NO_CLASS in envelope or _REJECTED_ARGUMENT in envelope:
        return ("unsupported",)
    value, info, name = _require_match(_ENVELOPE, envelope).groups()
    tag = next((tag for tag, class_name in classes.items() if class_name.encode() == name), None)
    if tag is None:
        raise AdapterError(f"LLDB named a class that the process lacks: {name.decode()}")
    # Before macOS 10.9, LLDB's `payload` line is the whole word, so combine the other two fields.
    return ("envelope", tag, int(value, 16) << 4 | int(info, 16), None)


def parse_decode(envelope: bytes, value: bytes) -> Reply:
    """Returns the reply to `decode`, from the output of both LLDB commands."""
    if _UNTAGGED in envelope or b"\n(id) nil\n" in value:
        return ("untagged",)
    match = _require_match(_VALUE, value)
    if match["class"] == b"id":
        if _NO_CLASS in envelope:
            return ("opaque",)
        if _REJECTED_ARGUMENT in envelope:
            return ("unsupported",)
        raise AdapterError(f"LLDB found no class for a tagged word: {envelope + value!r}")
    if match["class"] == b"NSIndexPath":
        indexes = re.findall(rb"\[\d+\] = (\d+)", match["children"] or b"")
        return ("index-path", [int(index) for index in indexes])
    if parse_summary := _SUMMARY_PARSERS.get(match["class"]):
        if match["summary"]:
            return parse_summary(match["summary"])
        # LLDB prints no date for NaN or for a year that overflows. That is not a decoding bug.
        return ("unsupported",) if parse_summary is _parse_date else ("invalid",)
    return ("opaque",)


def _parse_number(summary: bytes) -> Reply:
    kind, value = _require_match(
        rb"^\((char|short|int|long|float|double)\)(-?\d+)$", summary
    ).groups()
    return ("number", kind.decode(), int(value))


def _parse_string(summary: bytes) -> Reply:
    # LLDB escapes nothing in a tagged string.
    return ("string", _require_match(rb'(?s)^@"(.*)"$', summary)[1])


def _parse_date(summary: bytes) -> Reply:
    # LLDB prints only `distantPast` in the Julian calendar, as Foundation does.
    if summary == b"0001-01-01 00:00:00 UTC":
        return ("date-seconds", -63_114_076_800)
    fields = _require_match(rb"^(-?\d+)-(\d\d)-(\d\d) (\d\d):(\d\d):(\d\d) (?:GMT|UTC)$", summary)
    year, month, day, hour, minute, second = map(int, fields.groups())
    # Python's years end at 9999 and LLDB's do not, but the calendar repeats.
    cycles, year = divmod(year - 2001, 400)
    days = (date(2001 + year, month, day) - date(2001, 1, 1)).days + cycles * _DAYS_IN_400_YEARS
    return ("date-seconds", ((days * 24 + hour) * 60 + minute) * 60 + second)


def _parse_index_set(summary: bytes) -> Reply:
    return ("index-set-size", int(_require_match(rb"^(\d+) index(?:es)?$", summary)[1]))


_SUMMARY_PARSERS: dict[bytes, Callable[[bytes], Reply]] = {
    b"NSNumber": _parse_number,
    b"__NSCFNumber": _parse_number,
    b"NSTaggedPointerString": _parse_string,
    b"NSDate": _parse_date,
    b"__NSTaggedDate": _parse_date,
    b"NSIndexSet": _parse_index_set,
}


def _require_match(pattern: bytes | re.Pattern[bytes], output: bytes) -> re.Match[bytes]:
    if match := re.search(pattern, output):
        return match
    raise AdapterError(f"cannot parse the output of LLDB: {output!r}")
