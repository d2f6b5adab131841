/* A decoder with no hard-coded layout. It finds a word's class and a number's value from the
 * runtime's variables and class tables. */
#include "../../templates/c/objtag_runtime.h"

#define VARIABLE(name) objc_debug_taggedpointer_##name

static const char *get_class_name(uint64_t word) {
    Class entry = VARIABLE(classes)[word >> VARIABLE(slot_shift) & VARIABLE(slot_mask)];
    if (entry && entry == objc_getClass("__NSUnrecognizedTaggedPointer"))
        entry = VARIABLE(ext_classes)[word >> VARIABLE(ext_slot_shift) & VARIABLE(ext_slot_mask)];
    return entry ? class_getName(entry) : NULL;
}

static void answer(const struct objtag_request *request) {
    uint64_t word = request->word, deobfuscated = word ^ VARIABLE(obfuscator);
    int64_t payload =
        (int64_t)(deobfuscated << VARIABLE(payload_lshift)) >> VARIABLE(payload_rshift);
    const char *name = get_class_name(word);

    if (!(word & VARIABLE(mask))) objtag_reply("untagged");
    else if (request->operation == OBJTAG_CLASS) objtag_reply_class(name);
    else if (!name || strcmp(name, "__NSCFNumber") != 0) objtag_reply("opaque");
    else objtag_reply_number(NULL, payload >> (payload & 8 ? 6 : 4));
}

int main(void) {
    return objtag_serve("name class lookup\n"
                        "operations class decode\n"
                        "kinds number\n"
                        "targets x86_64-apple-macos10.9.. x86_64-apple-ios-simulator "
                        "arm64-apple-macos arm64-apple-ios armv7-apple-ios\n",
                        answer);
}
