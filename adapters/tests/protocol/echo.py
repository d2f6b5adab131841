"""Tests the Python helper. See transcript.txt."""

import os
import sys

from objtag_adapter import Reply, Request, serve


def answer(request: Request) -> Reply:
    print("this must not reach standard output")
    (arch, os_name, (major, minor), environment), obfuscator, permutation = request.process
    value = request.value
    if request.word == 0xDEAD1:
        raise RuntimeError("injected exception")
    if request.word == 0xDEAD2:
        sys.exit(3)
    if request.word == 0xDEAD3:
        os.abort()
    if request.operation == "decode":
        return "word", request.word
    if request.operation == "unpack":
        return "string", f"{arch} {os_name} {major} {minor} {environment} {obfuscator}"
    if request.operation == "slot":
        return "slot", permutation[0], None
    if request.operation == "class":
        return "class", request.runtime.ext_classes.get(request.word)
    if request.type == "bool":
        return ("word", None) if value else ("heap",)
    if request.type in ("long", "float", "double"):
        return "number", None if request.type == "long" else "double", value
    if request.type == "object-id":
        return "object-id", value[0], None, bool(value[2])
    if request.type == "raw":
        return "envelope", *value, None
    return request.type, value


operations = "decode encode unpack slot class"
serve(answer, name="echo", operations=operations, tagged_only="encode", runtime=True)
