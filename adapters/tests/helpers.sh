# Tests the helper of each language at the level of the protocol, through the echo adapters.
# shellcheck shell=bash disable=SC2154 # The script `run` sources this file and sets the variables.

protocol=$adapters/tests/protocol
export PYTHONPATH=$templates/python

# assert_transcript ADAPTER...: the adapter must give the replies in transcript.txt.
assert_transcript() {
    sed -n 's/^> //p' "$protocol/transcript.txt" | "$@" >replies 2>log || fail "$* failed: $(cat log)"
    sed -n 's/^< //p' "$protocol/transcript.txt" | diff - replies || fail "$* gave unexpected replies"
}

# assert_replies_survive WORD SEPARATOR ADAPTER...: decoding WORD terminates the adapter. The reply to
# the previous request must not be lost, although all requests arrive in one read. SEPARATOR is the
# line between the two requests.
assert_replies_survive() {
    local word=$1 separator=$2
    shift 2
    printf '%s\n' 'objtag 1' '1 process x86_64-apple-macos10.12 0x0 0,1,2,3,4,5,6,7' \
        '2 decode 0x27' ${separator:+"$separator"} "3 decode $word" '4 decode 0x27' flush >requests
    if ("$@" <requests | cat >replies) 2>log; then fail "$* did not terminate on $word"; fi
    [[ $(tail -n 1 replies) == '2 word 0x27' ]] || fail "$* lost replies on $word: $(cat replies)"
}

"$cc" "${strict_flags[@]}" -o echo-c "$protocol/echo.c"
rustc --edition 2024 -D warnings -o echo-rust "$protocol/echo.rs"
ln -s "$protocol"/echo.{py,mjs} .
ulimit -c 0
exception=0xdead1 exit=0xdead2 abort=0xdead3
for adapter in ./echo-c ./echo-rust "$python echo.py" "node echo.mjs"; do
    echo "$adapter"
    read -ra command <<<"$adapter"
    assert_transcript "${command[@]}"
    assert_replies_survive $exit flush "${command[@]}"
    assert_replies_survive $abort flush "${command[@]}"
    if [[ $adapter != ./echo-c ]]; then
        assert_replies_survive $exception flush "${command[@]}"
        assert_replies_survive $exception '' "${command[@]}"
    fi
done

echo "The C helper compiles in each language"
for language in c c++ objective-c objective-c++; do
    for mode in -UOBJTAG_GUIDED -DOBJTAG_GUIDED; do
        "$clang" -x "$language" "$mode" "${warning_flags[@]}" -fsyntax-only \
            -include "$templates/c/objtag_runtime.h" /dev/null
    done
done

echo "The C helper takes requests from a linked fuzzer"
"$clang" -DOBJTAG_GUIDED "${warning_flags[@]}" -I"$templates"/{c,c-decoder} -o guided \
    "$adapters"/{examples/c/adapter.c,tests/c/mock_fuzzer.c}
./guided

echo "objtag_reply_copied_string detects a terminator that is written past a small buffer"
sed "s/buffer\[count\] = '/buffer[length] = '/" "$templates/c/adapter.c" >overflow.c
"$cc" "${strict_flags[@]}" -g -I "$templates/c" -o overflow overflow.c
printf '%s\n' 'objtag 1' '1 process x86_64-apple-macos10.12 0x0 0,1,2,3,4,5,6,7' \
    '2 variable objc_debug_taggedpointer_mask 0x1' '3 variable objc_debug_taggedpointer_slot_mask 0xf' \
    '4 variable objc_debug_taggedpointer_payload_rshift 0x4' '5 register basic 5 NSTaggedPointerString' \
    '6 decode 0x6115' >requests
assert_command 1 heap-buffer-overflow ./overflow <requests
