"""A decoder with no hard-coded layout. It finds a word's class and a number's value by reading the
runtime's variables and class tables from memory, as a debugger plugin does."""

from objtag_adapter import Reply, Request, Runtime, serve

PREFIX = "objc_debug_taggedpointer_"
FAST_DATA_MASK = 0x00007FFFFFFFFFF8


def read_variable(runtime: Runtime, name: str) -> int:
    address = runtime.address_of(PREFIX + name)
    return runtime.read_integer(address, 4 if name.endswith("shift") else 8) if address else 0


def read_table_entry(runtime: Runtime, infix: str, word: int) -> str | None:
    """Returns the class name for `word` from the basic table, or the extended one for "ext_"."""
    shift = read_variable(runtime, f"{infix}slot_shift")
    slot = word >> shift & read_variable(runtime, f"{infix}slot_mask")
    table = runtime.address_of(f"{PREFIX}{infix}classes")
    address = table and runtime.read_integer(table + 8 * slot)
    if not address:
        return None
    class_rw = runtime.read_integer(address + 32) & FAST_DATA_MASK
    class_ro = runtime.read_integer(class_rw + 8)
    return runtime.read_string(runtime.read_integer(class_ro + 24))


def get_class_name(runtime: Runtime, word: int) -> str | None:
    name = read_table_entry(runtime, "", word)
    return (
        read_table_entry(runtime, "ext_", word) if name == "__NSUnrecognizedTaggedPointer" else name
    )


def answer(request: Request) -> Reply:
    runtime, word = request.runtime, request.word
    if not word & read_variable(runtime, "mask"):
        return ("untagged",)
    deobfuscated = word ^ read_variable(runtime, "obfuscator")
    name = get_class_name(runtime, word)
    if request.operation == "class":
        return "class", name
    if name != "__NSCFNumber":
        return ("opaque",)
    signed = ((deobfuscated << read_variable(runtime, "payload_lshift")) + 2**63) % 2**64 - 2**63
    payload = signed >> read_variable(runtime, "payload_rshift")
    return "number", None, payload >> (6 if payload & 8 else 4)


serve(
    answer,
    name="class lookup",
    operations="class decode",
    kinds="number",
    targets="x86_64-apple-macos10.9.. x86_64-apple-ios-simulator "
    "arm64-apple-macos arm64-apple-ios armv7-apple-ios",
    runtime=True,
)
