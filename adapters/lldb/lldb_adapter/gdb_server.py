"""The server side of the gdb-remote protocol: presents a `Machine` as a stopped macOS process."""

import re
import socket
from contextlib import suppress

from unicorn import UcError

from .machine import Machine

_PACKET = re.compile(rb"\$([^#]*)#..")
_ERROR = "E01"
_NOT_IMPLEMENTED = ""


class GdbServer:
    """Handles the packets that LLDB needs to attach, read memory and call a function."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._registers = machine.cpu.registers
        cpu_type, subtype = machine.cpu.mach_type, machine.cpu.mach_subtype
        system = "ostype:macosx;vendor:apple;endian:little;ptrsize:8;"
        self._fixed_replies = {
            "QStartNoAckMode": "OK",
            "?": "T11thread:1;",
            "qC": "QC1",
            "qfThreadInfo": "m1",
            "qsThreadInfo": "l",
            "qProcessInfo": f"pid:1;cputype:{cpu_type:x};cpusubtype:{subtype:x};{system}",
            # Without a version, LLDB waits for dyld before it will run any code.
            "qHostInfo": f"os_version:13.0.0;cputype:{cpu_type};cpusubtype:{subtype};{system}",
        }

    def serve(self, connection: socket.socket) -> None:
        """Replies to packets until LLDB closes the connection."""
        pending, acknowledgement = b"", b"+"
        with connection, suppress(ConnectionError):
            while received := connection.recv(1 << 16):
                pending += received
                while match := _PACKET.search(pending):
                    packet, pending = match[1].decode("latin-1"), pending[match.end() :]
                    try:
                        reply = self._handle_packet(packet).encode()
                    except UcError:
                        reply = _ERROR.encode()
                    connection.sendall(b"%s$%s#%02x" % (acknowledgement, reply, sum(reply) % 256))
                    if packet == "QStartNoAckMode":
                        acknowledgement = b""

    def _handle_packet(self, packet: str) -> str:
        if packet in self._fixed_replies:
            return self._fixed_replies[packet]
        machine = self._machine
        name = re.match(r"qSupported|qRegisterInfo|_?.?", packet)
        assert name
        match name[0], re.split("[,:=]", packet[name.end() :]):
            case "qSupported", _:
                return "PacketSize=20000"
            case "qRegisterInfo", [index]:
                return self._describe_register(int(index, 16))
            case "p", [index]:
                return (
                    machine.read_register(self._registers[int(index, 16)])
                    .to_bytes(8, "little")
                    .hex()
                )
            case "P", [index, value]:
                number = int.from_bytes(bytes.fromhex(value), "little")
                machine.write_register(self._registers[int(index, 16)], number)
            case "m", [address, size]:
                return machine.read(int(address, 16), int(size, 16)).hex()
            case "M", [address, _, contents]:
                machine.write(int(address, 16), bytes.fromhex(contents))
            case "_M", [size, _]:
                return f"{machine.allocate(int(size, 16)):x}"
            case "Z", ["0", address, _]:
                machine.breakpoints.add(int(address, 16))
            case "z", ["0", address, _]:
                machine.breakpoints.discard(int(address, 16))
            case "c", [""]:
                machine.resume()
                return "T05thread:1;reason:breakpoint;"
            case "H" | "_m", _:
                pass  # There is only one thread, and memory is never freed.
            case _:
                return _NOT_IMPLEMENTED
        return "OK"

    def _describe_register(self, index: int) -> str:
        if index >= len(self._registers):
            return _ERROR
        register = self._registers[index]
        role = f"generic:{register.role};" if register.role else ""
        return (
            f"name:{register.name};bitsize:64;offset:{index * 8};encoding:uint;set:General;{role}"
        )
