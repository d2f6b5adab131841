/* Tests the C helper. See transcript.txt. */
#include "../../templates/c/objtag_runtime.h"

static void echo_value(const struct objtag_value *value) {
#define HAS_TYPE(name) (strcmp(value->type, name) == 0)
    objtag_reply(value->type);
    if (HAS_TYPE("string")) objtag_put_text(value->text, value->count);
    else if (HAS_TYPE("date")) objtag_put_double(value->real);
    else if (HAS_TYPE("index-path") || HAS_TYPE("index-set"))
        objtag_put_list(value->items, value->count);
    else if (HAS_TYPE("xpc-uint64")) objtag_put_unsigned(value->natural);
    else if (HAS_TYPE("xpc-int64")) objtag_put_signed(value->integer);
    else if (HAS_TYPE("bool")) objtag_reply(value->integer ? "word ?" : "heap");
    else if (HAS_TYPE("long")) objtag_reply("number ?"), objtag_put_signed(value->integer);
    else if (HAS_TYPE("object-id")) {
        objtag_put_unsigned(value->items[0]);
        objtag_put("?");
        objtag_put_unsigned(value->items[2]);
    } else if (HAS_TYPE("raw")) {
        objtag_reply("envelope");
        objtag_put_unsigned(value->items[0]);
        objtag_put_hex(value->items[1]);
        objtag_put("?");
    } else objtag_reply("number double"), objtag_put_real(value->real);
}

static void answer(const struct objtag_request *request) {
    const struct objtag_target *target = &request->process.target;
    char text[128];
    printf("this must not reach standard output\n");
    if (request->word == 0xdead2) exit(3);
    if (request->word == 0xdead3) abort();
    switch (request->operation) {
    case OBJTAG_ENCODE: echo_value(&request->value); break;
    case OBJTAG_DECODE: objtag_reply("word"), objtag_put_hex(request->word); break;
    case OBJTAG_UNPACK:
        snprintf(text, sizeof text, "%s %s %u %u %s %llu", target->arch, target->os, target->major,
                 target->minor, target->environment,
                 (unsigned long long)request->process.obfuscator);
        objtag_reply("string"), objtag_put_text(text, strlen(text));
        break;
    case OBJTAG_CLASS: {
        Class entry = objc_debug_taggedpointer_ext_classes[request->word];
        objtag_reply_class(entry ? class_getName(entry) : NULL);
        break;
    }
    case OBJTAG_SLOT:
        objtag_reply("slot"), objtag_put_unsigned(request->process.permutation[0]), objtag_put("-");
        break;
    }
}

int main(void) {
    printf("this must not reach standard output\n");
    return objtag_serve(
        "name echo\noperations decode encode unpack slot class\ntagged-only encode\n", answer);
}
