/* The golden vectors of objtag, from `objtag vectors --format c`. MIT OR Apache-2.0.
 * The JSON Lines export credits the source of each observed word. */
#ifndef OBJTAG_VECTORS_H
#define OBJTAG_VECTORS_H

#include <stddef.h>
#include <stdint.h>

#define OBJTAG_SUITE_VERSION @VERSION@
#define OBJTAG_CASE_COUNT (sizeof objtag_cases / sizeof objtag_cases[0])

struct objtag_case {
    const char *id, *rule;
    int advisory;                /* A wrong answer should not fail a test. */
    const char *target, *layout; /* The layout is "lsb", "msb", "split" or "none". */
    uint64_t obfuscator;
    uint8_t permutation[8];
    const char *request, *reply; /* As in the adapter protocol. `?` in a reply matches anything. */
    /* The commonest parts of those two, already parsed. Each is zero where it does not apply. */
    uint64_t word;
    int64_t integer;
    const char *text;
    size_t text_length;
    int other_kind; /* The word is of a kind that --kind did not list: "opaque" and "invalid" pass too. */
};

static const struct objtag_case objtag_cases[] = {
