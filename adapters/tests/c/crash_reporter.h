/* The functions that the sample adapter in docs/platforms.md calls, built on objtag_decoder.h. */
#include "objtag_decoder.h"

static struct objtag_decoder decoder;
static union objtag_decoded value;

static void init_decoder(void) { objtag_decoder_init_from_runtime(&decoder); }

static enum objtag_kind decode_object(const void *object) {
    return objtag_decoder_decode(&decoder, (uintptr_t)object, &value);
}

static bool is_tagged(const void *object) { return decode_object(object) != OBJTAG_KIND_UNTAGGED; }
static bool is_number(const void *object) { return decode_object(object) == OBJTAG_KIND_NUMBER; }
static bool is_date(const void *object) { return decode_object(object) == OBJTAG_KIND_DATE; }
static bool is_string(const void *object) { return decode_object(object) == OBJTAG_KIND_STRING; }

static int64_t get_number(const void *object) {
    decode_object(object);
    return value.number.value;
}

static double get_date(const void *object) {
    decode_object(object);
    return value.date;
}

static size_t get_string(const void *object, char *buffer, size_t capacity) {
    return objtag_decoder_copy_string(&decoder, (uintptr_t)object, buffer, capacity);
}
