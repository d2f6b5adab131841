/* An objtag adapter: connects a tagged pointer decoder to the conformance suite. */
#include "objtag_runtime.h"

/* REPLACE THE NEXT TWO FUNCTIONS WITH YOUR DECODER. This sample reads numbers and strings.
 * A decoder can use the runtime's variables and tables, as here, or `request->process`. */
static int64_t get_payload(uint64_t word) {
    uint64_t deobfuscated = word ^ objc_debug_taggedpointer_obfuscator;
    return (int64_t)(deobfuscated << objc_debug_taggedpointer_payload_lshift) >>
           objc_debug_taggedpointer_payload_rshift;
}

static size_t copy_string(const struct objtag_request *request, char *buffer, size_t capacity) {
    const char *table = "eilotrm.apdnsIc ufkMShjTRxgC4013bDNvwyUL2O856P-B79AFKEWV_zGJ/HYX";
    uint64_t payload = (uint64_t)get_payload(request->word), characters = payload >> 4;
    size_t length = payload & 0xf, count = 0;
    for (; length <= 11 && count < length && count + 1 < capacity; count++) {
        size_t distance_from_end = length - 1 - count;
        if (length <= 7) buffer[count] = (char)(characters >> 8 * count & 0x7f);
        else if (length <= 9) buffer[count] = table[characters >> 6 * distance_from_end & 0x3f];
        else buffer[count] = table[characters >> 5 * distance_from_end & 0x1f];
    }
    buffer[count] = '\0';
    return count;
}

/* Replies to one request. For other kinds, declare them below and call, for example:
 *
 *     objtag_reply_date(seconds_since_2001);
 *     objtag_reply("index-path"); objtag_put_list(indexes, count); */
static void answer(const struct objtag_request *request) {
    const char *class_name = object_getClassName((id)request->word);
    if (!(request->word & objc_debug_taggedpointer_mask)) {
        objtag_reply("untagged");
    } else if (strcmp(class_name, "__NSCFNumber") == 0) {
        const char *c_type = NULL; /* or its name, such as "int" */
        int64_t payload = get_payload(request->word);
        objtag_reply_number(c_type, payload >> (payload & 8 ? 6 : 4));
    } else if (strcmp(class_name, "NSTaggedPointerString") == 0) {
        objtag_reply_copied_string(request, copy_string); /* also tests small buffers */
    } else {
        objtag_reply("opaque"); /* tagged, but of a kind that this decoder does not read */
    }
}

/* Only what is declared here is tested, so list everything that your decoder handles. */
static const char declaration[] =
    "name my-decoder\n"
    "operations decode\n"
    "kinds number string\n"
#ifndef OBJTAG_BUILD_TARGETS /* the script `job` declares the targets of each build */
    "targets x86_64-apple-macos10.9.. arm64-apple-macos arm64-apple-ios14..\n"
#endif
    ;

int main(void) { return objtag_serve(declaration, answer); }
