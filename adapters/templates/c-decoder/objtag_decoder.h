/* A decoder of Apple's Objective-C tagged pointers, for every release from OS X 10.7 and iOS 7.
 *
 * This header is the whole library. It compiles as C99, C++ or Objective-C, allocates no memory and
 * has no global state. Every function is async-signal-safe except objtag_decoder_init_from_runtime,
 * so call that one when you install your crash handler:
 *
 *     static struct objtag_decoder decoder;
 *
 *     objtag_decoder_init_from_runtime(&decoder);              // at startup
 *
 *     union objtag_decoded value;                              // in the crash handler
 *     switch (objtag_decoder_decode(&decoder, (uintptr_t)object, &value)) {
 *     case OBJTAG_KIND_UNTAGGED: ...                           // an ordinary pointer
 *     case OBJTAG_KIND_NUMBER:   ... value.number.value
 *     case OBJTAG_KIND_STRING:   ... value.string.bytes
 *     case OBJTAG_KIND_DATE:     ... value.date
 *     default:                   ...                           // tagged: do not dereference it
 *     }
 *
 * To decode the pointers of another process, on any OS, call objtag_decoder_init instead.
 *
 * A "word" is the 64 bits of a pointer. Names that end in an underscore are private. A comment that
 * starts with "Rules:" lists the rules that the code below it implements; `objtag explain RULE`
 * prints a rule with its evidence.
 *
 * SPDX-License-Identifier: MIT OR Apache-2.0 */
#ifndef OBJTAG_DECODER_H
#define OBJTAG_DECODER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Types -------------------------------------------------------------------------------------- */

/* The process that created the words. The first five fields are the parts of its clang target. */
struct objtag_decoder_config {
    const char *arch;           /* "x86_64", "arm64" or "arm64e"; others have no tagged pointers */
    const char *os;             /* "macos", "ios", "tvos", "watchos" or "xros" */
    const char *environment;    /* "simulator", "macabi" or "" */
    unsigned major, minor;      /* the OS version that the process ran on */
    uint64_t obfuscator;        /* objc_debug_taggedpointer_obfuscator, or 0 */
    const uint8_t *permutation; /* the 8 bytes of objc_debug_tag60_permutations, or NULL */
};

enum objtag_kind {
    OBJTAG_KIND_OPAQUE,   /* tagged, with a payload format that this decoder does not read */
    OBJTAG_KIND_UNTAGGED, /* not a tagged pointer */
    OBJTAG_KIND_INVALID,  /* tagged, with a payload that is invalid for its tag */
    OBJTAG_KIND_NUMBER,
    OBJTAG_KIND_STRING,
    OBJTAG_KIND_DATE,
    OBJTAG_KIND_INDEX_PATH,
    OBJTAG_KIND_INDEX_SET,
    OBJTAG_KIND_OBJECT_ID,
    OBJTAG_KIND_XPC_UINT64,
    OBJTAG_KIND_XPC_INT64
};

/* The C type that an NSNumber was created with. */
enum objtag_number_type {
    OBJTAG_NUMBER_CHAR,
    OBJTAG_NUMBER_SHORT,
    OBJTAG_NUMBER_INT,
    OBJTAG_NUMBER_LONG,
    OBJTAG_NUMBER_FLOAT,
    OBJTAG_NUMBER_DOUBLE
};

enum { OBJTAG_MAX_STRING_LENGTH = 11, OBJTAG_MAX_INDEX_COUNT = 52, OBJTAG_TAG_COUNT = 264 };

/* A decoded value. The kind that objtag_decoder_decode returns selects the member. */
union objtag_decoded {
    struct {
        enum objtag_number_type type;
        int64_t value; /* a tagged float or double is always an integer */
    } number;
    struct {
        size_t length;
        char bytes[OBJTAG_MAX_STRING_LENGTH + 1]; /* ASCII, NUL-terminated; can contain NUL */
    } string;
    double date; /* seconds since 2001-01-01 00:00:00 UTC */
    struct {
        size_t count;
        uint64_t items[OBJTAG_MAX_INDEX_COUNT];
    } indexes; /* an index path or an index set */
    struct {
        uint64_t key;   /* the Core Data primary key */
        unsigned index; /* identifies the store and the entity within the process */
        bool is_temporary;
    } object_id;
    uint64_t xpc_uint64;
    int64_t xpc_int64;
};

