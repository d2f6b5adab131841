/* A mock of the Objective-C runtime, Foundation and XPC of macOS 10.9 and later, for testing
 * adapter.c and objtag_key.h on x86_64 Linux. It implements this project's rules, so its results
 * are not evidence for them.
 *
 * MOCK_PROCESS holds "TARGET OBFUSCATOR PERMUTATION". Like Foundation, the mock aborts on an
 * unrecognized selector or an invalid receiver. It also aborts on a leak. */
#include <math.h>

#include "../../templates/c/objtag_adapter.h"
#include "CoreFoundation/CoreFoundation.h"
#include "objtag_decoder.h"

#ifndef __x86_64__
#error "objc_msgSend below relies on the x86_64 calling convention"
#endif

/* Identifies this library as the mock, and tells the adapter which target to declare. */
struct objtag_target objtag_mock_target;

/* The debug variables. The test script hides those that the release lacks. */
#define VARIABLE(infix, name) objc_debug_taggedpointer_##infix##name
#define DEFINE_VARIABLES(infix)                                                       \
    uint64_t VARIABLE(infix, mask), VARIABLE(infix, slot_mask);            \
    unsigned VARIABLE(infix, slot_shift), VARIABLE(infix, payload_lshift), \
        VARIABLE(infix, payload_rshift)
DEFINE_VARIABLES();
DEFINE_VARIABLES(ext_);
uint64_t objc_debug_taggedpointer_obfuscator;
uint8_t objc_debug_tag60_permutations[8];

#define SET_VARIABLES(infix, tag_mask, shift, slots, lshift, rshift)                               \
    VARIABLE(infix, mask) = tag_mask, VARIABLE(infix, slot_shift) = shift,                         \
                    VARIABLE(infix, slot_mask) = slots, VARIABLE(infix, payload_lshift) = lshift,  \
                    VARIABLE(infix, payload_rshift) = rshift

#define HIGH_BIT (UINT64_C(1) << 63)

typedef uint64_t id;

static struct objtag_decoder decoder;

static void require(bool condition, const char *message) {
    if (condition) return;
    fprintf(stderr, "mock Foundation: %s\n", message);
    abort();
}

static bool equals(const char *text, const char *expected) { return strcmp(text, expected) == 0; }

__attribute__((constructor)) static void init_mock(void) {
    char *process_text = getenv("MOCK_PROCESS");
    struct objtag_process process;
    require(process_text, "set MOCK_PROCESS to \"TARGET OBFUSCATOR PERMUTATION\"");
    objtag_parse_process(process_text, &process);
    const struct objtag_target *target = &process.target;
    objtag_mock_target = *target;
    objc_debug_taggedpointer_obfuscator = process.obfuscator;
    memcpy(objc_debug_tag60_permutations, process.permutation, 8);
    const struct objtag_decoder_config config = {
        target->arch,  target->os,         target->environment, target->major,
        target->minor, process.obfuscator, process.permutation,
    };
    objtag_decoder_init(&decoder, &config);
    if (getenv("OBJC_DISABLE_TAGGED_POINTERS")) return;
    if (decoder.layout == OBJTAG_LAYOUT_LSB) {
        SET_VARIABLES(, 1, 0, 0xf, 0, 4);
        SET_VARIABLES(ext_, 0xf, 4, 0xff, 0, 12);
    } else if (decoder.layout == OBJTAG_LAYOUT_MSB) {
        SET_VARIABLES(, HIGH_BIT, 60, 0xf, 4, 4);
        SET_VARIABLES(ext_, UINT64_C(0xf) << 60, 52, 0xff, 12, 12);
    } else {
        SET_VARIABLES(, HIGH_BIT, 0, 7, 1, 4);
        SET_VARIABLES(ext_, HIGH_BIT | 7, 55, 0xff, 9, 12);
    }
}

/* Classes and the heap ----------------------------------------------------------------------- */

