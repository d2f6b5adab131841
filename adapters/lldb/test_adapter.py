"""Tests what `objtag check` cannot: unusual output, missing tools, invalid requests and SIGKILL."""

import os
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from lldb_adapter import replies, tools
from lldb_adapter.errors import AdapterError

RUN = Path(__file__).with_name("run")
VARIABLES = {"mask": 1, "slot_shift": 0, "slot_mask": 15, "payload_lshift": 0, "payload_rshift": 4}
PROCESS = "1 process x86_64-apple-macos10.11 0x0 0,1,2,3,4,5,6,7\n" + "".join(
    f"1 variable objc_debug_taggedpointer_{name} {value:#x}\n" for name, value in VARIABLES.items()
)


def run_adapter(requests: str, **environment: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [RUN],
        input=f"objtag 1\n{requests}",
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=60,
        check=False,
    )


class ReplyParsingTest(unittest.TestCase):
    def test_decode_string_that_resembles_lldb_output(self) -> None:
        for text in (b'" {}\n', b"\n(id) n", b"{\r\n}", b"\\n"):
            word = (int.from_bytes(text, "little") << 4 | len(text)) << 4 | 0b0101
            reply = run_adapter(f"{PROCESS}2 decode {word:#x}\n").stdout.splitlines()[-1]
            self.assertEqual(reply, f"2 string x{text.hex()}")

    def test_parse_decode_with_and_without_empty_children(self) -> None:
        for output, expected in (
            (b"(__NSCFNumber *) 0x7b27 (int)123", ("number", "int", 123)),
            (b"(__NSCFNumber *) 0x157", ("invalid",)),
            (b'(NSTaggedPointerString *) 0x6115 @"a"', ("string", b"a")),
            (b'(NSTaggedPointerString *) 0xa7d7b202255 @"" {}\n"', ("string", b'" {}\n')),
            (b'(NSTaggedPointerString *) 0x620a226145 @"a"\nb"', ("string", b'a"\nb')),
            (b"(__NSTaggedDate *) 0xd 2001-01-01 00:00:00 GMT", ("date-seconds", 0)),
            (b"(NSIndexPath *) 0x69", ("index-path", [])),
            (b"(NSIndexSet *) 0x30bf 2 indexes", ("index-set-size", 2)),
            (b"(Tag5 *) 0x1b", ("opaque",)),
        ):
            for suffix in (b" {}\n", b"\n", b"\nwarning: could not execute support code\n"):
                with self.subTest(output + suffix):
                    self.assertEqual(replies.parse_decode(b"", output + suffix), expected)

    def test_parse_decode_reads_indexes_from_children(self) -> None:
        output = b"(NSIndexPath *) 0x1000e9 {\n  [0] = 256\n}\n"
        self.assertEqual(replies.parse_decode(b"", output), ("index-path", [256]))

    def test_parse_decode_accepts_years_outside_datetime_range(self) -> None:
        for output, seconds in (
            (b"2001-01-01 00:00:01 GMT", 1),
            (b"10001-01-01 00:00:00 GMT", 20 * 146_097 * 86_400),
            (b"-399-01-01 00:00:00 GMT", -6 * 146_097 * 86_400),
        ):
            reply = replies.parse_decode(b"", b"(__NSTaggedDate *) 0xd %s {}\n" % output)
            self.assertEqual(reply, ("date-seconds", seconds))

    def test_parse_decode_rejects_unknown_output(self) -> None:
        with self.assertRaisesRegex(AdapterError, "cannot parse the output of LLDB: b'seven'"):
            replies.parse_decode(b"", b"(__NSCFNumber *) 0x727 seven {}\n")


class ToolLookupTest(unittest.TestCase):
    def test_require_prefers_unversioned_name_then_highest_version(self) -> None:
        with (
            tempfile.TemporaryDirectory() as directory,
            mock.patch.dict(os.environ, {"PATH": directory}, clear=True),
        ):
            with self.assertRaisesRegex(AdapterError, "neither lldb nor lldb-VERSION is on PATH"):
                tools.LLDB.require()
            Path(directory, "lldb-server-99").touch(0o755)
            for name in ("lldb-9", "lldb-19", "lldb"):
                Path(directory, name).touch(0o755)
                self.assertEqual(tools.LLDB.require(), f"{directory}/{name}")

    def test_invalid_tool_override_is_reported(self) -> None:
        for variable, value, message in (
            ("OBJTAG_LLDB", "no-such-lldb", "OBJTAG_LLDB is 'no-such-lldb', which is not a"),
            ("OBJTAG_LLDB", "false", "--version printed no LLDB version"),
            ("OBJTAG_CLANG", "false", "could not build libobjc.A.dylib"),
        ):
            result = run_adapter(f"{PROCESS}2 decode 0x1\n", **{variable: value})
            self.assertEqual(result.returncode, 1)
            self.assertIn(message, result.stderr)


class AdapterProcessTest(unittest.TestCase):
    def test_invalid_process_is_reported(self) -> None:
        for process, message in (
            (PROCESS.replace("x86_64", "i386"), "i386 is not one of x86_64, arm64, arm64e"),
            (PROCESS.replace("6,7", "6,6"), "is not a permutation of 0 to 7"),
        ):
            result = run_adapter(f"{process}2 decode 0x1\n")
            self.assertEqual(result.returncode, 1)
            self.assertIn(message, result.stderr)

    def test_sigkill_leaves_no_temporary_file(self) -> None:
        with (
            tempfile.TemporaryDirectory() as directory,
            subprocess.Popen(
                [RUN],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | {"TMPDIR": directory, "HOME": directory},
                text=True,
                process_group=0,
            ) as adapter,
        ):
            assert adapter.stdin and adapter.stdout
            print(f"objtag 1\n{PROCESS}2 decode 0x7b27", file=adapter.stdin, flush=True)
            self.assertIn("2 number int 123\n", adapter.stdout)
            os.killpg(adapter.pid, signal.SIGKILL)
            adapter.wait()
            self.assertEqual(list(Path(directory).iterdir()), [])


if __name__ == "__main__":
    unittest.main()
