/* An adapter that refers to symbols that no source file defines, as a crash reporter's decoder does
 * when only some of its sources are built. Decoding the word 0x2 calls an undefined function. */

extern int log_level;
void describe_heap_object(uint64_t word);
extern uint8_t objc_debug_tag60_permutations[8] __attribute__((weak));

#include "objtag_runtime.h"

int get_log_level(void) { return log_level; }

static void answer(const struct objtag_request *request) {
    uint8_t *volatile permutation = objc_debug_tag60_permutations;
    if (request->word == 2) describe_heap_object(request->word);
    objtag_reply(permutation ? "invalid" : "opaque");
}

int main(void) { return objtag_serve("name undefined symbols\noperations decode\n", answer); }