/* The tag and the payload of a word, deobfuscated. */
struct objtag_envelope {
    unsigned tag; /* less than OBJTAG_TAG_COUNT */
    uint64_t payload;
    int64_t signed_payload;
};

/* The indexes of a word's class in the runtime's two class tables. */
struct objtag_slot {
    unsigned basic;
    int extended; /* -1 unless the word has an extended tag */
};

/* The positions of the tag bit and the tag in a word. */
enum objtag_layout {
    OBJTAG_LAYOUT_NONE, /* the process has no tagged pointers */
    OBJTAG_LAYOUT_LSB,  /* both in the low bits */
    OBJTAG_LAYOUT_MSB,  /* both in the high bits */
    OBJTAG_LAYOUT_SPLIT /* the tag bit is the highest bit, and the tag is in the low bits */
};

/* The releases that changed the format. Each value is the iOS major version of that year. */
enum objtag_release {
    OBJTAG_MACOS_10_7 = 5,
    OBJTAG_MACOS_10_8 = 6,
    OBJTAG_MACOS_10_9_IOS_7 = 7,
    OBJTAG_MACOS_10_10_IOS_8 = 8,
    OBJTAG_MACOS_10_11_IOS_9 = 9,
    OBJTAG_MACOS_10_12_IOS_10 = 10,
    OBJTAG_MACOS_10_13_IOS_11 = 11,
    OBJTAG_MACOS_10_14_IOS_12 = 12,
    OBJTAG_MACOS_10_15_IOS_13 = 13,
    OBJTAG_MACOS_11_IOS_14 = 14,
    OBJTAG_MACOS_14_IOS_17 = 17
};

/* The format of one process. It is read-only after initialization, so threads can share it.
 * A decoder that is all zeros reports every word as untagged. */
struct objtag_decoder {
    enum objtag_layout layout;
    unsigned release; /* compare with enum objtag_release */
    uint64_t obfuscator;
    uint8_t tag_by_field[8];               /* the inverse of the permutation */
    uint8_t kind_by_tag[OBJTAG_TAG_COUNT]; /* enum objtag_kind */
};

/* Initialization ----------------------------------------------------------------------------- */

/* Returns the major version of the iOS that shipped in the same year as the OS of `config`.
 * Rules: target.numbering */
static inline unsigned objtag_get_release_(const struct objtag_decoder_config *config) {
    if (config->major >= 26) return config->major;
    if (strcmp(config->os, "watchos") == 0) return config->major + 7;
    if (strcmp(config->os, "xros") == 0) return config->major + 16;
    if (strcmp(config->os, "macos") != 0) return config->major;
    if (config->major >= 11) return config->major + 3;
    return config->major == 10 && config->minor >= 7 ? config->minor - 2 : 0;
}

/* Rules: target.lsb, target.msb, target.msb-simulator, target.first-simulator, target.split,
 * target.32-bit */
static inline enum objtag_layout objtag_get_layout_(const struct objtag_decoder_config *config) {
    unsigned release = objtag_get_release_(config);
    bool is_simulator = strcmp(config->environment, "simulator") == 0;
    if (release < OBJTAG_MACOS_10_7) return OBJTAG_LAYOUT_NONE;
    if (strcmp(config->arch, "x86_64") == 0)
        return is_simulator ? OBJTAG_LAYOUT_MSB : OBJTAG_LAYOUT_LSB;
    if (strcmp(config->arch, "arm64") == 0 || strcmp(config->arch, "arm64e") == 0)
        return release >= OBJTAG_MACOS_11_IOS_14 ? OBJTAG_LAYOUT_SPLIT : OBJTAG_LAYOUT_MSB;
    return OBJTAG_LAYOUT_NONE;
}

