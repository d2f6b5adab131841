# Compiles and links for Apple's targets, with ld64.lld and a mock SDK. Nothing here is executed.
# shellcheck shell=bash disable=SC2154 # The script `run` sources this file and sets the variables.

mapfile -t headers < <(sed -n 's/^#include <\(.*\.h\)>$/\1/p' "$templates/c/apple/platform.h" |
    grep -vE '^(float|limits|stdarg|stdbool|stddef)\.h$')
write_mock_sdk "${headers[@]}"
objdump=$("$clang" -print-prog-name=llvm-objdump)

echo "objtag_decoder.h compiles without warnings in each language"
echo '#define TARGET_OS_OSX 0' >sdk/TargetConditionals.h
for target in x86_64-apple-macos10.7 arm64-apple-{ios7,tvos14,xros1} arm64_32-apple-watchos5 \
    arm64e-apple-ios14-macabi; do
    for language in c c++ objective-c objective-c++; do
        "$clang" -target "$target" -x "$language" -nostdlibinc -isystem sdk "${warning_flags[@]}" \
            -Wconversion -Wshadow -Wundef -pedantic -fsyntax-only \
            -include "$templates/c-decoder/objtag_decoder.h" /dev/null
    done
done
rm sdk/TargetConditionals.h

# As on an arm64 Mac, the system exports objc_debug_tag60_permutations.
cat >sdk/libSystem.tbd <<'TBD'
--- !tapi-tbd
tbd-version: 4
targets: [ arm64-macos ]
install-name: /usr/lib/libSystem.B.dylib
exports:
  - targets: [ arm64-macos ]
    symbols: [ dyld_stub_binder, _objc_debug_tag60_permutations ]
...
TBD
cp sdk/libSystem.tbd sdk/libm.tbd

echo "job links a weak reference to a symbol that the platform lacks, and does not bind it to the host's"
objtag init c . >/dev/null
cp "$adapters/tests/c/undefined_symbols.c" adapter.c
# The sanitizers' runtime libraries for Darwin come only with Xcode.
CC="$clang -target arm64-apple-macos13 -nostdlibinc -isystem sdk -L sdk -fuse-ld=lld" \
    ./job --build-only --platforms iphone,old-iphone -fno-sanitize=all >/dev/null
"$objdump" --macho --bind --lazy-bind builds/old-iphone >bindings
grep -qE 'flat-namespace +_objc_debug_tag60_permutations_absent_on_this_platform \(weak_import\)' bindings ||
    fail "expected a weak import that no library defines: $(cat bindings)"
if grep -E '_objc_debug_tag60_permutations( |$)' bindings; then fail "the host's symbol is bound"; fi
"$objdump" --macho --lazy-bind builds/old-iphone >bindings
grep -q _describe_heap_object bindings || fail "an undefined function is not bound lazily"
"$objdump" --macho --exports-trie builds/iphone >exports
grep -q '_objc_debug_tag60_permutations\b' exports || fail "the stub runtime is not exported: $(cat exports)"
