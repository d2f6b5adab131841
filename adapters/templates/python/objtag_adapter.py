"""The adapter's side of the objtag protocol, version 1, for Python 3.9 and later.

Write one function from a `Request` to a `Reply`, and pass it to `serve`.

SPDX-License-Identifier: MIT OR Apache-2.0
"""

from __future__ import annotations

import contextlib
import re
import struct
import sys
from collections.abc import Callable, Iterable
from time import monotonic
from typing import Any, NamedTuple, TextIO

Reply = tuple[Any, ...]
"""A reply's name, then its fields in the protocol's order, as Python values.

Such as `("untagged",)`, `("number", "int", 42)`, `("string", "abc")`, `("date", 0.5)`,
`("index-path", [0, 142])` or `("word", 0x127)`. `None` stands for `?` and for `-`.
"""


class Target(NamedTuple):
    """x86_64-apple-ios13.4-simulator is ("x86_64", "ios", (13, 4), "simulator")."""

    arch: str
    os: str
    version: tuple[int, int]
    environment: str = ""

    @classmethod
    def parse(cls, text: str) -> Target:
        """Parses the TARGET field of a `process` request."""
        parts = re.fullmatch(r"(\w+)-apple-([a-z]+)(\d+)\.(\d+)(?:-(\w+))?", text)
        if not parts:
            raise ValueError(f"{text!r} is not a target such as arm64-apple-ios17.0")
        arch, os, major, minor, environment = parts.groups("")
        return cls(arch, os, (int(major), int(minor)), environment)


class Process(NamedTuple):
    """The process that created the words. Hashable. A tag field holds `permutation[tag]`."""

    target: Target
    obfuscator: int = 0
    permutation: tuple[int, ...] = tuple(range(8))


class Runtime:
    """The state of the Objective-C runtime in a process. Empty unless `serve` gets `runtime=True`.

    `variables` maps the symbol of each debug variable to its value. `classes` and `ext_classes`
    map table indexes to class names. The methods read the same data from a memory image.
    """

    _BASE_ADDRESS = 0x1_0000_0000
    _PREFIX = "objc_debug_taggedpointer_"

    def __init__(self) -> None:
        self.variables: dict[str, Any] = {}
        self.classes: dict[int, str] = {}
        self.ext_classes: dict[int, str] = {}
        self._memory = bytearray()
        self._symbols: dict[str, int] = {}

    def address_of(self, symbol: str) -> int | None:
        """The address of a variable or a class table, or `None` if the release lacks it."""
        self._build_image()
        return self._symbols.get(symbol)

    def read(self, address: int, size: int) -> bytes:
        """The bytes at an address. Raises `LookupError` if any of them is not mapped."""
        self._build_image()
        offset = address - self._BASE_ADDRESS
        if not 0 <= offset <= offset + size <= len(self._memory):
            raise LookupError(f"cannot read {size} bytes at {address:#x}")
        return bytes(self._memory[offset : offset + size])

    def read_integer(self, address: int, size: int = 8) -> int:
        """The unsigned integer or the pointer at an address."""
        return int.from_bytes(self.read(address, size), "little")

    def read_string(self, address: int) -> str:
        """The C string at an address."""
        text = b""
        while (byte := self.read(address + len(text), 1)) != b"\0":
            text += byte
        return text.decode()

    def _apply_request(self, operation: str, fields: str) -> None:
        if operation == "variable":
            symbol, value = fields.split()
            self.variables[symbol] = _parse_list(value) if "," in value else int(value, 16)
        else:
            table, index, name = fields.split()
            (self.classes if table == "basic" else self.ext_classes)[int(index)] = name

    def _allocate(self, data: bytes) -> int:
        address = self._BASE_ADDRESS + len(self._memory)
        self._memory += data + bytes(-len(data) % 8)
        return address

    def _allocate_words(self, *words: int) -> int:
        return self._allocate(struct.pack(f"<{len(words)}Q", *words))

    def _allocate_class(self, name: str) -> int:
        """Allocates a root class and its metaclass, with the objc4 fields that lead to the name."""
        ro_meta, ro_root, rw_realized, fast_is_rw_pointer = 1, 2, 1 << 31, 1 << 63
        name_address, isa = self._allocate(name.encode() + b"\0"), 0
        for flags in (ro_root | ro_meta, ro_root):
            read_only = self._allocate_words(flags, 0, 0, name_address, 0, 0, 0, 0, 0)
            data = self._allocate_words(rw_realized, read_only, 0, 0) | fast_is_rw_pointer
            # The metaclass is allocated first, and its isa points to itself.
            isa = self._allocate_words(isa or self._BASE_ADDRESS + len(self._memory), 0, 0, 0, data)
        return isa

    def _build_image(self) -> None:
        if self._memory:
            return
        tables = [("", self.classes, 16), ("ext_", self.ext_classes, 256)]
        if "objc_debug_tag60_permutations" in self.variables:
            tables.reverse()  # objc4's order, which some debuggers rely on
        names = dict.fromkeys([*self.classes.values(), *self.ext_classes.values()])
        classes = {name: self._allocate_class(name) for name in names}
        for infix, table, size in tables:
            if f"{self._PREFIX}{infix}mask" in self.variables:
                entries = (classes[table[slot]] if slot in table else 0 for slot in range(size))
                self._symbols[f"{self._PREFIX}{infix}classes"] = self._allocate_words(*entries)
        for symbol, value in self.variables.items():
            data = bytes(value) if isinstance(value, tuple) else value.to_bytes(8, "little")
            self._symbols[symbol] = self._allocate(data)