/* Every other tag is opaque.
 * Rules: tag.lion, tag.mountain-lion, tag.modern, tag.unused, index-set.release, xpc.early,
 * xpc.uint64-release, xpc.uint64-high-sierra, xpc.int64-release, xpc.int64-catalina,
 * index-set.ios-release */
static inline void objtag_assign_tags_(uint8_t *kinds, unsigned release, bool is_macos) {
    kinds[release >= OBJTAG_MACOS_10_8 ? 3 : 1] = OBJTAG_KIND_NUMBER;
    kinds[6] = OBJTAG_KIND_DATE;
    if (release >= OBJTAG_MACOS_10_9_IOS_7) kinds[4] = OBJTAG_KIND_INDEX_PATH;
    if (release >= OBJTAG_MACOS_10_9_IOS_7) kinds[5] = OBJTAG_KIND_OBJECT_ID;
    if (release >= (is_macos ? OBJTAG_MACOS_10_10_IOS_8 : OBJTAG_MACOS_10_11_IOS_9))
        kinds[2] = OBJTAG_KIND_STRING;
    if (release >= OBJTAG_MACOS_10_14_IOS_12) kinds[12] = OBJTAG_KIND_XPC_UINT64;
    if (release >= OBJTAG_MACOS_10_15_IOS_13) kinds[13] = OBJTAG_KIND_XPC_INT64;
    if (release >= OBJTAG_MACOS_14_IOS_17) kinds[19] = OBJTAG_KIND_INDEX_SET;
}

/* Rules: obfuscation.permutation */
static inline void objtag_invert_permutation_(uint8_t *tag_by_field, const uint8_t *permutation) {
    for (uint8_t tag = 0; tag < 8; tag++)
        tag_by_field[permutation ? permutation[tag] & 7 : tag] = tag;
}

static inline void objtag_init_(struct objtag_decoder *decoder, enum objtag_layout layout,
                                unsigned release, bool is_macos, uint64_t obfuscator,
                                const uint8_t *permutation) {
    memset(decoder, 0, sizeof *decoder);
    objtag_invert_permutation_(decoder->tag_by_field, permutation);
    objtag_assign_tags_(decoder->kind_by_tag, release, is_macos);
    decoder->release = release;
    decoder->obfuscator = obfuscator;
    decoder->layout = layout;
}

/* Initializes `decoder` for the process that `config` describes. `config` is not retained. */
static inline void objtag_decoder_init(struct objtag_decoder *decoder,
                                       const struct objtag_decoder_config *config) {
    objtag_init_(decoder, objtag_get_layout_(config), objtag_get_release_(config),
                 strcmp(config->os, "macos") == 0, config->obfuscator, config->permutation);
}

/* The envelope: tag bit, tag and payload ----------------------------------------------------- */

/* Returns `width` bits of `word`, starting at bit `low`. */
static inline uint64_t objtag_bits_(uint64_t word, unsigned low, unsigned width) {
    return word >> low & ((UINT64_C(1) << width) - 1);
}

/* Returns `width` bits of `word`, starting at bit `low`, sign-extended. The left shift is unsigned,
 * because a signed one would overflow.
 * Rules: envelope.signed, number.fields, number.lion, number.mountain-lion, date.new, xpc.int64 */
static inline int64_t objtag_signed_bits_(uint64_t word, unsigned low, unsigned width) {
    return (int64_t)(word << (64 - low - width)) >> (64 - width);
}

/* Sets the tag, and takes the payload from `width` bits of `word`, starting at bit `low`. */
static inline void objtag_set_envelope_(struct objtag_envelope *envelope, uint64_t tag,
                                        uint64_t word, unsigned low, unsigned width) {
    envelope->tag = (unsigned)tag;
    envelope->payload = objtag_bits_(word, low, width);
    envelope->signed_payload = objtag_signed_bits_(word, low, width);
}

/* Rules: envelope.untagged */
static inline bool objtag_decoder_is_tagged(const struct objtag_decoder *decoder, uint64_t word) {
    if (decoder->layout == OBJTAG_LAYOUT_NONE) return false;
    if (decoder->layout == OBJTAG_LAYOUT_LSB) return objtag_bits_(word, 0, 1) != 0;
    return objtag_bits_(word, 63, 1) != 0;
}