static struct class {
    const char *name;
    enum objtag_kind kind;
    bool initialized; /* words of this class have no class until it is initialized */
} classes[] = {
    {"NSNumber", OBJTAG_KIND_NUMBER, false},
    {"NSString", OBJTAG_KIND_STRING, false},
    {"NSDate", OBJTAG_KIND_DATE, false},
    {"NSIndexPath", OBJTAG_KIND_INDEX_PATH, false},
    {"NSIndexSet", OBJTAG_KIND_INDEX_SET, false},
    {"NSMutableIndexSet", OBJTAG_KIND_UNTAGGED, false},
    {"NSDictionary", OBJTAG_KIND_UNTAGGED, false},
    {"NSAtom", OBJTAG_KIND_OPAQUE, true},
    {"OS_xpc_uint64", OBJTAG_KIND_XPC_UINT64, true},
    {"OS_xpc_int64", OBJTAG_KIND_XPC_INT64, true},
};

enum { CLASS_COUNT = sizeof classes / sizeof *classes, HEAP_SIZE = 64 };

static struct object {
    char text[OBJTAG_MAX_ITEMS];
    uint64_t members;
    bool has_large_member;
} heap[HEAP_SIZE];

static size_t object_count, pool_count, unreleased_count;

static struct object *allocate(void) {
    require(pool_count > 0, "no autorelease pool is in place");
    require(object_count < HEAP_SIZE, "the autorelease pool is never drained");
    heap[object_count] = (struct object){0};
    return &heap[object_count++];
}

void *objc_autoreleasePoolPush(void) { return pool_count++, heap; }

void objc_autoreleasePoolPop(void *pool) {
    require(pool == heap && pool_count-- == 1, "unbalanced autorelease pool push and pop");
    require(unreleased_count == 0, "an object that the adapter owns is never released");
    object_count = 0;
}

const char *sel_registerName(const char *name) { return name; }

struct class *objc_getClass(const char *name) {
    for (size_t i = 0; i < CLASS_COUNT; i++)
        if (equals(classes[i].name, name)) return &classes[i];
    return NULL;
}

struct class *object_getClass(id object) {
    struct objtag_envelope envelope;
    require(objtag_decoder_unpack(&decoder, object, &envelope), "an untagged word is dereferenced");
    if (envelope.tag == 0) return objc_getClass("NSAtom");
    enum objtag_kind kind = decoder.kind_by_tag[envelope.tag];
    for (size_t i = 0; i < CLASS_COUNT && kind != OBJTAG_KIND_OPAQUE; i++)
        if (classes[i].kind == kind && classes[i].initialized) return &classes[i];
    return NULL;
}

/* Creating objects --------------------------------------------------------------------------- */

static id create_tagged(uint64_t tag, uint64_t payload) {
    bool extended = tag >= 8;
    uint64_t field = objc_debug_tag60_permutations[extended ? 7 : tag], word;
    if (decoder.layout == OBJTAG_LAYOUT_LSB)
        word = 1 | field << 1 | (extended ? (tag - 8) << 4 | payload << 12 : payload << 4);
    else if (decoder.layout == OBJTAG_LAYOUT_MSB)
        word = HIGH_BIT | field << 60 | (extended ? (tag - 8) << 52 : 0) | payload;
    else word = HIGH_BIT | field | (extended ? (tag - 8) << 55 : 0) | payload << 3;
    return word ^ decoder.obfuscator;
}

static id create_heap_object(void) { return (id)allocate(); }

static id create_integer(enum objtag_number_type type, int64_t value) {
    const int64_t limit = INT64_C(1) << 55;
    if (value <= -limit || value >= limit) return create_heap_object();
    return create_tagged(3, (uint64_t)value << 8 >> 4 | type);
}

static id create_float(enum objtag_number_type type, double value) {
    if (!(fabs(value) < 0x1p55) || value != trunc(value) || (value == 0 && signbit(value)))
        return create_heap_object();
    return create_integer(type, (int64_t)value);
}

static id create_string(const char *bytes, size_t length) {
    static const char table[] = OBJTAG_STRING_TABLE;
    uint64_t packed = 0;
    unsigned width = length <= 9 ? 6 : 5;
    bool fits = decoder.kind_by_tag[2] == OBJTAG_KIND_STRING && length >= 1 && length <= 11;
    for (size_t i = 0; fits && i < length; i++) {
        const char *entry = memchr(table, bytes[i], 1u << width);
        fits = length <= 7 ? bytes[i] >= 0 : entry != NULL;
        if (length <= 7) packed |= (uint64_t)bytes[i] << 8 * i;
        else if (fits) packed = packed << width | (uint64_t)(entry - table);
    }
    if (fits) return create_tagged(2, packed << 4 | length);
    struct object *object = allocate();
    memcpy(object->text, bytes, length);
    return (id)object;
}

