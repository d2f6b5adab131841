"""The adapter for codec.py: `objtag check -- python3 adapter.py`."""

import sys
from functools import lru_cache
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent / "../../templates/python"))

from codec import Codec, extract_signed_bits, get_payload_width
from objtag_adapter import Reply, Request, serve

get_codec = lru_cache(maxsize=1)(Codec)


def answer(request: Request) -> Reply:
    codec = get_codec(request.process)
    if request.operation == "decode":
        return codec.decode(request.word)
    if request.operation == "encode":
        word = codec.encode(request.type, request.value)
        return ("heap",) if word is None else ("word", word)
    if request.operation == "slot":
        slot = codec.get_slot(request.word)
        return ("untagged",) if slot is None else ("slot", *slot)
    envelope = codec.unpack(request.word)
    if envelope is None:
        return ("untagged",)
    tag, payload = envelope
    return "envelope", tag, payload, extract_signed_bits(payload, 0, get_payload_width(tag))


if __name__ == "__main__":
    serve(
        answer,
        name="example Python codec",
        operations="decode encode unpack slot",
        kinds="number string date index-path index-set object-id method-signature ut-type "
        "indirect-string mapped-string constant-string xpc-uint64 xpc-int64 raw",
    )
