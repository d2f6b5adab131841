/* An objtag adapter for the system's Objective-C runtime and Foundation. See README.md.
 *
 * Both are loaded at run time, so that one build serves every release and needs no SDK header. */
#include <dlfcn.h>
#include <inttypes.h>

#include "../templates/c/objtag_adapter.h"

typedef struct objc_object *id;
typedef struct objc_selector *SEL;
typedef unsigned long NSUInteger;

static const NSUInteger NSUTF8StringEncoding = 4, NSNotFound = INT64_MAX;

/* The platform ------------------------------------------------------------------------------- */

struct platform {
    const char *runtime, *foundation, *system; /* the libraries' paths */
    const char *root;                          /* the path prefix of /System */
    const char *arch, *os, *environment;
};

#ifdef __APPLE__
static struct platform find_platform(void) {
    struct platform platform = {
        .runtime = "/usr/lib/libobjc.A.dylib",
        .foundation = "/System/Library/Frameworks/Foundation.framework/Foundation",
        .system = "/usr/lib/libSystem.B.dylib",
    };
    /* The architecture is the build's, not the machine's: Rosetta runs the x86_64 runtime. */
#if defined(__x86_64__)
    platform.arch = "x86_64";
#elif defined(__arm64e__)
    platform.arch = "arm64e";
#elif defined(__arm64__) && defined(__LP64__)
    platform.arch = "arm64";
#else
#error "32-bit processes have no tagged pointers"
#endif
#if defined(__ENVIRONMENT_MAC_OS_X_VERSION_MIN_REQUIRED__)
    platform.root = "", platform.os = "macos", platform.environment = "";
#elif defined(__ENVIRONMENT_IPHONE_OS_VERSION_MIN_REQUIRED__) && __APPLE_EMBEDDED_SIMULATOR__
    platform.root = getenv("IPHONE_SIMULATOR_ROOT");
    platform.os = "ios", platform.environment = "-simulator";
#else
#error "build for macOS or for the iOS simulator"
#endif
    return platform;
}
#else
#include "test/platform.h"
#endif

/* The runtime -------------------------------------------------------------------------------- */

/* The runtime's debug variables for either basic or extended tags. */
struct tag_variables {
    uint64_t mask, slot_mask;
    unsigned slot_shift, payload_lshift, payload_rshift;
};

static struct {
    void *library;
    id (*get_class)(const char *name);
    id (*get_object_class)(id object);
    SEL (*register_selector)(const char *name);
    void (*send)(void);
    void *(*push_pool)(void);
    void (*pop_pool)(void *pool);
    struct tag_variables basic, extended;
    uint64_t obfuscator;
    uint8_t permutation[8];
} objc = {.permutation = {0, 1, 2, 3, 4, 5, 6, 7}};

/* libSystem, which re-exports libxpc and libc. */
static void *system_library;

/* XPC's values are objects too, but C functions create and read them. */
static struct {
    id (*create_uint64)(uint64_t value);
    id (*create_int64)(int64_t value);
    uint64_t (*read_uint64)(id object);
    int64_t (*read_int64)(id object);
} xpc;

/* objc_msgSend must be called through the method's exact type. A variadic call would put arguments
 * on the stack on arm64, and widen a float. */
#define SEND(Result, receiver, name)                                                               \
    ((Result(*)(id, SEL))objc.send)(receiver, objc.register_selector(name))
#define SEND1(Result, receiver, name, A, a) \
    ((Result (*)(id, SEL, A))objc.send)(receiver, objc.register_selector(name), (A)(a))

__attribute__((noreturn)) static void fail(const char *message, const char *detail) {
    fprintf(stderr, "foundation adapter: %s%s\n", message, detail);
    exit(2);
}

static void *open_library(const char *path) {
    void *library = dlopen(path, RTLD_NOW);
    if (!library) fail("cannot load a library: ", dlerror());
    return library;
}

static void *require_symbol(void *library, const char *symbol) {
    void *address = dlsym(library, symbol);
    if (!address) fail("macOS 10.9 or later is required: missing symbol ", symbol);
    return address;
}

static void *require_runtime_symbol(const char *symbol) {
    return require_symbol(objc.library, symbol);
}

static const void *require_variable(const char *infix, const char *field) {
    char symbol[64];
    snprintf(symbol, sizeof symbol, "objc_debug_taggedpointer_%s%s", infix, field);
    return require_runtime_symbol(symbol);
}