/* Rules: envelope.lsb, envelope.lsb-extended, envelope.extended, envelope.seven, obfuscation.xor */
static inline void objtag_unpack_lsb_(const struct objtag_decoder *decoder, uint64_t word,
                                      struct objtag_envelope *envelope) {
    word ^= decoder->obfuscator;
    uint64_t tag = objtag_bits_(word, 1, 3);
    if (tag == 7 && decoder->release >= OBJTAG_MACOS_10_12_IOS_10)
        objtag_set_envelope_(envelope, 8 + objtag_bits_(word, 4, 8), word, 12, 52);
    else objtag_set_envelope_(envelope, tag, word, 4, 60);
}

/* Rules: envelope.msb, envelope.msb-extended, envelope.extended, envelope.seven, obfuscation.xor */
static inline void objtag_unpack_msb_(const struct objtag_decoder *decoder, uint64_t word,
                                      struct objtag_envelope *envelope) {
    word ^= decoder->obfuscator;
    uint64_t tag = objtag_bits_(word, 60, 3);
    if (tag == 7 && decoder->release >= OBJTAG_MACOS_10_12_IOS_10)
        objtag_set_envelope_(envelope, 8 + objtag_bits_(word, 52, 8), word, 0, 52);
    else objtag_set_envelope_(envelope, tag, word, 0, 60);
}

/* Rules: envelope.split, envelope.split-extended, envelope.extended, obfuscation.xor,
 * obfuscation.split-mask, obfuscation.permutation, obfuscation.upper-tags */
static inline void objtag_unpack_split_(const struct objtag_decoder *decoder, uint64_t word,
                                        struct objtag_envelope *envelope) {
    uint64_t tag = decoder->tag_by_field[objtag_bits_(word, 0, 3)];
    bool is_upper_tag = tag == 7 && objtag_bits_(word, 62, 1); /* 136 and up: not obfuscated */
    if (!is_upper_tag) word ^= decoder->obfuscator;
    if (tag == 7) objtag_set_envelope_(envelope, 8 + objtag_bits_(word, 55, 8), word, 3, 52);
    else objtag_set_envelope_(envelope, tag, word, 3, 60);
}

/* Extracts the tag and the payload of `word`. Returns false if `word` is not tagged. */
static inline bool objtag_decoder_unpack(const struct objtag_decoder *decoder, uint64_t word,
                                         struct objtag_envelope *envelope) {
    if (!objtag_decoder_is_tagged(decoder, word)) return false;
    if (decoder->layout == OBJTAG_LAYOUT_LSB) objtag_unpack_lsb_(decoder, word, envelope);
    else if (decoder->layout == OBJTAG_LAYOUT_MSB) objtag_unpack_msb_(decoder, word, envelope);
    else objtag_unpack_split_(decoder, word, envelope);
    return true;
}

/* Finds the class table indexes of `word`. Returns false if `word` is not tagged.
 * The runtime indexes the tables with the obfuscated bits.
 * Rules: slot.lsb, slot.msb, slot.split, class.look-up */
static inline bool objtag_decoder_get_slot(const struct objtag_decoder *decoder, uint64_t word,
                                           struct objtag_slot *slot) {
    struct objtag_envelope envelope;
    if (!objtag_decoder_unpack(decoder, word, &envelope)) return false;
    if (decoder->layout == OBJTAG_LAYOUT_LSB) {
        slot->basic = (unsigned)objtag_bits_(word, 0, 4);
        slot->extended = (int)objtag_bits_(word, 4, 8);
    } else if (decoder->layout == OBJTAG_LAYOUT_MSB) {
        slot->basic = (unsigned)objtag_bits_(word, 60, 4);
        slot->extended = (int)objtag_bits_(word, 52, 8);
    } else {
        slot->basic = (unsigned)objtag_bits_(word, 0, 3);
        slot->extended = (int)objtag_bits_(word, 55, 8);
    }
    if (envelope.tag < 8) slot->extended = -1;
    return true;
}

