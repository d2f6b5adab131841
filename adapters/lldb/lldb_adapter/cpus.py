"""The Unicorn and LLDB identifiers of the x86_64 and arm64 CPUs and their registers."""

from dataclasses import dataclass

import unicorn
from unicorn import arm64_const, x86_const

from .system import Arch


@dataclass(frozen=True)
class Register:
    """A register. `role` is its generic name in LLDB, such as `pc` or `arg1`."""

    name: str
    unicorn_id: int
    role: str | None


@dataclass(frozen=True)
class Cpu:
    """A CPU. Every register is reported to LLDB as 64 bits wide."""

    unicorn_arch: int
    unicorn_mode: int
    mach_type: int
    mach_subtype: int
    registers: tuple[Register, ...]

    def find_register(self, role: str) -> Register:
        """Returns the register whose generic name is `role`."""
        return next(register for register in self.registers if register.role == role)


def _assign_argument_roles(names: list[str]) -> dict[str, str]:
    return {name: f"arg{n}" for n, name in enumerate(names, start=1)}


def _create_x86_64() -> Cpu:
    roles = _assign_argument_roles(["rdi", "rsi", "rdx", "rcx", "r8", "r9"])
    roles |= {"rbp": "fp", "rsp": "sp", "rip": "pc", "rflags": "flags"}
    names = ["rax", "rbx", *(f"r{n}" for n in range(10, 16)), *roles]
    registers = tuple(
        Register(name, getattr(x86_const, f"UC_X86_REG_{name.upper()}"), roles.get(name))
        for name in names
    )
    return Cpu(unicorn.UC_ARCH_X86, unicorn.UC_MODE_64, 0x0100_0007, 3, registers)


def _create_arm64() -> Cpu:
    roles = _assign_argument_roles([f"x{n}" for n in range(8)])
    roles |= {"fp": "fp", "lr": "ra", "sp": "sp", "pc": "pc"}
    names = [*(f"x{n}" for n in range(8, 29)), *roles]
    registers = tuple(
        Register(name, getattr(arm64_const, f"UC_ARM64_REG_{name.upper()}"), roles.get(name))
        for name in names
    )
    return Cpu(unicorn.UC_ARCH_ARM64, unicorn.UC_MODE_ARM, 0x0100_000C, 0, registers)


CPUS: dict[Arch, Cpu] = {"x86_64": _create_x86_64(), "arm64": _create_arm64()}