static id create_date(double seconds) {
    uint64_t ieee;
    memcpy(&ieee, &seconds, sizeof ieee);
    if (decoder.release < OBJTAG_MACOS_10_15_IOS_13)
        return ieee & 15 ? create_heap_object() : create_tagged(6, ieee >> 4);
    if (seconds == 0) return create_tagged(6, signbit(seconds) ? UINT64_MAX >> 4 : 0);
    bool in_range = fabs(seconds) >= 0x1p-80 && fabs(seconds) < 0x1p48;
    if (!in_range || seconds == 0x1p-16 || seconds == 63113904000 || seconds == -63114076800)
        return create_heap_object();
    uint64_t exponent = ((ieee >> 52) - 0x3ef) & 0x7f;
    return create_tagged(6, ieee >> 63 << 59 | exponent << 52 | ieee << 12 >> 12);
}

static id create_path(const uint64_t *indexes, size_t count) {
    bool wide = decoder.release >= OBJTAG_MACOS_10_11_IOS_9;
    unsigned first = wide ? 8 : 6, width = wide ? 13 : 9;
    uint64_t payload = count << 3 | 6;
    if (count > (wide ? 4 : 6)) return create_heap_object();
    for (size_t i = 0; i < count; i++) {
        if (indexes[i] >> width) return create_heap_object();
        payload |= indexes[i] << (first + i * width);
    }
    return create_tagged(4, payload);
}

static id create_set(const struct object *mutable) {
    bool fits = decoder.kind_by_tag[19] == OBJTAG_KIND_INDEX_SET && !mutable->has_large_member;
    return fits ? create_tagged(19, mutable->members) : create_heap_object();
}

static id get_version_field(const char *key) {
    char version[32];
    snprintf(version, sizeof version, "%u.%u.1", objtag_mock_target.major,
             objtag_mock_target.minor);
    const char *value = equals(key, "ProductVersion") ? version : "mock";
    return create_string(value, strlen(value));
}

/* XPC ---------------------------------------------------------------------------------------- */

id mock_xpc_uint64_create(uint64_t value) {
    bool fits = decoder.kind_by_tag[12] == OBJTAG_KIND_XPC_UINT64 && value < UINT64_C(1) << 52;
    unreleased_count++;
    return fits ? create_tagged(12, value) : create_heap_object();
}

id mock_xpc_int64_create(int64_t value) {
    const int64_t limit = INT64_C(1) << 51;
    bool fits = decoder.kind_by_tag[13] == OBJTAG_KIND_XPC_INT64 && value > -limit && value < limit;
    unreleased_count++;
    return fits ? create_tagged(13, (uint64_t)value << 12 >> 12) : create_heap_object();
}

static union objtag_decoded decode_xpc(id word, enum objtag_kind kind) {
    union objtag_decoded value;
    require(objtag_decoder_decode(&decoder, word, &value) == kind,
            "an XPC value is read as another type");
    return value;
}

uint64_t mock_xpc_uint64_get_value(id word) {
    return decode_xpc(word, OBJTAG_KIND_XPC_UINT64).xpc_uint64;
}

int64_t mock_xpc_int64_get_value(id word) {
    return decode_xpc(word, OBJTAG_KIND_XPC_INT64).xpc_int64;
}

/* Messages ----------------------------------------------------------------------------------- */

static const char *get_text(id string) {
    union objtag_decoded value;
    if (objtag_decoder_decode(&decoder, string, &value) != OBJTAG_KIND_STRING)
        return ((struct object *)string)->text;
    return memcpy(allocate()->text, value.string.bytes, value.string.length);
}

