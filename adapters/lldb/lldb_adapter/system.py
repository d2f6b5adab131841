"""The properties of an Apple release's runtime and Foundation that a debugger reads."""

from dataclasses import dataclass
from typing import Literal, Self

from objtag_adapter import Runtime, Target

from .errors import AdapterError

Arch = Literal["x86_64", "arm64"]

TAG_COUNT = 264

_PREFIX = "objc_debug_taggedpointer_"
_ARCHES: dict[str, Arch] = {"x86_64": "x86_64", "arm64": "arm64", "arm64e": "arm64"}
_DEVICE_PLATFORMS = ["ios", "tvos", "watchos", "xros"]
_MAC_HOSTED_PLATFORMS = ["ios-macabi", *(f"{device}-simulator" for device in _DEVICE_PLATFORMS)]

# Every target with tagged pointers.
TARGETS = [
    *(f"x86_64-apple-{name}" for name in ["macos10.7..", *_MAC_HOSTED_PLATFORMS]),
    *(
        f"{arch}-apple-{name}"
        for arch in ("arm64", "arm64e")
        for name in ["macos", *_DEVICE_PLATFORMS, *_MAC_HOSTED_PLATFORMS]
    ),
]

# Added to a major version below 26, these give the iOS version of the same year.
_IOS_VERSION_OFFSETS = {"watchos": 7, "xros": 16}


@dataclass(frozen=True)
class System:
    """A 64-bit Apple system. `version` is a macOS version if `is_macos`, else an iOS version."""

    arch: Arch
    is_macos: bool
    version: tuple[int, int]
    macros: dict[str, int]
    """The runtime's variables, as macros for runtime.c."""

    @classmethod
    def from_target(cls, target: Target, runtime: Runtime) -> Self:
        """Creates the system for `target`, with the variables that objtag sent in `runtime`."""
        if target.arch not in _ARCHES:
            raise AdapterError(f"{target.arch} is not one of {', '.join(_ARCHES)}")
        major, minor = target.version
        macros = {
            symbol.removeprefix(_PREFIX).upper(): value
            for symbol, value in runtime.variables.items()
            if symbol.startswith(_PREFIX)
        }
        if "OBFUSCATOR" in macros:
            macros["OBFUSCATOR"] = 0  # It is set at launch, so that one build serves every process.
        macros["SPLIT"] = int("objc_debug_tag60_permutations" in runtime.variables)
        return cls(
            arch=_ARCHES[target.arch],
            is_macos=target.os == "macos",
            version=(major + _IOS_VERSION_OFFSETS.get(target.os, 0), minor),
            macros=macros,
        )

    def _is_at_least(self, macos: tuple[int, int], ios: int) -> bool:
        return self.version >= (macos if self.is_macos else (ios, 0))

    @property
    def foundation_version(self) -> int:
        """Foundation's version, rounded down to the last one at which LLDB's behavior changes."""
        if self._is_at_least((14, 0), 17):
            return 2000
        if self._is_at_least((10, 15), 13):
            return 1600
        return 900 if self._is_at_least((10, 8), 7) else 800

    @property
    def classes(self) -> dict[int, str]:
        """The class name of each tag. A class that LLDB has no formatter for is named TagN."""
        # LLDB has the tags of these two releases built in, under these names.
        if not self._is_at_least((10, 8), 7):
            return {1: "NSNumber", 5: "NSManagedObject", 6: "NSDate", 7: "NSDateTS"}
        if not self._is_at_least((10, 9), 7):
            return {0: "NSAtom", 3: "NSNumber", 4: "NSDateTS", 5: "NSManagedObject", 6: "NSDate"}

        tag_count = TAG_COUNT if "EXT_MASK" in self.macros else 8
        classes = {tag: f"Tag{tag}" for tag in range(tag_count)}
        classes |= {3: "__NSCFNumber", 4: "NSIndexPath", 6: "__NSTaggedDate"}
        if self._is_at_least((10, 10), 9):
            classes[2] = "NSTaggedPointerString"
        if self._is_at_least((14, 0), 17):
            classes[19] = "NSIndexSet"
        return classes
