"""Starts the emulated process."""

import struct
from pathlib import Path

from objtag_adapter import Process

from .cpus import CPUS
from .errors import AdapterError
from .machine import Machine
from .system import TAG_COUNT, System

# The layout of `struct launch` in runtime.c.
_LAUNCH = struct.Struct("<Q8B" + "32s" * TAG_COUNT)


def launch_process(runtime: Path, system: System, process: Process) -> Machine:
    """Runs the executable until it has set its obfuscator and registered its classes."""
    if sorted(process.permutation) != list(range(8)):
        raise AdapterError(f"{process.permutation} is not a permutation of 0 to 7")
    classes = system.classes
    names = (classes.get(tag, "").encode() for tag in range(TAG_COUNT))
    machine = Machine(CPUS[system.arch], runtime)
    machine.call_entry(_LAUNCH.pack(process.obfuscator, *process.permutation, *names))
    return machine