static id send_to_class(struct class *class, const char *name, uint64_t a, uint64_t b, double x) {
    float narrow;
    memcpy(&narrow, &x, sizeof narrow);
    class->initialized = true;
    if (equals(name, "alloc")) return unreleased_count++, create_heap_object();
#define METHOD(class_name, selector, result) \
    if (equals(class->name, class_name) && equals(name, selector)) return result
    METHOD("NSNumber", "numberWithChar:", create_integer(OBJTAG_NUMBER_CHAR, (int8_t)a));
    METHOD("NSNumber", "numberWithShort:", create_integer(OBJTAG_NUMBER_SHORT, (int16_t)a));
    METHOD("NSNumber", "numberWithInt:", create_integer(OBJTAG_NUMBER_INT, (int32_t)a));
    METHOD("NSNumber", "numberWithLong:", create_integer(OBJTAG_NUMBER_LONG, (int64_t)a));
    METHOD("NSNumber", "numberWithUnsignedChar:", create_integer(OBJTAG_NUMBER_SHORT, (uint8_t)a));
    METHOD("NSNumber", "numberWithUnsignedShort:", create_integer(OBJTAG_NUMBER_INT, (uint16_t)a));
    METHOD("NSNumber", "numberWithUnsignedInt:", create_integer(OBJTAG_NUMBER_LONG, (uint32_t)a));
    METHOD("NSNumber", "numberWithUnsignedLong:",
           create_integer(OBJTAG_NUMBER_LONG, a & HIGH_BIT ? INT64_MAX : (int64_t)a));
    METHOD("NSNumber", "numberWithBool:", create_heap_object());
    METHOD("NSNumber", "numberWithFloat:", create_float(OBJTAG_NUMBER_FLOAT, narrow));
    METHOD("NSNumber", "numberWithDouble:", create_float(OBJTAG_NUMBER_DOUBLE, x));
    METHOD("NSDate", "dateWithTimeIntervalSinceReferenceDate:", create_date(x));
    METHOD("NSIndexPath", "indexPathWithIndexes:length:", create_path((const uint64_t *)a, b));
    METHOD("NSMutableIndexSet", "indexSet", create_heap_object());
    /* As on an old release, .SystemVersionPlatform.plist does not exist. */
    METHOD("NSDictionary", "dictionaryWithContentsOfFile:",
           equals(get_text(a), "/System/Library/CoreServices/SystemVersion.plist")
               ? create_heap_object()
               : 0);
    require(false, name);
    return 0;
}

static id send_to_heap(struct object *self, const char *name, uint64_t a, uint64_t b, uint64_t c) {
    if (equals(name, "initWithBytes:length:encoding:") && c == 4)
        return create_string((const char *)a, b);
    if (equals(name, "initWithIndexSet:")) return create_set((const struct object *)a);
    if (equals(name, "objectForKey:")) return get_version_field(get_text(a));
    require(equals(name, "addIndex:") && a < INT64_MAX, name);
    if (a < OBJTAG_MAX_INDEX_COUNT) self->members |= UINT64_C(1) << a;
    else self->has_large_member = true;
    return 0;
}

static uint64_t find_first_member(const union objtag_decoded *set, uint64_t min_index) {
    for (size_t i = 0; i < set->indexes.count; i++)
        if (set->indexes.items[i] >= min_index) return set->indexes.items[i];
    return INT64_MAX;
}

/* Foundation validates less than objtag_decoder.h. These are its results for an invalid word. */
static uint64_t send_to_invalid(id word, const char *name) {
    struct objtag_envelope envelope;
    objtag_decoder_unpack(&decoder, word, &envelope);
    uint64_t payload = envelope.payload;
    if (envelope.tag == 2 && equals(name, "length")) return payload & 15;
    if (envelope.tag == 2 && equals(name, "characterAtIndex:")) return 0x80;
    if (envelope.tag == 4 && equals(name, "length") && (payload & 7) == 6) return payload >> 3 & 7;
    if (envelope.tag == 3 && equals(name, "objCType") && (payload & 7) <= 5) return (id) "q";
    if (envelope.tag == 3 && equals(name, "longLongValue")) return payload >> 4;
    require(false, name);
    return 0;
}

