"""Runs LLDB as a subprocess and sends it commands through a pipe."""

import os
import re
import shlex
import socket
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

from .errors import AdapterError
from .gdb_server import GdbServer
from .machine import Machine

# LLDB echoes what it reads from a pipe, so this line marks the end of a command's output.
# It is longer than any tagged string, so no value can be mistaken for it.
_END_MARKER = b"# end of the command\n"

# Prevents LLDB from creating a temporary directory, which would remain after it is killed.
_ENVIRONMENT = os.environ | {"TMPDIR": os.devnull}


def get_version(lldb: str) -> str:
    """Returns the version number that `lldb --version` prints."""
    result = subprocess.run(
        [lldb, "--version"], env=_ENVIRONMENT, capture_output=True, text=True, check=False
    )
    if match := re.match(r"lldb(?: version |-)(\S+)", result.stdout):
        return match[1]
    raise AdapterError(
        f"{lldb} --version printed no LLDB version: {result.stdout + result.stderr!r}"
    )


class Debugger:
    """An LLDB attached to one machine. LLDB caches the obfuscator, so it cannot be reused."""

    def __init__(self, lldb: str, machine: Machine, runtime: Path, foundation: Path) -> None:
        server_socket, lldb_socket = socket.socketpair()
        setup = [
            # Otherwise `tagged-pointer info` clears the top byte of an arm64 word.
            "settings set target.process.virtual-addressable-bits 64",
            shlex.join(["target", "create", str(runtime)]),
            f"process connect --plugin gdb-remote fd://{lldb_socket.fileno()}",
            # Connecting drops the modules, because there is no dyld to list them.
            shlex.join(["target", "modules", "add", str(runtime), str(foundation)]),
            f"target modules load --file {runtime.name} --slide 0",
        ]
        # LLDB waits for the connection only if the commands are command-line options.
        options = [part for command in setup for part in ("--one-line", command)]
        with lldb_socket:
            self._lldb = subprocess.Popen(
                [lldb, "--no-lldbinit", "--no-use-colors", *options],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=[lldb_socket.fileno()],
                env=_ENVIRONMENT,
            )
        assert self._lldb.stderr
        os.set_blocking(self._lldb.stderr.fileno(), False)
        threading.Thread(target=GdbServer(machine).serve, args=[server_socket], daemon=True).start()
        # LLDB skips the remaining commands after one fails.
        if setup[-1] not in (
            output := self._run_command("process status").decode(errors="replace")
        ):
            self.close()
            raise AdapterError(f"LLDB could not attach:\n{output}")

    def describe_envelope(self, word: int) -> bytes:
        """Returns LLDB's output for the class and payload of `word`."""
        return self._run_command(f"language objc tagged-pointer info {word:#x}")

    def describe_value(self, word: int) -> bytes:
        """Returns LLDB's output for `word` as an object."""
        options = "--dynamic-type no-run-target --ptr-depth 1 --persistent-result off"
        return self._run_command(f"expression {options} -- (id){word:#x}")

    def _run_command(self, command: str) -> bytes:
        assert self._lldb.stdin
        assert self._lldb.stdout
        assert self._lldb.stderr
        with suppress(BrokenPipeError):  # Reported below, with LLDB's output.
            self._lldb.stdin.write(f"{command}\n".encode() + _END_MARKER)
            self._lldb.stdin.flush()
        output = b""
        while (line := self._lldb.stdout.readline()) and not line.endswith(_END_MARKER):
            output += line
        # Append standard error last: its warnings come from another thread and could split a value.
        output += self._lldb.stderr.read() or b""
        if not line:
            status = self._lldb.wait()
            raise AdapterError(
                f"LLDB exited with status {status}:\n{output.decode(errors='replace')}"
            )
        return output

    def close(self) -> None:
        """Terminates LLDB."""
        self._lldb.kill()
        self._lldb.communicate()
