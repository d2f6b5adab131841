#!/usr/bin/env python3
"""Runs the golden vectors against each implementation, and writes docs/results.md.

Needs cargo, cc and what adapters/lldb/install installs.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PAGE = "docs/results.md"

Json = dict[str, Any]

# The rules that LLDB implements itself. Its other results depend on data from the adapter.
FACTS_BY_LLDB_RULE = {
    "obfuscation.xor": "that the payload is XORed and the class slot is not",
    "tag.lion": "the tags of numbers and dates",
    "tag.mountain-lion": "the tags of numbers and dates",
    "number.fields": "the signed value and the four integer codes",
    "number.narrow": "the widths of char, short and int",
    "string.fields": "the length, and the packing that it selects",
    "string.eight-bit": "the character order",
    "string.six-bit": "the character table and the character order",
    "string.five-bit": "the character table and the character order",
    "date.old": "the format, to the second",
    "date.new": "the format, to the second",
    "index-path.fields": "the length and the order of the indexes",
    "index-path.new": "the width and position of the indexes",
    "index-set.members": "one bit for each member",
}


def run_command(*command: str | Path, expected_status: int = 0) -> str:
    """Runs `command` and returns its output. Exits if its status is not `expected_status`."""
    result = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=False)
    if result.returncode != expected_status:
        command_line = " ".join(map(str, command))
        sys.exit(f"results: status {result.returncode}, expected {expected_status}: {command_line}")
    return result.stdout


def run_check(*arguments: str | Path, expected_status: int = 0) -> Json:
    """Runs `objtag check` and returns its JSON report."""
    command = ["cargo", "run", "--quiet", "--", "check", "--json", *arguments]
    report: Json = json.loads(run_command(*command, expected_status=expected_status))
    return report


def run_all() -> dict[str, Json]:
    """Returns each implementation's report, keyed by its column heading."""
    with tempfile.TemporaryDirectory() as temp_directory:
        example = Path(temp_directory, "example")
        includes = ["-Iadapters/templates/c", "-Iadapters/templates/c-decoder"]
        run_command("cc", "-O2", "-o", example, *includes, "adapters/examples/c/adapter.c")
        c = run_check("--", example)
    python = run_check("--", sys.executable, "adapters/examples/python/adapter.py")
    # Without the known-failures file, because objtag triages only unexpected failures.
    lldb = run_check("--timeout", "30s", "--", "adapters/lldb/run", expected_status=1)
    return {"Reference": run_check(), "C": c, "Python": python, "LLDB": lldb}


def read_toml(path: Path) -> Json:
    """Parses a TOML file."""
    return tomllib.loads(path.read_text(encoding="utf-8"))