static uint64_t send_to_word(id word, const char *name, uint64_t a, double *real_result) {
    static const char *const encodings[] = {"c", "s", "i", "q", "f", "d"};
    union objtag_decoded value;
    enum objtag_kind kind = objtag_decoder_decode(&decoder, word, &value);
    require(object_getClass(word), "a message is sent to a word that has no class");
    if (kind == OBJTAG_KIND_INVALID) return send_to_invalid(word, name);
#define READER(receiver, selector, result) \
    if (kind == receiver && equals(name, selector)) return (uint64_t)(result)
    READER(OBJTAG_KIND_NUMBER, "objCType", encodings[value.number.type]);
    READER(OBJTAG_KIND_NUMBER, "longLongValue", value.number.value);
    READER(OBJTAG_KIND_STRING, "length", value.string.length);
    READER(OBJTAG_KIND_STRING, "characterAtIndex:", value.string.bytes[a]);
    READER(OBJTAG_KIND_INDEX_PATH, "length", value.indexes.count);
    READER(OBJTAG_KIND_INDEX_PATH, "indexAtPosition:", value.indexes.items[a]);
    READER(OBJTAG_KIND_INDEX_SET, "firstIndex", find_first_member(&value, 0));
    READER(OBJTAG_KIND_INDEX_SET, "indexGreaterThanIndex:", find_first_member(&value, a + 1));
    require(kind == OBJTAG_KIND_DATE && equals(name, "timeIntervalSinceReferenceDate"), name);
    *real_result = value.date;
    return 0;
}

/* Takes every argument register and sets both result registers, so that one function can be called
 * through any method's type. An incorrect type in the adapter gives an incorrect value. */
struct registers {
    uint64_t rax;
    double xmm0;
} objc_msgSend(id self, const char *name, uint64_t a, uint64_t b, uint64_t c, double x) {
    struct registers result = {0, 0};
    struct objtag_envelope envelope;
    if (!self) return result;
    if (equals(name, "autorelease"))
        require(unreleased_count-- > 0, "over-release"), result.rax = self;
    else if (equals(name, "UTF8String")) result.rax = (id)get_text(self);
    else if (objtag_decoder_unpack(&decoder, self, &envelope))
        result.rax = send_to_word(self, name, a, &result.xmm0);
    else if (self - (id)classes < sizeof classes)
        result.rax = send_to_class((struct class *)self, name, a, b, x);
    else result.rax = send_to_heap((struct object *)self, name, a, b, c);
    return result;
}

/* CoreFoundation, which needs no autorelease pool --------------------------------------------- */

static size_t owned_count;

/* With tagged pointers disabled, every object is on the heap, and only strings store a value. */
static CFTypeRef return_owned(id object, const char *text) {
    if (!objc_debug_taggedpointer_mask) object = (id)strcpy(allocate()->text, text);
    owned_count++, pool_count--;
    return (CFTypeRef)object;
}

CFNumberRef CFNumberCreate(CFAllocatorRef allocator, long type, const void *value) {
    require(!allocator && (type == kCFNumberSInt32Type || type == kCFNumberSInt64Type),
            "CFNumberCreate");
    pool_count++;
    if (type == kCFNumberSInt32Type)
        return return_owned(create_integer(OBJTAG_NUMBER_INT, *(const int32_t *)value), "");
    return return_owned(create_integer(OBJTAG_NUMBER_LONG, *(const int64_t *)value), "");
}

CFStringRef CFStringCreateWithCString(CFAllocatorRef allocator, const char *text,
                                      unsigned encoding) {
    require(!allocator && encoding == kCFStringEncodingASCII, "CFStringCreateWithCString");
    pool_count++;
    return return_owned(create_string(text, strlen(text)), text);
}

CFDateRef CFDateCreate(CFAllocatorRef allocator, double seconds) {
    require(!allocator, "CFDateCreate");
    pool_count++;
    return return_owned(create_date(seconds), "");
}

unsigned char CFStringGetCString(CFStringRef string, char *buffer, long size, unsigned encoding) {
    require(encoding == kCFStringEncodingASCII, "CFStringGetCString");
    pool_count++;
    const char *text = get_text((id)string);
    pool_count--;
    return snprintf(buffer, (size_t)size, "%s", text) < size;
}

void CFRelease(CFTypeRef object) { require(object && owned_count-- > 0, "over-release"); }

__attribute__((destructor)) static void check_leaks(void) {
    require(!owned_count, "an object is never released");
}