/* Payloads ----------------------------------------------------------------------------------- */

/* Rules: number.fields, number.lion, number.mountain-lion, number.whole, number.reader,
 * number.preserved, number.range */
static inline enum objtag_kind objtag_read_number_(unsigned release, uint64_t payload,
                                                   union objtag_decoded *value) {
    uint64_t type = objtag_bits_(payload, 0, 3);
    value->number.value = objtag_signed_bits_(payload, 4, 56);
    if (release < OBJTAG_MACOS_10_9_IOS_7) {
        if (objtag_bits_(payload, 0, 2)) return OBJTAG_KIND_INVALID;
        type = objtag_bits_(payload, 2, 2);
    } else if (objtag_bits_(payload, 3, 1)) { /* the preserved bit */
        if (release < OBJTAG_MACOS_10_13_IOS_11) return OBJTAG_KIND_INVALID;
        value->number.value = objtag_signed_bits_(payload, 6, 54);
    }
    if (type > OBJTAG_NUMBER_DOUBLE) return OBJTAG_KIND_INVALID;
    value->number.type = (enum objtag_number_type)type;
    return OBJTAG_KIND_NUMBER;
}

/* Rules: string.six-bit, string.five-bit */
#define OBJTAG_STRING_TABLE "eilotrm.apdnsIc ufkMShjTRxgC4013bDNvwyUL2O856P-B79AFKEWV_zGJ/HYX"

/* Rules: string.fields, string.eight-bit, string.six-bit, string.five-bit, string.ascii,
 * string.control, string.empty, string.reader */
static inline enum objtag_kind objtag_read_string_(uint64_t payload, union objtag_decoded *value) {
    size_t length = (size_t)objtag_bits_(payload, 0, 4);
    uint64_t characters = payload >> 4;
    if (length > OBJTAG_MAX_STRING_LENGTH) return OBJTAG_KIND_INVALID;
    if (length <= 7) {
        for (size_t i = 0; i < length; i++, characters >>= 8) {
            if (characters & 0x80) return OBJTAG_KIND_INVALID;
            value->string.bytes[i] = (char)(characters & 0x7f);
        }
    } else {
        unsigned width = length <= 9 ? 6 : 5;
        for (size_t i = length; i > 0; i--, characters >>= width)
            value->string.bytes[i - 1] = OBJTAG_STRING_TABLE[objtag_bits_(characters, 0, width)];
    }
    value->string.bytes[length] = '\0';
    value->string.length = length;
    return OBJTAG_KIND_STRING;
}

/* Rules: date.old, date.new, date.release, date.negative-zero */
static inline enum objtag_kind objtag_read_date_(unsigned release, uint64_t payload,
                                                 union objtag_decoded *value) {
    uint64_t ieee = payload << 4; /* the old format, and zero in the new one */
    if (release >= OBJTAG_MACOS_10_15_IOS_13 && payload != 0) {
        uint64_t exponent = (uint64_t)(objtag_signed_bits_(payload, 52, 7) + 0x3ef);
        ieee = objtag_bits_(payload, 59, 1) << 63 | exponent << 52 | objtag_bits_(payload, 0, 52);
    }
    memcpy(&value->date, &ieee, sizeof ieee);
    return OBJTAG_KIND_DATE;
}

/* Rules: index-path.fields, index-path.old, index-path.new, index-path.macos-release */
static inline enum objtag_kind objtag_read_index_path_(unsigned release, uint64_t payload,
                                                       union objtag_decoded *value) {
    bool is_new = release >= OBJTAG_MACOS_10_11_IOS_9;
    unsigned low = is_new ? 8 : 6, width = is_new ? 13 : 9, max_count = is_new ? 4 : 6;
    unsigned count = (unsigned)objtag_bits_(payload, 3, 3);
    if (objtag_bits_(payload, 0, 3) != 6 || count > max_count) return OBJTAG_KIND_INVALID;
    for (unsigned i = 0; i < count; i++)
        value->indexes.items[i] = objtag_bits_(payload, low + i * width, width);
    value->indexes.count = count;
    return OBJTAG_KIND_INDEX_PATH;
}