static struct tag_variables read_tag_variables(const char *infix) {
    return (struct tag_variables){
        .mask = *(const uint64_t *)require_variable(infix, "mask"),
        .slot_mask = *(const uint64_t *)require_variable(infix, "slot_mask"),
        .slot_shift = *(const unsigned *)require_variable(infix, "slot_shift"),
        .payload_lshift = *(const unsigned *)require_variable(infix, "payload_lshift"),
        .payload_rshift = *(const unsigned *)require_variable(infix, "payload_rshift"),
    };
}

static void load_runtime(const struct platform *platform) {
    open_library(platform->foundation);
    objc.library = open_library(platform->runtime);
    objc.get_class = (id (*)(const char *))require_runtime_symbol("objc_getClass");
    objc.get_object_class = (id (*)(id))require_runtime_symbol("object_getClass");
    objc.register_selector = (SEL (*)(const char *))require_runtime_symbol("sel_registerName");
    objc.send = (void (*)(void))require_runtime_symbol("objc_msgSend");
    objc.push_pool = (void *(*)(void))require_runtime_symbol("objc_autoreleasePoolPush");
    objc.pop_pool = (void (*)(void *))require_runtime_symbol("objc_autoreleasePoolPop");
    system_library = open_library(platform->system);
    xpc.create_uint64 = (id (*)(uint64_t))require_symbol(system_library, "xpc_uint64_create");
    xpc.create_int64 = (id (*)(int64_t))require_symbol(system_library, "xpc_int64_create");
    xpc.read_uint64 = (uint64_t (*)(id))require_symbol(system_library, "xpc_uint64_get_value");
    xpc.read_int64 = (int64_t (*)(id))require_symbol(system_library, "xpc_int64_get_value");
    objc.basic = read_tag_variables("");
    if (!objc.basic.mask)
        fail("tagged pointers are disabled: unset ", "OBJC_DISABLE_TAGGED_POINTERS");

    /* These three were added in macOS 10.12, 10.14 and 11 (arm64 only). */
    if (dlsym(objc.library, "objc_debug_taggedpointer_ext_mask"))
        objc.extended = read_tag_variables("ext_");
    const uint64_t *obfuscator = dlsym(objc.library, "objc_debug_taggedpointer_obfuscator");
    if (obfuscator) objc.obfuscator = *obfuscator;
    const uint8_t *permutation = dlsym(objc.library, "objc_debug_tag60_permutations");
    if (permutation) memcpy(objc.permutation, permutation, 7); /* tag 7 is never permuted */
}

static id require_class(const char *name) {
    id class = objc.get_class(name);
    if (!class) fail("Foundation has no class ", name);
    return class;
}

/* The envelope, from the debug variables ------------------------------------------------------- */

static bool is_tagged(uint64_t word) { return word & objc.basic.mask; }

static bool is_extended(uint64_t word) {
    uint64_t mask = objc.extended.mask;
    return mask && ((word ^ objc.obfuscator) & mask) == mask;
}

static uint64_t get_slot(const struct tag_variables *variables, uint64_t word) {
    return word >> variables->slot_shift & variables->slot_mask;
}

static uint64_t get_payload(const struct tag_variables *variables, uint64_t word) {
    return (word ^ objc.obfuscator) << variables->payload_lshift >> variables->payload_rshift;
}

static unsigned get_basic_tag(uint64_t deobfuscated) {
    /* The slot includes the tag bit as its bit 0 in the lsb layout, and as its bit 3 in msb. */
    uint64_t field = get_slot(&objc.basic, deobfuscated) >> (objc.basic.mask & 1) & 7;
    unsigned tag = 0;
    while (tag < 7 && objc.permutation[tag] != field) tag++;
    return tag;
}

static void answer_unpack(uint64_t word) {
    bool has_extended_tag = is_extended(word), is_split = objc.basic.slot_mask == 7;
    const struct tag_variables *variables = has_extended_tag ? &objc.extended : &objc.basic;
    /* The variables do not express that the split layout's tags from 136 are not obfuscated. */
    bool is_upper = is_split && has_extended_tag && get_slot(variables, word) >= 128;
    uint64_t deobfuscated = is_upper ? word : word ^ objc.obfuscator;
    uint64_t tag =
        has_extended_tag ? 8 + get_slot(variables, deobfuscated) : get_basic_tag(deobfuscated);
    objtag_reply("envelope");
    objtag_put_unsigned(tag);
    objtag_put_hex(deobfuscated << variables->payload_lshift >> variables->payload_rshift);
    objtag_put_signed((int64_t)(deobfuscated << variables->payload_lshift) >>
                      variables->payload_rshift);
}

