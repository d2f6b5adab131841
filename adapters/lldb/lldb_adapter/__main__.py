"""The adapter's entry point. It starts a new LLDB for each process that objtag sets."""

import sys
from contextlib import closing

from objtag_adapter import Process, Reply, Request, Runtime, serve

from . import debugger, replies, tools
from .errors import AdapterError
from .images import ImageBuilder
from .launch import launch_process
from .system import TARGETS, System


class Adapter:
    """Keeps an LLDB attached to the process of the latest request."""

    def __init__(self, lldb: str) -> None:
        self._lldb = lldb
        self._image_builder = ImageBuilder()
        self._process: Process | None = None
        self._debugger: debugger.Debugger | None = None
        self._classes: dict[int, str] = {}

    def answer(self, request: Request) -> Reply:
        """Runs LLDB's commands on the request's word, and returns their result as a reply."""
        lldb, word = self._attach(request.process, request.runtime), request.word
        if request.operation == "decode":
            return replies.parse_decode(lldb.describe_envelope(word), lldb.describe_value(word))
        if request.operation == "unpack":
            return replies.parse_unpack(lldb.describe_envelope(word), self._classes)
        return ("unsupported",)

    def _attach(self, process: Process, runtime: Runtime) -> debugger.Debugger:
        if self._debugger is None or process != self._process:
            self.close()
            system = System.from_target(process.target, runtime)
            runtime_path = self._image_builder.build_runtime(system)
            foundation_path = self._image_builder.build_foundation(system)
            machine = launch_process(runtime_path, system, process)
            self._debugger = debugger.Debugger(self._lldb, machine, runtime_path, foundation_path)
            self._process, self._classes = process, system.classes
        return self._debugger

    def close(self) -> None:
        """Terminates the current LLDB, if there is one."""
        if self._debugger:
            self._debugger.close()
            self._debugger = None


def main() -> None:
    """Serves requests until the end of the input."""
    lldb = tools.LLDB.require()
    with closing(Adapter(lldb)) as adapter:
        serve(
            adapter.answer,
            name=f"LLDB {debugger.get_version(lldb)}",
            operations="decode unpack",
            kinds="number string date index-path index-set",
            targets=" ".join(TARGETS),
            runtime=True,
            # Starting LLDB takes as long as a few hundred cases.
            max_processes=60,
        )


if __name__ == "__main__":
    try:
        main()
    except (AdapterError, OSError) as error:
        sys.exit(f"lldb adapter: {error}")