class Request(NamedTuple):
    """A request: "decode", "unpack", "slot" or "class" of `word`, or "encode" of `value`.

    Depending on `type`, `value` is an int, a float (dates too), a str, or a tuple of ints:
    the indexes, or the fields of "object-id" and "raw".
    """

    process: Process
    operation: str
    word: int = 0
    type: str = ""
    value: Any = None
    runtime: Runtime = Runtime()


def _parse_list(field: str) -> tuple[int, ...]:
    return () if field == "-" else tuple(map(int, field.split(",")))


def _parse_value(type_name: str, field: str) -> object:
    if type_name in ("object-id", "raw"):
        return tuple(int(part, 0) for part in field.split(" "))
    if type_name == "string":
        return bytes.fromhex(field.removeprefix("x")).decode()
    if type_name in ("index-path", "index-set"):
        return _parse_list(field)
    if type_name == "float":
        return struct.unpack(">f", int(field, 16).to_bytes(4, "big"))[0]
    if type_name in ("double", "date"):
        return struct.unpack(">d", int(field, 16).to_bytes(8, "big"))[0]
    return int(field)


def _parse_process(text: str) -> Process:
    target, obfuscator, permutation = text.split(" ")
    return Process(Target.parse(target), int(obfuscator, 16), _parse_list(permutation))


def _format_optional(number: int | None, placeholder: str = "?") -> str:
    return placeholder if number is None else f"{number:d}"


def _normalize_number(number: float) -> float:
    """Converts an integral value to int, so that it prints without a point or an exponent."""
    return int(number) if -(2**63) <= number < 2**64 and number % 1 == 0 else float(number)


def _format_text(text: str | bytes) -> str:
    return "x" + (text.encode() if isinstance(text, str) else text).hex()


def _format_list(items: Iterable[int]) -> str:
    return ",".join([f"{item:d}" for item in items]) or "-"