def render_table(headings: list[str], rows: Iterable[list[str]]) -> str:
    """Renders a Markdown table."""
    lines = [headings, ["---"] * len(headings), *rows]
    cells = ([cell.replace("|", r"\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def format_score(verdicts: Json) -> str:
    """Formats the number of passed cases, out of those that passed or failed."""
    passed, failed = verdicts["pass"], verdicts["wrong"] + verdicts["declined"]
    if failed:
        return f"{passed:,} of {passed + failed:,}"
    return f"{passed:,}" if passed else "-"


def render_areas(reports: dict[str, Json]) -> str:
    """Renders the table of results by area and implementation."""
    totals = [report["total"] for report in reports.values()]
    rows = [
        [row[0]["area"], *(format_score(area["verdicts"]) for area in row)]
        for row in zip(*(report["areas"] for report in reports.values()), strict=True)
    ]
    rows.append(["**All**", *map(format_score, totals)])
    rows.append(["Advisory", *(f"{total['advisory']:,}" for total in totals)])
    rows.append(["Undeclared", *(f"{total['unsupported']:,}" for total in totals)])
    return render_table(["Area", *reports], rows)


def render_bug(group: Json) -> str:
    """Renders the section for one bug, with its example."""
    case = group["smallest"]
    process = case["process"]
    process_text = f"`{process['target']}`"
    if int(process["obfuscator"], 16):
        process_text += f", obfuscator `{process['obfuscator']}`"
    return (
        f"### {group['bug']}\n\n"
        f"{group['cause']} {group['fix']} "
        f"It violates `{group['rule']}` ({group['grade']}), in {group['count']} cases.\n\n"
        + render_table(
            ["Process", "Request", "Expected", "LLDB"],
            [
                [
                    process_text,
                    *(f"`{case[key]}`" for key in ("request", "expected", "actual")),
                ]
            ],
        )
    )


def render_confirmations(lldb: Json) -> str:
    """Renders the table of rules that LLDB confirms, with the bugs that cause any mismatch."""
    files = (ROOT / "spec/rules").glob("*.toml")
    rules = {rule["id"]: rule for file in files for rule in read_toml(file)["rule"]}
    named_groups = (group for group in lldb["groups"] if group["bug"])
    bug_by_case = {case: group["bug"] for group in named_groups for case in group["cases"]}

    def build_row(rule: str) -> list[str]:
        cases = [case for case in lldb["cases"] if case["rule"] == rule]
        passed = sum(case["verdict"] == "pass" for case in cases)
        if not passed:
            sys.exit(f"results: LLDB passes no case of {rule}, so cannot confirm it")
        bugs = Counter(bug_by_case[case["id"]] for case in cases if case["id"] in bug_by_case)
        return [
            f"`{rule}`" + (" †" if "LLDB" in rules[rule]["source"] else ""),
            rules[rule]["grade"],
            FACTS_BY_LLDB_RULE[rule],
            f"{passed:,}",
            ", ".join(f"{count} by [{name}](#{name})" for name, count in bugs.items()),
        ]

    headings = ["Rule", "Grade", "LLDB confirms", "Agree", "Disagree"]
    return render_table(headings, map(build_row, FACTS_BY_LLDB_RULE))


def render_page(reports: dict[str, Json]) -> str:
    """Renders docs/results.md."""
    lldb = reports["LLDB"]
    name, total = lldb["implementation"], lldb["total"]
    groups = [group for group in lldb["groups"] if group["bug"]]
    passed, mismatched, declined = total["pass"], total["wrong"], total["declined"]
    executed = passed + mismatched + declined
    if lldb["problems"] or executed + total["advisory"] + total["unsupported"] != len(
        lldb["cases"]
    ):
        sys.exit(f"results: some cases of {name} did not get a reply: {total} {lldb['problems']}")
    if sum(group["count"] for group in groups) != mismatched:
        sys.exit(f"results: some failures of {name} match no catalogued bug")
    bugs = "\n\n".join(map(render_bug, groups))
    return f"""\
# Results

<!-- Written by adapters/results.py. Do not edit. -->

{name} passes {passed:,} of the {executed:,} cases that \
apply to it. {len(groups)} bugs account for {mismatched:,} of the others, and it replies \
`unsupported` to {declined:,}.

On suite version 1, LLDB 21.1.8 and 22.1.8 had the same failures.

To regenerate this page, run `adapters/lldb/install` and then `adapters/results.py`.

## By area

Cases passed in suite version {lldb["suite_version"]}. The totals differ, because objtag repeats each \
vector on every platform that an implementation declares.
It does not repeat them for LLDB, whose adapter declares `max-processes`.
C and Python are the examples in `adapters/examples`; LLDB is run by
[its adapter](../adapters/lldb/README.md). A case is undeclared when the implementation \
lacks its operation, kind or target.
A reply is advisory if it differs from the expected reply but is also consistent with the evidence.

{render_areas(reports)}

## The bugs of {name}

`invalid` means that LLDB shows no value.
Each rule ID is followed by its [evidence grade](format.md#reading-the-rules).

{bugs}

## What LLDB confirms

LLDB's own code implements the facts below, so its agreement is evidence for them. \
† marks a rule that cites LLDB's source:
there, agreement shows only that the rule was written down correctly.

{render_confirmations(lldb)}

LLDB's agreement on other rules is not independent. The adapter gives it each \
target's layout, the class of each tag from
macOS 10.9 on, the permutation and Foundation's version. LLDB only decodes, so it \
is no evidence of which values go to the heap.
"""


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    try:
        (ROOT / PAGE).write_text(render_page(run_all()), encoding="utf-8")
    except OSError as error:
        sys.exit(f"results: {error}")
