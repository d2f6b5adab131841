# Tests the script `job` and the stub headers that `objtag init c` writes.
# shellcheck shell=bash disable=SC2154 # The script `run` sources this file and sets the variables.

objtag init c . >/dev/null
objtag init c-decoder . >/dev/null

# build_adapter JOB-ARGUMENT...: runs `job --build-only`, and sets `builds` to the adapter's command.
build_adapter() {
    local command
    command=$(./job --build-only "$@")
    read -ra builds <<<"$command"
}

echo "objtag_decoder.h configures itself from the runtime, on all nine platforms"
cp "$adapters/examples/c/adapter.c" adapter.c
assert_command 0 PASS ./job -Wall -Wextra -Werror
[[ $(grep -c '^PASS' output) == 2 ]] || fail "expected check and fuzz to pass: $(cat output)"

echo "A decoder that uses Apple's headers, as C and as C++"
cp "$adapters/tests/c/apple_headers.c" adapter.c
build_adapter -Wall -Wextra -Werror
assert_passes "${builds[@]}"
CC="$clang --driver-mode=g++ -x c++" build_adapter --platforms iphone,old-iphone
[[ ${builds[*]} == './builds/iphone ::: ./builds/old-iphone' ]] || fail "--platforms built ${builds[*]}"
assert_passes "${builds[@]}"

echo "A bug in one platform's code fails only on that platform"
sed 's/ || TARGET_OS_MACCATALYST//' "$adapters/tests/c/apple_headers.c" >adapter.c
build_adapter --platforms=intel-mac,intel-catalyst
assert_command 1 FAIL objtag check -- "${builds[@]}"
assert_command 0 PASS objtag check --target x86_64-apple-macos -- "${builds[@]}"

echo "An undefined function is an error only when it is called, and the error names it"
cp "$adapters/tests/c/undefined_symbols.c" adapter.c
build_adapter --platforms intel-mac
printf '%s\n' 'objtag 1' '1 process x86_64-apple-macos10.12 0x0 0,1,2,3,4,5,6,7' '2 decode 0x1' >requests
assert_command 0 '2 opaque' "${builds[@]}" <requests
echo '3 decode 0x2' >>requests
assert_command 127 'undefined symbol: describe_heap_object' "${builds[@]}" <requests

echo "An uninitialized variable has the same value in every run"
sed 's/^static void answer.*/& volatile uint8_t byte; objtag_reply_number(NULL, byte); return;/' \
    "$adapters/tests/c/undefined_symbols.c" >adapter.c
CC=$clang build_adapter --platforms intel-mac
assert_command 0 '2 number ? 170' "${builds[@]}" <requests

echo "Errors"
assert_command 2 'the build for mac' ./job --platforms mac missing.c
assert_command 2 'unknown platform "ipad"' ./job --platforms mac,ipad
assert_command 2 'unknown platform ""' ./job --platforms ''
assert_command 2 '--platforms needs a list' ./job --platforms
CC=missing-compiler assert_command 2 'cannot run the compiler' ./job
