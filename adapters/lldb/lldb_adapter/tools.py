"""Finds the LLVM programs. As a script, prints the Debian packages of the missing ones."""

import os
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from .errors import AdapterError


@dataclass(frozen=True)
class Tool:
    """A program, the environment variable that overrides its path, and its Debian package."""

    name: str
    variable: str
    package: str

    def find(self) -> str | None:
        """Returns the override, else NAME on PATH, else the highest NAME-VERSION on PATH."""
        if override := os.environ.get(self.variable):
            if path := shutil.which(override):
                return path
            raise AdapterError(f"{self.variable} is {override!r}, which is not a program")
        versions = {
            int(match[1])
            for directory in os.get_exec_path()
            for file in Path(directory).glob(f"{self.name}-*")
            if (match := re.fullmatch(r"-(\d+)", file.name.removeprefix(self.name)))
        }
        names = [self.name, *(f"{self.name}-{n}" for n in sorted(versions, reverse=True))]
        return next(filter(None, map(shutil.which, names)), None)

    def require(self) -> str:
        """Like `find`, but a missing program is an error."""
        if path := self.find():
            return path
        raise AdapterError(
            f"neither {self.name} nor {self.name}-VERSION is on PATH; "
            f"run adapters/lldb/install, or set {self.variable}"
        )


LLDB = Tool("lldb", "OBJTAG_LLDB", "lldb-19")
CLANG = Tool("clang", "OBJTAG_CLANG", "clang-19")
LINKER = Tool("ld64.lld", "OBJTAG_LD64", "lld-19")

if __name__ == "__main__":
    try:
        print(*(tool.package for tool in (LLDB, CLANG, LINKER) if not tool.find()))
    except AdapterError as error:
        sys.exit(f"install: {error}")