static void answer_slot(uint64_t word) {
    objtag_reply("slot");
    objtag_put_unsigned(get_slot(&objc.basic, word));
    if (is_extended(word)) objtag_put_unsigned(get_slot(&objc.extended, word));
    else objtag_put("-");
}

/* Creating objects. Each is autoreleased, or nil if no such object can exist. ----------------- */

static bool equals(const char *text, const char *expected) { return strcmp(text, expected) == 0; }

static id create_number(const struct objtag_value *value) {
    id class = require_class("NSNumber");
#define NUMBER(name, selector, Type, field) \
    if (equals(value->type, name)) return SEND1(id, class, selector, Type, value->field)
    NUMBER("char", "numberWithChar:", signed char, integer);
    NUMBER("short", "numberWithShort:", short, integer);
    NUMBER("int", "numberWithInt:", int, integer);
    NUMBER("long", "numberWithLong:", long, integer);
    NUMBER("uchar", "numberWithUnsignedChar:", unsigned char, natural);
    NUMBER("ushort", "numberWithUnsignedShort:", unsigned short, natural);
    NUMBER("uint", "numberWithUnsignedInt:", unsigned, natural);
    NUMBER("ulong", "numberWithUnsignedLong:", unsigned long, natural);
    NUMBER("bool", "numberWithBool:", bool, integer);
    NUMBER("float", "numberWithFloat:", float, real);
    NUMBER("double", "numberWithDouble:", double, real);
#undef NUMBER
    return NULL;
}

/* Passes a length, to preserve NUL. Copies the bytes, because a no-copy string can be indirect. */
static id create_string(const char *utf8, size_t length) {
    /* Foundation drops one byte-order mark at the start, so add one if the text starts with one. */
    char prefixed[OBJTAG_MAX_LINE] = "\xef\xbb\xbf";
    if (length >= 3 && memcmp(utf8, prefixed, 3) == 0) {
        memcpy(prefixed + 3, utf8, length);
        utf8 = prefixed;
        length += 3;
    }
    id string = ((id(*)(id, SEL, const void *, NSUInteger, NSUInteger))objc.send)(
        SEND(id, require_class("NSString"), "alloc"),
        objc.register_selector("initWithBytes:length:encoding:"), utf8, length,
        NSUTF8StringEncoding);
    return SEND(id, string, "autorelease");
}

static id create_date(double seconds) {
    id class = require_class("NSDate");
    return SEND1(id, class, "dateWithTimeIntervalSinceReferenceDate:", double, seconds);
}

static id create_path(const uint64_t *indexes, size_t count) {
    return ((id(*)(id, SEL, const void *, NSUInteger))objc.send)(
        require_class("NSIndexPath"), objc.register_selector("indexPathWithIndexes:length:"),
        indexes, count);
}

/* A mutable set is never tagged, but an immutable one made from it can be. */
static id create_set(const uint64_t *members, size_t count) {
    id mutable = SEND(id, require_class("NSMutableIndexSet"), "indexSet");
    for (size_t i = 0; i < count; i++) {
        if (members[i] >= NSNotFound) return NULL; /* addIndex: would raise an exception */
        SEND1(void, mutable, "addIndex:", NSUInteger, members[i]);
    }
    id allocated = SEND(id, require_class("NSIndexSet"), "alloc");
    return SEND(id, SEND1(id, allocated, "initWithIndexSet:", id, mutable), "autorelease");
}

static id create_xpc_uint64(uint64_t value) {
    return SEND(id, xpc.create_uint64(value), "autorelease");
}

static id create_xpc_int64(int64_t value) {
    return SEND(id, xpc.create_int64(value), "autorelease");
}

static id create_object(const struct objtag_value *value) {
    if (equals(value->type, "string")) return create_string(value->text, value->count);
    if (equals(value->type, "date")) return create_date(value->real);
    if (equals(value->type, "index-path")) return create_path(value->items, value->count);
    if (equals(value->type, "index-set")) return create_set(value->items, value->count);
    if (equals(value->type, "xpc-uint64")) return create_xpc_uint64(value->natural);
    if (equals(value->type, "xpc-int64")) return create_xpc_int64(value->integer);
    return create_number(value);
}

static void answer_encode(const struct objtag_value *value) {
    uint64_t word = (uintptr_t)create_object(value);
    if (is_tagged(word)) {
        objtag_reply("word");
        objtag_put_hex(word);
    } else {
        objtag_reply("heap");
    }
}

