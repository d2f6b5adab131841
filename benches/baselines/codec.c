/* Times objtag_decoder.h, or a plain string encoder, on the input in a file.
 * It prints the minimum time per item in nanoseconds, and a checksum of the results. */
#include "../../adapters/templates/c-decoder/objtag_decoder.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define DO_NOT_OPTIMIZE(value) __asm__ volatile("" : : "r"(&(value)) : "memory")

struct text {
    char bytes[15];
    uint8_t length;
};

static int8_t character_codes[256];

static inline uint64_t encode_string(const struct objtag_decoder *decoder, uint64_t tag,
                                     const struct text *text) {
    uint64_t characters = 0;
    unsigned length = text->length, width = length <= 9 ? 6 : 5;
    if (length == 0 || length > 11) return 0;
    if (length <= 7) {
        for (unsigned i = 0; i < length; i++) {
            if (text->bytes[i] & 0x80) return 0;
            characters |= (uint64_t)text->bytes[i] << 8 * i;
        }
    } else {
        for (unsigned i = 0; i < length; i++) {
            int code = character_codes[(uint8_t)text->bytes[i]];
            if (code < 0 || code >> width) return 0;
            characters = characters << width | (uint64_t)code;
        }
    }
    uint64_t payload = characters << 4 | length, top_bit = UINT64_C(1) << 63;
    if (decoder->layout == OBJTAG_LAYOUT_LSB)
        return (payload << 4 | tag << 1 | 1) ^ decoder->obfuscator;
    if (decoder->layout == OBJTAG_LAYOUT_MSB)
        return (top_bit | tag << 60 | payload) ^ decoder->obfuscator;
    return (top_bit | payload << 3 | tag) ^ decoder->obfuscator;
}

static uint64_t hash_value(enum objtag_kind kind, const union objtag_decoded *value) {
    uint64_t bits = 0;
    if (kind == OBJTAG_KIND_NUMBER) bits = (uint64_t)value->number.value;
    if (kind == OBJTAG_KIND_DATE) memcpy(&bits, &value->date, sizeof bits);
    for (size_t i = 0; kind == OBJTAG_KIND_STRING && i < value->string.length; i++)
        bits = bits * 31 + (uint8_t)value->string.bytes[i];
    return bits;
}

static double read_clock_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

/* Arguments: decode|encode FILE COUNT ROUNDS ARCH OS MAJOR OBFUSCATOR PERMUTATION */
__attribute__((flatten)) int main(int argc, char **argv) {
    if (argc != 10) return 2;
    bool is_encoding = strcmp(argv[1], "encode") == 0;
    size_t item_count = strtoul(argv[3], NULL, 10),
           item_size = is_encoding ? sizeof(struct text) : sizeof(uint64_t);
    void *input = malloc(item_count * item_size);
    FILE *file = fopen(argv[2], "rb");
    if (!input || !file || fread(input, item_size, item_count, file) != item_count) return 2;
    const uint64_t *words = input;
    const struct text *texts = input;

    uint8_t permutation[8];
    for (int tag = 0; tag < 8; tag++) permutation[tag] = (uint8_t)(argv[9][2 * tag] - '0');
    struct objtag_decoder decoder;
    struct objtag_decoder_config config = {
        argv[5], argv[6], "", (unsigned)atoi(argv[7]), 0, strtoull(argv[8], NULL, 10), permutation};
    objtag_decoder_init(&decoder, &config);
    memset(character_codes, -1, sizeof character_codes);
    for (int code = 0; code < 64; code++) character_codes[(uint8_t)OBJTAG_STRING_TABLE[code]] = (int8_t)code;

    struct {
        enum objtag_kind kind;
        union objtag_decoded value;
    } result;
    double min_elapsed_ns = 1e300;
    for (int rounds = atoi(argv[4]); rounds > 0; rounds--) {
        double start = read_clock_ns();
        for (size_t i = 0; is_encoding && i < item_count; i++) {
            uint64_t word = encode_string(&decoder, permutation[2], &texts[i]);
            DO_NOT_OPTIMIZE(word);
        }
        for (size_t i = 0; !is_encoding && i < item_count; i++) {
            result.kind = objtag_decoder_decode(&decoder, words[i], &result.value);
            DO_NOT_OPTIMIZE(result);
        }
        double elapsed_ns = read_clock_ns() - start;
        if (elapsed_ns < min_elapsed_ns) min_elapsed_ns = elapsed_ns;
    }

    uint64_t checksum = 0;
    for (size_t i = 0; is_encoding && i < item_count; i++)
        checksum += encode_string(&decoder, permutation[2], &texts[i]);
    for (size_t i = 0; !is_encoding && i < item_count; i++) {
        result.kind = objtag_decoder_decode(&decoder, words[i], &result.value);
        checksum += hash_value(result.kind, &result.value);
    }
    printf("%f %llu\n", min_elapsed_ns / (double)item_count, (unsigned long long)checksum);
    return 0;
}