/* Rules: index-set.members, index-set.empty */
static inline enum objtag_kind objtag_read_index_set_(uint64_t payload,
                                                      union objtag_decoded *value) {
    size_t count = 0;
    for (unsigned index = 0; index < OBJTAG_MAX_INDEX_COUNT; index++)
        if (objtag_bits_(payload, index, 1)) value->indexes.items[count++] = index;
    value->indexes.count = count;
    return OBJTAG_KIND_INDEX_SET;
}

/* Rules: object-id.key, object-id.record */
static inline enum objtag_kind objtag_read_object_id_(uint64_t payload,
                                                      union objtag_decoded *value) {
    value->object_id.key = objtag_bits_(payload, 18, 42);
    value->object_id.index = (unsigned)objtag_bits_(payload, 1, 17);
    value->object_id.is_temporary = objtag_bits_(payload, 0, 1) != 0;
    return OBJTAG_KIND_OBJECT_ID;
}

/* Rules: xpc.uint64 */
static inline enum objtag_kind objtag_read_xpc_uint64_(uint64_t payload,
                                                       union objtag_decoded *value) {
    value->xpc_uint64 = payload;
    return OBJTAG_KIND_XPC_UINT64;
}

/* Rules: xpc.int64, xpc.int64-range */
static inline enum objtag_kind objtag_read_xpc_int64_(uint64_t payload,
                                                      union objtag_decoded *value) {
    value->xpc_int64 = objtag_signed_bits_(payload, 0, 52);
    return OBJTAG_KIND_XPC_INT64;
}

/* Returns the kind of `word`, and stores its value in the member of `value` for that kind.
 * `word` is never dereferenced, so it can be any 64 bits. */
static inline enum objtag_kind objtag_decoder_decode(const struct objtag_decoder *decoder,
                                                     uint64_t word, union objtag_decoded *value) {
    struct objtag_envelope envelope;
    if (!objtag_decoder_unpack(decoder, word, &envelope)) return OBJTAG_KIND_UNTAGGED;
    uint64_t payload = envelope.payload;
    switch (decoder->kind_by_tag[envelope.tag]) {
    case OBJTAG_KIND_NUMBER: return objtag_read_number_(decoder->release, payload, value);
    case OBJTAG_KIND_STRING: return objtag_read_string_(payload, value);
    case OBJTAG_KIND_DATE: return objtag_read_date_(decoder->release, payload, value);
    case OBJTAG_KIND_INDEX_PATH: return objtag_read_index_path_(decoder->release, payload, value);
    case OBJTAG_KIND_INDEX_SET: return objtag_read_index_set_(payload, value);
    case OBJTAG_KIND_OBJECT_ID: return objtag_read_object_id_(payload, value);
    case OBJTAG_KIND_XPC_UINT64: return objtag_read_xpc_uint64_(payload, value);
    case OBJTAG_KIND_XPC_INT64: return objtag_read_xpc_int64_(payload, value);
    default: return OBJTAG_KIND_OPAQUE;
    }
}

/* Copies the string in `word` to `buffer`, truncated to `capacity` - 1 bytes and NUL-terminated.
 * Returns the number of bytes before the terminator, which is 0 if `word` is not a string. */
static inline size_t objtag_decoder_copy_string(const struct objtag_decoder *decoder, uint64_t word,
                                                char *buffer, size_t capacity) {
    union objtag_decoded value;
    size_t length = 0;
    if (capacity == 0) return 0;
    if (objtag_decoder_decode(decoder, word, &value) == OBJTAG_KIND_STRING) {
        length = value.string.length < capacity ? value.string.length : capacity - 1;
        memcpy(buffer, value.string.bytes, length);
    }
    buffer[length] = '\0';
    return length;
}

/* The current process, on Apple's systems ---------------------------------------------------- */

#ifdef __APPLE__
#include <TargetConditionals.h>
#include <dlfcn.h>

