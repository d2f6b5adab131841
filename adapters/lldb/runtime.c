// A stub Objective-C runtime with only what a debugger reads: the class list, and the variables and
// tables that describe tagged pointers. It decodes nothing.
//
// Built with a macro for each variable that objtag sends for the release, such as MASK for
// objc_debug_taggedpointer_mask. LLDB chooses its decoder by which variables exist.
#include <stdint.h>

enum { FIRST_EXTENDED_TAG = 8, FIRST_UNOBFUSCATED_TAG = 136, TAG_COUNT = 264, NAME_SIZE = 32 };

// The parameters of one process. Written by launch.py.
struct launch {
    uint64_t obfuscator;
    uint8_t permutation[8];
    char class_names[TAG_COUNT][NAME_SIZE]; // empty for a tag without a class
};

struct class_data {
    uint32_t flags, instance_start, instance_size;
    const void *ivar_layout;
    const char *name;
    const void *member_lists[5];
};

struct class {
    const struct class *metaclass, *superclass;
    const void *method_cache[2];
    const struct class_data *data;
};

static struct {
    struct class class, metaclass;
    struct class_data data, metadata;
} definitions[TAG_COUNT];

static struct bucket {
    const char *name;
    const struct class *class;
} buckets[512];

static struct class_list {
    const void *prototype;
    uint32_t count, last_bucket;
    struct bucket *buckets;
} class_list = {0, 0, sizeof buckets / sizeof *buckets - 1, buckets};

struct class_list *gdb_objc_realized_classes = &class_list;

// LLDB runs a function of its own in the process to list the classes, and links it against this.
int printf(const char *format, ...) {
    (void)format;
    return 0;
}

static const struct class *define_class(unsigned tag, const char *name) {
    enum { IS_METACLASS = 1, IS_ROOT = 2 };
    __auto_type entry = &definitions[tag];
    entry->data.flags = IS_ROOT;
    entry->data.instance_size = sizeof(void *);
    entry->metadata.flags = IS_METACLASS;
    entry->metadata.instance_size = sizeof(struct class);
    entry->data.name = entry->metadata.name = name;
    entry->class.metaclass = entry->metaclass.metaclass = &entry->metaclass;
    entry->class.data = &entry->data;
    entry->metaclass.data = &entry->metadata;
    buckets[class_list.count++] = (struct bucket){name, &entry->class};
    return &entry->class;
}

#define DEBUG(name) objc_debug_taggedpointer_##name

#ifdef OBFUSCATOR
uint64_t DEBUG(obfuscator);
#endif

#ifdef MASK
uint64_t DEBUG(mask) = MASK;
uint32_t DEBUG(slot_shift) = SLOT_SHIFT;
uint64_t DEBUG(slot_mask) = SLOT_MASK;
uint32_t DEBUG(payload_lshift) = PAYLOAD_LSHIFT;
uint32_t DEBUG(payload_rshift) = PAYLOAD_RSHIFT;
const struct class *DEBUG(classes)[16];

static void register_basic(const struct launch *launch, unsigned tag, const struct class *class) {
    // The tag is the slot without the tag bit.
    int tag_shift = __builtin_ctzll(DEBUG(slot_mask) << DEBUG(slot_shift) & ~DEBUG(mask));
    uint64_t field = launch->permutation[tag];
    uint64_t word = (DEBUG(mask) | field << tag_shift) ^ launch->obfuscator;
    DEBUG(classes)[word >> DEBUG(slot_shift) & DEBUG(slot_mask)] = class;
}
#endif

#ifdef EXT_MASK
uint64_t DEBUG(ext_mask) = EXT_MASK;
uint32_t DEBUG(ext_slot_shift) = EXT_SLOT_SHIFT;
uint64_t DEBUG(ext_slot_mask) = EXT_SLOT_MASK;
uint32_t DEBUG(ext_payload_lshift) = EXT_PAYLOAD_LSHIFT;
uint32_t DEBUG(ext_payload_rshift) = EXT_PAYLOAD_RSHIFT;
const struct class *DEBUG(ext_classes)[256];

static void register_extended(const struct launch *launch, unsigned tag,
                              const struct class *class) {
    uint64_t slot = tag - FIRST_EXTENDED_TAG;
    if (!SPLIT || tag < FIRST_UNOBFUSCATED_TAG)
        slot ^= launch->obfuscator >> DEBUG(ext_slot_shift) & DEBUG(ext_slot_mask);
    DEBUG(ext_classes)[slot] = class;
}
#endif

// The entry point. It has returned before LLDB attaches.
void start(const struct launch *launch) {
#ifdef OBFUSCATOR
    DEBUG(obfuscator) = launch->obfuscator;
#endif
    for (unsigned tag = 0; tag < TAG_COUNT; tag++) {
        if (!launch->class_names[tag][0])
            continue;
        [[maybe_unused]] const struct class *class = define_class(tag, launch->class_names[tag]);
#ifdef MASK
        if (tag < FIRST_EXTENDED_TAG)
            register_basic(launch, tag, class);
#endif
#ifdef EXT_MASK
        if (tag >= FIRST_EXTENDED_TAG)
            register_extended(launch, tag, class);
#endif
    }
}
