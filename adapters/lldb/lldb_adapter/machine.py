"""An emulated process with one thread. LLDB injects and runs code in it to list classes."""

from pathlib import Path

from macholib import mach_o
from macholib.MachO import MachO
from unicorn import Uc

from .cpus import Cpu, Register

_PAGE_SIZE = 0x4000
_HEAP_ADDRESS = 0x2_0000_0000
_STACK_SIZE = 0x10_0000
_TIMEOUT_MICROSECONDS = 10_000_000


class Machine:
    """A Mach-O executable, loaded at its preferred address and stopped at its entry point."""

    def __init__(self, cpu: Cpu, executable: Path) -> None:
        self.cpu = cpu
        self.breakpoints: set[int] = set()
        self._emulator = Uc(cpu.unicorn_arch, cpu.unicorn_mode)
        self._emulator.ctl_exits_enabled(True)
        self._next_block = _HEAP_ADDRESS
        self._entry = self._load(executable)
        self._stack = self.allocate(_STACK_SIZE) + _STACK_SIZE // 2
        self._reset_registers()

    def _load(self, executable: Path) -> int:
        contents = executable.read_bytes()
        text = entry = 0
        for header, command, _ in MachO(str(executable)).headers[0].commands:
            if header.cmd == mach_o.LC_MAIN:
                entry = command.entryoff
            elif header.cmd == mach_o.LC_SEGMENT_64 and command.initprot:
                text = text or command.vmaddr
                self._emulator.mem_map(command.vmaddr, command.vmsize + -command.vmsize % 0x1000)
                self.write(command.vmaddr, contents[command.fileoff :][: command.filesize])
        return text + entry

    def _reset_registers(self) -> None:
        self.write_register(self.cpu.find_register("pc"), self._entry)
        self.write_register(self.cpu.find_register("sp"), self._stack)

    def call_entry(self, argument: bytes) -> None:
        """Calls the entry point with a pointer to `argument`, then resets the pc and sp."""
        address = self.allocate(len(argument))
        self.write(address, argument)
        self.write_register(self.cpu.find_register("arg1"), address)
        # The return address is still zero, whether it is in a register or on the stack.
        self._run_until({0})
        self._reset_registers()

    def resume(self) -> None:
        """Runs to the next breakpoint."""
        self._run_until(self.breakpoints)

    def _run_until(self, addresses: set[int]) -> None:
        self._emulator.ctl_set_exits(list(addresses))
        # Discard translated code: it predates the new exits and the debugger's memory writes.
        self._emulator.ctl_flush_tb()
        self._emulator.emu_start(
            self.read_register(self.cpu.find_register("pc")), 0, _TIMEOUT_MICROSECONDS
        )

    def allocate(self, size: int) -> int:
        """Maps `size` bytes of zeroed memory, and returns their address."""
        address = self._next_block
        self._next_block += size + -size % _PAGE_SIZE
        self._emulator.mem_map(address, self._next_block - address)
        return address

    def read(self, address: int, size: int) -> bytes:
        """Raises `UcError` if the memory is not mapped."""
        return bytes(self._emulator.mem_read(address, size))

    def write(self, address: int, contents: bytes) -> None:
        """Raises `UcError` if the memory is not mapped."""
        self._emulator.mem_write(address, contents)

    def read_register(self, register: Register) -> int:
        """Returns the value of `register`."""
        return int(self._emulator.reg_read(register.unicorn_id))

    def write_register(self, register: Register, value: int) -> None:
        """Sets `register` to `value`."""
        self._emulator.reg_write(register.unicorn_id, value)