/* Returns the latest objtag_release that the running OS includes.
 *
 * __builtin_available is used because it is also correct in a simulator and under Mac Catalyst,
 * where sysctl reports the version of the Mac. */
static inline unsigned objtag_get_running_release_(void) {
    if (__builtin_available(macOS 14.0, iOS 17.0, tvOS 17.0, watchOS 10.0, *))
        return OBJTAG_MACOS_14_IOS_17;
    if (__builtin_available(macOS 11.0, iOS 14.0, tvOS 14.0, watchOS 7.0, *))
        return OBJTAG_MACOS_11_IOS_14;
    if (__builtin_available(macOS 10.15, iOS 13.0, tvOS 13.0, watchOS 6.0, *))
        return OBJTAG_MACOS_10_15_IOS_13;
    if (__builtin_available(macOS 10.14, iOS 12.0, tvOS 12.0, watchOS 5.0, *))
        return OBJTAG_MACOS_10_14_IOS_12;
    if (__builtin_available(macOS 10.13, iOS 11.0, tvOS 11.0, watchOS 4.0, *))
        return OBJTAG_MACOS_10_13_IOS_11;
    if (__builtin_available(macOS 10.12, iOS 10.0, tvOS 10.0, watchOS 3.0, *))
        return OBJTAG_MACOS_10_12_IOS_10;
    if (__builtin_available(macOS 10.11, iOS 9.0, *)) return OBJTAG_MACOS_10_11_IOS_9;
    if (__builtin_available(macOS 10.10, iOS 8.0, *)) return OBJTAG_MACOS_10_10_IOS_8;
    if (__builtin_available(macOS 10.9, iOS 7.0, *)) return OBJTAG_MACOS_10_9_IOS_7;
    if (__builtin_available(macOS 10.8, *)) return OBJTAG_MACOS_10_8;
    if (__builtin_available(macOS 10.7, *)) return OBJTAG_MACOS_10_7;
    return 0;
}

/* Returns the value of one of the runtime's pointer-sized variables, or 0 if the OS lacks it.
 *
 * dlsym is used instead of a weak import, which links only if the SDK exports the symbol for the
 * architecture that is being built. */
static inline uintptr_t objtag_read_variable_(const char *symbol) {
    const uintptr_t *variable = (const uintptr_t *)dlsym(RTLD_DEFAULT, symbol);
    return variable ? *variable : 0;
}

static inline enum objtag_layout objtag_get_running_layout_(unsigned release) {
    /* OS X 10.7 and 10.8 export no variables. */
    if (release == OBJTAG_MACOS_10_7 || release == OBJTAG_MACOS_10_8)
        return sizeof(void *) == 8 ? OBJTAG_LAYOUT_LSB : OBJTAG_LAYOUT_NONE;
    uintptr_t tag_mask = objtag_read_variable_("objc_debug_taggedpointer_mask");
    uintptr_t slot_mask = objtag_read_variable_("objc_debug_taggedpointer_slot_mask");
    if (tag_mask == 0) return OBJTAG_LAYOUT_NONE;
    if (tag_mask == 1) return OBJTAG_LAYOUT_LSB;
    return slot_mask == 7 ? OBJTAG_LAYOUT_SPLIT : OBJTAG_LAYOUT_MSB;
}

/* Initializes `decoder` for the current process, from the Objective-C runtime's variables and the
 * OS version. The runtime sets them before any of your code runs, and never changes them. If the
 * process is 32-bit or has tagged pointers disabled, every word is reported as untagged.
 *
 * NOT async-signal-safe: dlsym and the version check can take locks. */
static inline void objtag_decoder_init_from_runtime(struct objtag_decoder *decoder) {
    unsigned release = objtag_get_running_release_();
    objtag_init_(decoder, objtag_get_running_layout_(release), release, TARGET_OS_OSX,
                 objtag_read_variable_("objc_debug_taggedpointer_obfuscator"),
                 (const uint8_t *)dlsym(RTLD_DEFAULT, "objc_debug_tag60_permutations"));
}
#endif

#endif