# Maps the name of each reply to a function that formats its fields.
_FIELD_FORMATTERS: dict[str, Callable[..., str]] = {
    "unsupported": lambda: "",
    "untagged": lambda: "",
    "opaque": lambda: "",
    "invalid": lambda: "",
    "number": lambda type, value: f" {type or '?'} {_normalize_number(value)}",
    "string": lambda text: f" {_format_text(text)}",
    "date": lambda seconds: f" 0x{struct.pack('>d', seconds).hex()}",
    "date-seconds": lambda seconds: f" {seconds:d}",
    "index-path": lambda indexes: f" {_format_list(indexes)}",
    "index-set": lambda members: f" {_format_list(members)}",
    "index-set-size": lambda size: f" {size:d}",
    "object-id": lambda key, index, temporary: (
        f" {key:d} {_format_optional(index)} {_format_optional(temporary)}"
    ),
    "xpc-uint64": lambda value: f" {value:d}",
    "xpc-int64": lambda value: f" {value:d}",
    "method-signature": lambda index: f" {index:d}",
    "ut-type": lambda parent, extension: f" {parent:d} {_format_text(extension)}",
    "indirect-string": lambda address, length: f" {hex(address)} {length:d}",
    "mapped-string": lambda offset, mapping, length, utf16: (
        f" {offset:d} {mapping:d} {length:d} {utf16:d}"
    ),
    "constant-string": lambda address: f" {hex(address)}",
    "word": lambda word: " ?" if word is None else f" {hex(word)}",
    "heap": lambda: "",
    "envelope": lambda tag, payload, signed: f" {tag:d} {hex(payload)} {_format_optional(signed)}",
    "slot": lambda basic, extended: f" {basic:d} {_format_optional(extended, '-')}",
    "class": lambda name: f" {name.decode() if isinstance(name, bytes) else name or '-'}",
}


def _run_request_loop(answer: Callable[[Request], Reply], output: TextIO) -> None:
    """Replies to each request. This is the hot loop of `objtag fuzz`, so it avoids calls."""
    process, runtime, next_flush_time = None, Runtime(), 0.0
    for line in sys.stdin:
        if line.rstrip() == "flush":
            output.flush()
            continue
        try:
            serial, operation, rest = line.split(" ", 2)
            if operation == "process":
                process, runtime = _parse_process(rest.rstrip()), Runtime()
                output.write(f"{serial} ok\n")
                continue
            if process is None:
                raise ValueError("no `process` request came before it")
            if operation in ("decode", "unpack", "slot", "class"):
                fields: tuple[Any, ...] = process, operation, int(rest, 16), "", None, runtime
            elif operation == "encode":
                type_name, value = rest.rstrip().split(" ", 1)
                fields = process, operation, 0, type_name, _parse_value(type_name, value), runtime
            elif operation in ("variable", "register"):
                runtime._apply_request(operation, rest)
                output.write(f"{serial} ok\n")
                continue
            else:
                output.write(f"{serial} unsupported\n")
                continue
        except (OverflowError, ValueError) as error:
            sys.exit(f"objtag adapter: invalid request {line!r}: {error}")

        reply = answer(tuple.__new__(Request, fields))  # twice as fast as Request(*fields)
        try:
            text = f"{serial} {reply[0]}{_FIELD_FORMATTERS[reply[0]](*reply[1:])}\n"
        except (AttributeError, LookupError, TypeError, ValueError, struct.error) as error:
            raise ValueError(f"invalid reply {reply!r}: {error}") from None
        output.write(text)
        if monotonic() > next_flush_time:  # so that a batch of slow cases does not time out
            output.flush()
            next_flush_time = monotonic() + 0.1


def serve(
    answer: Callable[[Request], Reply],
    *,
    name: str,
    operations: str,
    kinds: str | None = None,
    targets: str | None = None,
    tagged_only: str | None = None,
    obfuscation: bool = True,
    runtime: bool = False,
    max_processes: int | None = None,
) -> None:
    """Calls `answer` for each request until the input ends. The keywords form the declaration.

    `print` is redirected to standard error, because replies use standard output.
    An exception from `answer` terminates the adapter, which objtag reports as a crash.
    """
    if sys.stdin.readline().rstrip() != "objtag 1":
        sys.exit("objtag adapter: run this under `objtag check --`; expected 'objtag 1'")
    declaration = {
        "protocol": 1,
        "name": name,
        "operations": operations,
        "kinds": kinds,
        "targets": targets,
        "tagged-only": tagged_only,
        "obfuscation": None if obfuscation else "no",
        "runtime": "yes" if runtime else None,
        "max-processes": max_processes,
    }
    for key, value in declaration.items():
        if value is not None:
            print(key, value)
    print("ready", flush=True)
    # Reopen standard output with a buffer: PYTHONUNBUFFERED would cost a system call per reply.
    stdout = sys.stdout.fileno()
    with open(stdout, "w", closefd=False) as output, contextlib.redirect_stdout(sys.stderr):
        _run_request_loop(answer, output)