/* Reading objects. A word on which Foundation would trap is reported as invalid instead. */

/* Nil for a kind that this release does not tag. */
static struct {
    id number, string, date, path, set, xpc_uint64, xpc_int64;
} tagged_class;

static id get_class_if_tagged(id object) {
    return is_tagged((uintptr_t)object) ? objc.get_object_class(object) : NULL;
}

/* Some classes register their tag only when first used, so use each before any word is read. */
static void find_tagged_classes(void) {
    const uint64_t one = 1;
    id number = SEND1(id, require_class("NSNumber"), "numberWithInt:", int, 1);
    tagged_class.number = get_class_if_tagged(number);
    tagged_class.string = get_class_if_tagged(create_string("a", 1));
    tagged_class.date = get_class_if_tagged(create_date(1));
    tagged_class.path = get_class_if_tagged(create_path(&one, 1));
    tagged_class.set = get_class_if_tagged(create_set(&one, 1));
    tagged_class.xpc_uint64 = get_class_if_tagged(create_xpc_uint64(1));
    tagged_class.xpc_int64 = get_class_if_tagged(create_xpc_int64(1));
}

static const char *get_type_name(char encoding) {
    switch (encoding) {
    case 'c': return "char";
    case 's': return "short";
    case 'i': return "int";
    case 'q': return "long";
    case 'f': return "float";
    case 'd': return "double";
    default: return "?";
    }
}

static void read_number(id number) {
    if ((get_payload(&objc.basic, (uintptr_t)number) & 7) > 5) {
        objtag_reply("invalid");
        return;
    }
    objtag_reply("number");
    objtag_put(get_type_name(*SEND(const char *, number, "objCType")));
    objtag_put_signed(SEND(long long, number, "longLongValue"));
}

static void read_string(id string) {
    char text[16];
    NSUInteger length = SEND(NSUInteger, string, "length");
    if (length > sizeof text) {
        objtag_reply("invalid");
        return;
    }
    for (NSUInteger i = 0; i < length; i++) {
        uint16_t character = SEND1(uint16_t, string, "characterAtIndex:", NSUInteger, i);
        if (character > 0x7f) { /* no encoding is defined for it */
            objtag_reply("invalid");
            return;
        }
        text[i] = (char)character;
    }
    objtag_reply("string");
    objtag_put_text(text, length);
}

static void read_date(id date) {
    objtag_reply("date");
    objtag_put_double(SEND(double, date, "timeIntervalSinceReferenceDate"));
}

static void read_path(id path) {
    if ((get_payload(&objc.basic, (uintptr_t)path) & 7) != 6) {
        objtag_reply("invalid");
        return;
    }
    uint64_t indexes[8] = {0};
    NSUInteger length = SEND(NSUInteger, path, "length");
    /* A length is safe to read if Foundation itself tags a path that long. */
    if (length > 8 || !is_tagged((uintptr_t)create_path(indexes, length))) {
        objtag_reply("invalid");
        return;
    }
    for (NSUInteger i = 0; i < length; i++)
        indexes[i] = SEND1(NSUInteger, path, "indexAtPosition:", NSUInteger, i);
    objtag_reply("index-path");
    objtag_put_list(indexes, length);
}

static void read_set(id set) {
    uint64_t members[64];
    size_t count = 0;
    NSUInteger member = SEND(NSUInteger, set, "firstIndex");
    for (; member != NSNotFound && count < 64; count++) {
        members[count] = member;
        member = SEND1(NSUInteger, set, "indexGreaterThanIndex:", NSUInteger, member);
    }
    objtag_reply("index-set");
    objtag_put_list(members, count);
}

static void read_xpc_uint64(id integer) {
    objtag_reply("xpc-uint64");
    objtag_put_unsigned(xpc.read_uint64(integer));
}

static void read_xpc_int64(id integer) {
    objtag_reply("xpc-int64");
    objtag_put_signed(xpc.read_int64(integer));
}

/* No message is sent to other classes: their payloads point into memory or tables of another
 * process. */
static void answer_decode(uint64_t word) {
    id object = (id)(uintptr_t)word, class = objc.get_object_class(object);
    if (!class) objtag_reply("opaque");
    else if (class == tagged_class.number) read_number(object);
    else if (class == tagged_class.string) read_string(object);
    else if (class == tagged_class.date) read_date(object);
    else if (class == tagged_class.path) read_path(object);
    else if (class == tagged_class.set) read_set(object);
    else if (class == tagged_class.xpc_uint64) read_xpc_uint64(object);
    else if (class == tagged_class.xpc_int64) read_xpc_int64(object);
    else objtag_reply("opaque");
}

