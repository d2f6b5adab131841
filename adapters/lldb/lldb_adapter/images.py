"""Builds the two Mach-O files of the emulated process, and caches them on disk."""

import hashlib
import os
import subprocess
import tempfile
from pathlib import Path

from . import tools
from .errors import AdapterError
from .system import System

_ROOT = Path(__file__).resolve().parent.parent
_CACHE = _ROOT / ".build"
_FLAGS = ["-std=gnu2x", "-O1", "-Wall", "-Wextra", "-Werror", "-ffreestanding", "-nostdlib"]


class ImageBuilder:
    """Builds Mach-O files with clang and ld64.lld."""

    def __init__(self) -> None:
        self._clang = [tools.CLANG.require(), "-fuse-ld=lld", f"--ld-path={tools.LINKER.require()}"]

    def build_runtime(self, system: System) -> Path:
        """Builds the executable. It is named libobjc, because LLDB finds the runtime by name."""
        macros = [f"-D{name}={value:#x}" for name, value in system.macros.items()]
        flags = [*macros, "-fno-stack-protector", "-Wl,-e,_start,-no_fixup_chains"]
        return self._build_image(
            "libobjc.A.dylib", system, (_ROOT / "runtime.c").read_text(), flags
        )

    def build_foundation(self, system: System) -> Path:
        """Builds an empty library. LLDB reads only its version."""
        flags = ["-dynamiclib", "-current_version", str(system.foundation_version)]
        return self._build_image("Foundation", system, "", flags)

    def _build_image(self, name: str, system: System, source: str, flags: list[str]) -> Path:
        command = [*self._clang, f"--target={system.arch}-apple-macos11", *_FLAGS, *flags]
        key = hashlib.sha256(repr((command, source)).encode()).hexdigest()[:16]
        image = _CACHE / key / name
        if image.exists():
            return image

        # Build under a temporary path and rename, so that no other run can see a partial file.
        image.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=image.parent) as temp_directory:
            result = subprocess.run(
                [*command, "-x", "c", "-", "-o", name],
                input=source,
                cwd=temp_directory,
                env=os.environ | {"TMPDIR": temp_directory},
                capture_output=True,
                text=True,
                check=False,
            )
            if result.returncode:
                raise AdapterError(f"{command[0]} could not build {name}:\n{result.stderr}")
            Path(temp_directory, name).replace(image)
        return image
