# Runs the code samples of the manual.
# shellcheck shell=bash disable=SC2154 # The script `run` sources this file and sets the variables.

# extract_sample PAGE LANGUAGE INDEX: prints the INDEXth block in LANGUAGE of docs/PAGE.md, from 1.
extract_sample() {
    awk -v fence="\`\`\`$2" -v expected_index="$3" '
        /^```$/ { is_selected = 0 }
        is_selected { print; line_count++ }
        $0 == fence && ++block_index == expected_index { is_selected = 1 }
        END { exit !line_count }' "$adapters/../docs/$1.md" || fail "docs/$1.md has no $2 block $3"
}

for template in c c-decoder python js; do objtag init $template . >/dev/null; done

echo "CTest"
printf '%s\n' 'cmake_minimum_required(VERSION 3.18)' 'project(decoder C)' >CMakeLists.txt
extract_sample validating cmake 1 >>CMakeLists.txt
cmake -B build -DCMAKE_C_COMPILER="$cc" >/dev/null
cmake --build build >/dev/null
assert_command 0 '0 tests failed out of 2' ctest --test-dir build --output-on-failure

echo "pytest"
extract_sample validating python 2 >test_objtag.py
assert_command 0 '2 passed' pytest -q

echo "The adapter in each language has the bug that the manual describes"
extract_sample validating c 1 >adapter.c
extract_sample validating python 1 >adapter.py
extract_sample validating js 1 >adapter.mjs
cmake --build build >/dev/null
assert_command 8 zero-extended ctest --test-dir build --output-on-failure -R check
assert_command 1 zero-extended pytest -q -k check
assert_command 1 zero-extended objtag check -- node adapter.mjs

echo "The adapter for a crash reporter, with a decoder that is built on objtag_decoder.h"
extract_sample platforms c 1 | sed 's/^    const void \*object/    if (request->new_process) init_decoder();\n&/' >adapter.c
cp "$adapters/tests/c/crash_reporter.h" Decoder.h
assert_command 0 PASS ./job --platforms iphone -Wall -Wextra -Werror -- check

echo "The samples for objtag_decoder.h compile"
cat >writers.h <<'C'
void write_heap_object(const void *), write_address(const void *), write_integer(int64_t);
void write_string(const char *, size_t), write_date(double);
C
for index in 1 2; do
    extract_sample c-decoder c $index >sample.c
    "$cc" @builds/iphone.args -include writers.h sample.c -fsyntax-only
done