/* Requests and the declaration --------------------------------------------------------------- */

static struct objtag_process current_process;

static bool is_current_process(const struct objtag_process *process) {
    const struct objtag_target *requested = &process->target, *current = &current_process.target;
    return equals(requested->arch, current->arch) && equals(requested->os, current->os) &&
           requested->major == current->major && requested->minor == current->minor &&
           equals(requested->environment, current->environment) &&
           process->obfuscator == objc.obfuscator &&
           memcmp(process->permutation, objc.permutation, sizeof objc.permutation) == 0;
}

static void answer(const struct objtag_request *request) {
    if (!is_current_process(&request->process)) return;
    void *pool = objc.push_pool();
    if (request->operation == OBJTAG_ENCODE) answer_encode(&request->value);
    else if (!is_tagged(request->word)) objtag_reply("untagged");
    else if (request->operation == OBJTAG_DECODE) answer_decode(request->word);
    else if (request->operation == OBJTAG_UNPACK) answer_unpack(request->word);
    else answer_slot(request->word);
    objc.pop_pool(pool);
}

static id read_system_file(const char *root, const char *name) {
    char path[2048];
    snprintf(path, sizeof path, "%s/System/Library/CoreServices/%s", root, name);
    id class = require_class("NSDictionary"), string = create_string(path, strlen(path));
    return SEND1(id, class, "dictionaryWithContentsOfFile:", id, string);
}

/* In SystemVersion.plist, a program built with an older SDK sees macOS 11 as 10.16 and 26 as 16. */
static const char *read_version_field(const char *root, const char *key) {
    if (!root) fail("run this inside the simulator, with ", "xcrun simctl spawn");
    id version = read_system_file(root, ".SystemVersionPlatform.plist");
    if (!version) version = read_system_file(root, "SystemVersion.plist");
    id value = SEND1(id, version, "objectForKey:", id, create_string(key, strlen(key)));
    if (!value) fail("cannot find in SystemVersion.plist: ", key);
    return SEND(const char *, value, "UTF8String");
}

static bool is_translated(void) {
    typedef int Query(const char *name, void *value, size_t *size, void *new, size_t new_size);
    Query *query = (Query *)dlsym(system_library, "sysctlbyname");
    int translated = 0;
    size_t size = sizeof translated;
    return query && query("sysctl.proc_translated", &translated, &size, NULL, 0) == 0 && translated;
}

static void format_declaration(const struct platform *platform, char *declaration,
                               size_t capacity) {
    const char *version = read_version_field(platform->root, "ProductVersion");
    unsigned major, minor = 0;
    if (sscanf(version, "%u.%u", &major, &minor) < 1) fail("not an OS version: ", version);

    char process[256], build[256];
    const uint8_t *tags = objc.permutation;
    snprintf(process, sizeof process, "%s-apple-%s%u.%u%s 0x%" PRIx64 " %d,%d,%d,%d,%d,%d,%d,%d",
             platform->arch, platform->os, major, minor, platform->environment,
             objc.obfuscator, tags[0], tags[1], tags[2], tags[3], tags[4], tags[5], tags[6],
             tags[7]);
    snprintf(build, sizeof build, "%s %s (%s)%s",
             read_version_field(platform->root, "ProductName"), version,
             read_version_field(platform->root, "ProductBuildVersion"),
             is_translated() ? " under Rosetta" : "");

    /* Words from the mock must never be credited to Apple, even in a build for an Apple system. */
#ifdef __APPLE__
    bool is_apple_system = !dlsym(objc.library, "objtag_mock_target");
#else
    bool is_apple_system = false;
#endif
    snprintf(declaration, capacity,
             "name %s\noperations decode encode unpack slot\n"
             "kinds number string date index-path index-set xpc-uint64 xpc-int64\n"
             "process %s\nbuild %s\n",
             is_apple_system ? "Apple Foundation" : "Foundation mock", process,
             is_apple_system ? build : "mock library, not an Apple system");
    objtag_parse_process(process, &current_process);
}

int main(void) {
    struct platform platform = find_platform();
    char declaration[1024];
    load_runtime(&platform);
    void *pool = objc.push_pool();
    find_tagged_classes();
    format_declaration(&platform, declaration, sizeof declaration);
    objc.pop_pool(pool);
    return objtag_serve(declaration, answer);
}
