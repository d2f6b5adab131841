/* The adapter for objtag_decoder.h. From the repository's root:
 *
 *     cc -Iadapters/templates/c -Iadapters/templates/c-decoder -o adapter adapters/examples/c/adapter.c
 *     objtag check -- ./adapter
 *
 * Built like that, it configures the decoder from each request's target. Built by the script `job`,
 * it has the decoder configure itself from the stub runtime, as it does in a crash reporter. */
#include "objtag_decoder.h"

static struct objtag_decoder decoder;

#ifdef OBJTAG_BUILD_TARGETS
#include "objtag_runtime.h"

static void init_decoder(const struct objtag_process *process) {
    (void)process;
    objtag_decoder_init_from_runtime(&decoder);
}

static size_t copy_string(const struct objtag_request *request, char *buffer, size_t capacity) {
    return objtag_decoder_copy_string(&decoder, request->word, buffer, capacity);
}
#else
#include "objtag_adapter.h"

static void init_decoder(const struct objtag_process *process) {
    const struct objtag_decoder_config config = {
        .arch = process->target.arch,
        .os = process->target.os,
        .environment = process->target.environment,
        .major = process->target.major,
        .minor = process->target.minor,
        .obfuscator = process->obfuscator,
        .permutation = process->permutation,
    };
    objtag_decoder_init(&decoder, &config);
}
#endif

static void answer_decode(const struct objtag_request *request) {
    static const char *const type_names[] = {"char", "short", "int", "long", "float", "double"};
    union objtag_decoded value;
    enum objtag_kind kind = objtag_decoder_decode(&decoder, request->word, &value);
    switch (kind) {
    case OBJTAG_KIND_UNTAGGED: objtag_reply("untagged"); break;
    case OBJTAG_KIND_OPAQUE: objtag_reply("opaque"); break;
    case OBJTAG_KIND_INVALID: objtag_reply("invalid"); break;
    case OBJTAG_KIND_NUMBER:
        objtag_reply_number(type_names[value.number.type], value.number.value);
        break;
    case OBJTAG_KIND_STRING:
#ifdef OBJTAG_BUILD_TARGETS /* `job` enables AddressSanitizer, which detects a buffer overflow */
        objtag_reply_copied_string(request, copy_string);
#else
        objtag_reply_string(value.string.bytes, value.string.length);
#endif
        break;
    case OBJTAG_KIND_DATE: objtag_reply_date(value.date); break;
    case OBJTAG_KIND_INDEX_PATH:
    case OBJTAG_KIND_INDEX_SET:
        objtag_reply(kind == OBJTAG_KIND_INDEX_PATH ? "index-path" : "index-set");
        objtag_put_list(value.indexes.items, value.indexes.count);
        break;
    case OBJTAG_KIND_OBJECT_ID:
        objtag_reply("object-id");
        objtag_put_unsigned(value.object_id.key);
        objtag_put_unsigned(value.object_id.index);
        objtag_put_unsigned(value.object_id.is_temporary);
        break;
    case OBJTAG_KIND_XPC_UINT64:
        objtag_reply("xpc-uint64");
        objtag_put_unsigned(value.xpc_uint64);
        break;
    case OBJTAG_KIND_XPC_INT64:
        objtag_reply("xpc-int64");
        objtag_put_signed(value.xpc_int64);
        break;
    }
}

static void answer_unpack(uint64_t word) {
    struct objtag_envelope envelope;
    if (objtag_decoder_unpack(&decoder, word, &envelope)) {
        objtag_reply("envelope");
        objtag_put_unsigned(envelope.tag);
        objtag_put_hex(envelope.payload);
        objtag_put_signed(envelope.signed_payload);
    } else {
        objtag_reply("untagged");
    }
}

static void answer_slot(uint64_t word) {
    struct objtag_slot slot;
    if (objtag_decoder_get_slot(&decoder, word, &slot)) {
        objtag_reply("slot");
        objtag_put_unsigned(slot.basic);
        if (slot.extended < 0) objtag_put("-");
        else objtag_put_signed(slot.extended);
    } else {
        objtag_reply("untagged");
    }
}

static void answer(const struct objtag_request *request) {
    if (request->new_process) init_decoder(&request->process);
    switch (request->operation) {
    case OBJTAG_DECODE: answer_decode(request); break;
    case OBJTAG_UNPACK: answer_unpack(request->word); break;
    case OBJTAG_SLOT: answer_slot(request->word); break;
    default: break;
    }
}

int main(void) {
    return objtag_serve("name example C decoder\n"
                        "operations decode unpack slot\n"
                        "kinds number string date index-path index-set object-id "
                        "xpc-uint64 xpc-int64\n",
                        answer);
}
