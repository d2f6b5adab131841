# Tests the Foundation adapter and objtag_key.h against the mock in adapters/foundation/test.
# shellcheck shell=bash disable=SC2154 # The script `run` sources this file and sets the variables.

foundation=$adapters/foundation
write_mock_sdk {dlfcn,inttypes,stdio,stdlib,string,unistd}.h
for target in x86_64-apple-macos10.9 arm64-apple-macos11 {x86_64,arm64}-apple-ios14-simulator; do
    echo "The adapter compiles for $target"
    "$clang" -target "$target" -nostdlibinc -I sdk "${warning_flags[@]}" -c "$foundation/adapter.c"
done

"$cc" "${warning_flags[@]}" -o adapter "$foundation/adapter.c" -ldl
export LD_LIBRARY_PATH=$PWD

# build_mock PROCESS HIDDEN_SYMBOLS [DECODER_DIRECTORY]: builds the mock libraries for PROCESS, without
# the symbols that match the linker patterns HIDDEN_SYMBOLS.
build_mock() {
    export MOCK_PROCESS=$1
    echo "A mock of $1"
    echo "{ global: objtag_mock_target; ${2:+local: $2;} };" >symbols
    "$cc" "${warning_flags[@]}" -shared -fPIC -Wl,--version-script=symbols -I "${3:-$templates/c-decoder}" \
        -o libobjtag-mock-foundation.so "$foundation/test/mock_foundation.c" -lm
    "$cc" "${warning_flags[@]}" -shared -fPIC -o libobjtag-mock-system.so \
        "$foundation/test/mock_system.c" -L . -lobjtag-mock-foundation
}

identity=0,1,2,3,4,5,6,7
split_process="arm64-apple-macos26.1 0x4a103ab36d51b28 2,4,0,5,3,6,1,7"

build_mock "x86_64-apple-macos10.9 0x0 $identity" '*_ext_*; *_obfuscator; *_permutations'
assert_passes ./adapter
build_mock "x86_64-apple-macos10.14 0x56b19f9c27848d66 $identity" '*_permutations'
assert_passes ./adapter
build_mock "x86_64-apple-ios17.2-simulator 0x29f4f1b63faaee54 $identity" '*_permutations'
assert_passes ./adapter
build_mock "$split_process" ''
assert_passes ./adapter

assert_command 0 "observed vectors" objtag check --save-observed saved.jsonl -- ./adapter
assert_command 0 PASS objtag check --vectors saved.jsonl
assert_command 0 PASS objtag check --vectors saved.jsonl -- "$python" "$adapters/examples/python/adapter.py"
if grep -v -m 1 'not an Apple system' saved.jsonl; then fail "this vector is not credited to the mock"; fi
OBJC_DISABLE_TAGGED_POINTERS=YES assert_command 2 "tagged pointers are disabled" objtag check -- ./adapter

echo "objtag_key.h"
"$cc" "${strict_flags[@]}" -I "$foundation/test" -o app "$foundation/test/app.c" -L . -lobjtag-mock-foundation
for language in c c++ objective-c objective-c++; do
    "$clang" -x "$language" "${warning_flags[@]}" -I "$foundation/test" -fsyntax-only \
        -include "$foundation/objtag_key.h" /dev/null
done
for process in "$split_process" {x86_64-apple-macos15.0,arm64-apple-ios13.0}" 0x29f4f1b63faaee54 $identity"; do
    MOCK_PROCESS=$process "$foundation/test/key" objtag ./app
done
# OS X 10.9 has no tagged strings.
key=$(MOCK_PROCESS="x86_64-apple-macos10.9 0x0 $identity" ./app | sed -n 1p)
[[ $key == "0x127=int:1 0x41c4dc938000000d=date:700000000" ]] || fail "unexpected key on OS X 10.9: $key"
key=$(OBJC_DISABLE_TAGGED_POINTERS=YES ./app | sed -n 1p)
[[ $key == none ]] || fail "unexpected key with tagged pointers disabled: $key"

build_mock "x86_64-apple-macos10.8 0x0 $identity" 'objc_debug_*'
assert_command 2 "macOS 10.9 or later is required" objtag check -- ./adapter

# If a release changes the string table, both the run and the vectors that it saves must fail.
sed 's/"eilotrm/"ielotrm/' "$templates/c-decoder/objtag_decoder.h" >objtag_decoder.h
build_mock "$split_process" '' .
assert_command 1 FAIL objtag check --save-observed changed.jsonl -- ./adapter
assert_command 1 FAIL objtag check --vectors changed.jsonl
assert_command 1 FAIL objtag fuzz --cases 30000 --seed 1 -- ./adapter
