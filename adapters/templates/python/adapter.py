"""An objtag adapter: connects a tagged pointer decoder to the conformance suite."""

from objtag_adapter import Reply, Request, serve


def answer(request: Request) -> Reply:
    """REPLACE THE BODY WITH A CALL TO YOUR DECODER. This sample reads only numbers.

    For other kinds, declare them below and return, for example:

        ("string", text), ("date", seconds_since_2001), ("index-path", indexes)
    """
    process = request.process
    is_intel = process.target.arch == "x86_64"
    word = request.word ^ process.obfuscator
    is_tagged = word & 1 if is_intel else word >> 63
    tag_field = (word >> 1 if is_intel else word) & 7
    payload = (word >> 4 if is_intel else word >> 3) % 2**60
    if payload >= 2**59:
        payload -= 2**60

    if not is_tagged:
        return ("untagged",)
    if tag_field != process.permutation[3]:
        return ("opaque",)  # tagged, but of a kind that this decoder does not read
    c_type = None  # or its name, such as "int"
    return ("number", c_type, payload >> (6 if payload & 8 else 4))


if __name__ == "__main__":
    # Only what is declared here is tested, so list everything that your decoder handles.
    serve(
        answer,
        name="my-decoder",
        operations="decode",
        kinds="number",
        targets="x86_64-apple-macos10.9.. arm64-apple-macos arm64-apple-ios14..",
    )
