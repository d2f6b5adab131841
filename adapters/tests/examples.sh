# Tests adapters/examples, and with it objtag_decoder.h.
# shellcheck shell=bash disable=SC2154 # The script `run` sources this file and sets the variables.

echo "C"
"$cc" "${strict_flags[@]}" -I"$templates"/{c,c-decoder} -o adapter "$adapters/examples/c/adapter.c"
assert_passes ./adapter

echo "objtag_decoder.h has no writable data, and calls only async-signal-safe functions"
echo '#include "objtag_decoder.h"' >header.c
"$clang" -std=c99 -pedantic "${warning_flags[@]}" -O0 -fno-stack-protector -femit-all-decls \
    -I "$templates/c-decoder" -c header.c
nm header.o >symbols
grep -q objtag_decoder_decode symbols || fail "the header's functions were not compiled"
if grep -vE ' [tr] (objtag_|\.L)| U (memcpy|memset|strcmp)$' symbols; then
    fail "objtag_decoder.h has these unexpected symbols"
fi

echo "Python"
PYTHONPATH=$templates/python "$python" -m doctest "$adapters/examples/python/codec.py"
assert_passes "$python" "$adapters/examples/python/adapter.py"

echo "Class lookup in each language, and a mutant that deobfuscates the word before the lookup"
ln -s "$templates" templates
mkdir -p examples/class_lookup
for source in "$adapters"/examples/class_lookup/class_lookup.*; do
    cp "$source" "examples/class_lookup/correct.${source##*.}"
    sed '/name = get/s/word)/deobfuscated)/' "$source" \
        >"examples/class_lookup/mutant.${source##*.}"
done
cd examples/class_lookup || exit
for name in correct mutant; do
    "$cc" "${strict_flags[@]}" -o "$name-c" "$name.c"
    rustc --edition 2024 -D warnings -o "$name-rust" "$name.rs"
done
export PYTHONPATH=$templates/python
for adapter in ./NAME-c ./NAME-rust "node NAME.mjs" "$python NAME.py"; do
    read -ra command <<<"${adapter/NAME/correct}"
    assert_passes "${command[@]}"
    read -ra command <<<"${adapter/NAME/mutant}"
    assert_command 1 FAIL objtag check --rule class -- "${command[@]}"
done
