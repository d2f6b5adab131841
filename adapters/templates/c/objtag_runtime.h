/* A stub of Apple's Objective-C runtime. It defines the variables and class tables that the runtime
 * exports for debuggers, and sets them for the process of each request. Include it instead of
 * objtag_adapter.h, in one source file. It adds `runtime yes` to the declaration.
 *
 * SPDX-License-Identifier: MIT OR Apache-2.0 */
#ifndef OBJTAG_RUNTIME_H
#define OBJTAG_RUNTIME_H

#include "objtag_adapter.h"

#if defined(OBJTAG_GUIDED) && defined(__clang__)
#pragma clang attribute push(__attribute__((no_sanitize("coverage"))), apply_to = function)
#endif
#ifdef __cplusplus
extern "C" {
#endif
#ifdef __GNUC__
#pragma GCC visibility push(default) /* so that dlsym finds the symbols */
#endif

typedef struct objc_class *Class;
typedef struct objc_object *id;

/* Variables ----------------------------------------------------------------------------------
 *
 * A variable that the release lacks is 0. A permutation that it lacks is the identity. */

#define OBJTAG_VARIABLES_(X)                                   \
    X(uintptr_t, objc_debug_taggedpointer_obfuscator)          \
    X(uintptr_t, objc_debug_taggedpointer_mask)                \
    X(unsigned, objc_debug_taggedpointer_slot_shift)           \
    X(uintptr_t, objc_debug_taggedpointer_slot_mask)           \
    X(unsigned, objc_debug_taggedpointer_payload_lshift)       \
    X(unsigned, objc_debug_taggedpointer_payload_rshift)       \
    X(uintptr_t, objc_debug_taggedpointer_ext_mask)            \
    X(unsigned, objc_debug_taggedpointer_ext_slot_shift)       \
    X(uintptr_t, objc_debug_taggedpointer_ext_slot_mask)       \
    X(unsigned, objc_debug_taggedpointer_ext_payload_lshift)   \
    X(unsigned, objc_debug_taggedpointer_ext_payload_rshift)   \
    X(uintptr_t, objc_debug_constant_cfstring_tag_bits)

#define OBJTAG_DEFINE_(type, symbol) type symbol;
OBJTAG_VARIABLES_(OBJTAG_DEFINE_)

/* Some decoders detect the split layout by whether this symbol exists, so a build can omit it. */
#if defined(OBJTAG_NO_PERMUTATIONS) && OBJTAG_NO_PERMUTATIONS
static uint8_t objtag_permutations_[8];
#else
uint8_t objc_debug_tag60_permutations[8];
#define objtag_permutations_ objc_debug_tag60_permutations
#endif

Class objc_debug_taggedpointer_classes[16], objc_debug_taggedpointer_ext_classes[256];

static inline void objtag_set_variable_(char *rest) {
    const char *name = objtag_next_field_(&rest, ' ');
#define OBJTAG_SET_(type, symbol) \
    if (objtag_equals_(name, #symbol)) symbol = (type)objtag_parse_number_(rest);
    OBJTAG_VARIABLES_(OBJTAG_SET_)
    if (objtag_equals_(name, "objc_debug_tag60_permutations")) {
        uint64_t entries[8];
        size_t count = objtag_parse_list_(rest, ',', entries, 8);
        for (size_t tag = 0; tag < count; tag++) objtag_permutations_[tag] = (uint8_t)entries[tag];
    }
}

/* Classes ------------------------------------------------------------------------------------
 *
 * Each is a realized root class, with the objc4 fields that lead to its name. A class has the same
 * address in every process, because a decoder can cache that address. */

struct objtag_class_ro_ {
    uint32_t flags, instance_start, instance_size, reserved;
    const void *ivar_layout;
    const char *name;
    const void *lists[5];
};

struct objtag_class_rw_ {
    uint64_t flags;
    struct objtag_class_ro_ *read_only;
    void *first_subclass, *next_sibling;
};

struct objtag_class_ {
    struct objtag_class_ *isa, *superclass;
    void *cache[2];
    uintptr_t bits; /* the address of `data`, with flags */
    /* Storage that objc4 allocates separately. */
    struct objtag_class_rw_ data;
    struct objtag_class_ro_ read_only;
};

static struct {
    struct objtag_class_ cls, metaclass;
    char name[128];
} objtag_classes_[64];
static size_t objtag_class_count_;

const char *class_getName(Class cls) {
    return cls ? ((struct objtag_class_ *)cls)->read_only.name : "nil";
}

size_t class_getInstanceSize(Class cls) {
    return cls ? ((struct objtag_class_ *)cls)->read_only.instance_size : 0;
}

/* Returns the class if this or any earlier process registered it, and otherwise NULL. */
Class objc_lookUpClass(const char *name) {
    for (size_t i = 0; i < objtag_class_count_; i++)
        if (objtag_equals_(objtag_classes_[i].name, name)) return (Class)&objtag_classes_[i].cls;
    return NULL;
}

Class objc_getClass(const char *name) { return objc_lookUpClass(name); }

/* Returns the class of a tagged word. There are no heap objects, so other words return NULL. */
Class object_getClass(id object) {
    uintptr_t word = (uintptr_t)object;
    if (!(word & objc_debug_taggedpointer_mask)) return NULL;
    uintptr_t slot = word >> objc_debug_taggedpointer_slot_shift;
    Class cls = objc_debug_taggedpointer_classes[slot & objc_debug_taggedpointer_slot_mask];
    if (!objtag_equals_(class_getName(cls), "__NSUnrecognizedTaggedPointer")) return cls;
    slot = word >> objc_debug_taggedpointer_ext_slot_shift;
    return objc_debug_taggedpointer_ext_classes[slot & objc_debug_taggedpointer_ext_slot_mask];
}

const char *object_getClassName(id object) { return class_getName(object_getClass(object)); }

static inline void objtag_realize_(struct objtag_class_ *cls, struct objtag_class_ *metaclass,
                                   const char *name) {
    const uint32_t ro_meta = 1, ro_root = 2, rw_realized = UINT32_C(1) << 31;
    const uint64_t fast_is_rw_pointer = UINT64_C(1) << 63;
    cls->isa = metaclass;
    cls->bits = (uintptr_t)&cls->data | fast_is_rw_pointer;
    cls->data.flags = rw_realized;
    cls->data.read_only = &cls->read_only;
    cls->read_only.flags = cls == metaclass ? ro_root | ro_meta : ro_root;
    cls->read_only.instance_size = sizeof(Class);
    cls->read_only.name = name;
}

static inline Class objtag_define_class_(const char *name) {
    size_t index = objtag_class_count_++;
    if (index == sizeof objtag_classes_ / sizeof *objtag_classes_ ||
        strlen(name) >= sizeof objtag_classes_->name)
        objtag_fail_("more than 64 classes, or a name of more than 127 bytes", name);
    char *copy = strcpy(objtag_classes_[index].name, name);
    objtag_realize_(&objtag_classes_[index].cls, &objtag_classes_[index].metaclass, copy);
    objtag_realize_(&objtag_classes_[index].metaclass, &objtag_classes_[index].metaclass, copy);
    return (Class)&objtag_classes_[index].cls;
}

static inline void objtag_register_class_(char *rest) {
    bool is_basic = objtag_equals_(objtag_next_field_(&rest, ' '), "basic");
    uint64_t slot = objtag_parse_number_(objtag_next_field_(&rest, ' '));
    if (slot >= (is_basic ? 16u : 256u)) objtag_fail_("class table index out of range, for", rest);
    Class *table =
        is_basic ? objc_debug_taggedpointer_classes : objc_debug_taggedpointer_ext_classes;
    Class existing = objc_lookUpClass(rest);
    table[slot] = existing ? existing : objtag_define_class_(rest);
}

/* Releases ----------------------------------------------------------------------------------- */

/* The CoreFoundation version of the year's first release. Values up to 2015 are from Apple's
 * CFBase.h. Those from 2016 to 2022 are the iOS values in Theos's version.h. Later values are
 * rounded down to a multiple of 1000. */
double kCFCoreFoundationVersionNumber;

static struct objtag_target objtag_target_;

/* Returns the major version of the iOS of the same year, as if iOS 18 had been followed by 19. */
static inline unsigned objtag_get_ios_major_(const struct objtag_target *target) {
    unsigned major = target->major;
    if (major >= 26) return major - 7;
    if (objtag_equals_(target->os, "macos")) return major == 10 ? target->minor - 2 : major + 3;
    if (objtag_equals_(target->os, "watchos")) return major + 7;
    return objtag_equals_(target->os, "xros") ? major + 16 : major;
}

static inline double objtag_get_cf_version_(const struct objtag_target *target) {
    static const double macos_from_10_6[] = {550, 635, 744, 855.11, 1151.16, 1253};
    static const double ios_from_4[] = {550.32, 675,  793,     847.2,    1140.1, 1240.1,  1348,
                                        1443,   1556, 1665.15, 1751.108, 1854,   1946.102};
    unsigned ios = objtag_get_ios_major_(target);
    if (ios < 4) return 476;
    if (ios >= 17) return 1000.0 * (ios - 15);
    bool is_old_macos = objtag_equals_(target->os, "macos") && ios <= 9;
    return is_old_macos ? macos_from_10_6[ios - 4] : ios_from_4[ios - 4];
}

/* Implements __builtin_available for the current request's process. `list` is the text of its
 * arguments, such as "macOS 11, iOS 14.0, *". */
bool objtag_available(const char *list) {
    const char *os = objtag_equals_(objtag_target_.os, "xros") ? "visionos" : objtag_target_.os;
    char name[16];
    unsigned major, minor;
    for (; list; list = strchr(list + 1, ',')) {
        minor = 0;
        if (sscanf(list + (*list == ','), " %15s %u.%u", name, &major, &minor) < 2) continue;
        for (char *letter = name; *letter; letter++) *letter |= 'a' - 'A';
        if (objtag_equals_(objtag_equals_(name, "macosx") ? "macos" : name, os))
            return objtag_target_.major != major ? objtag_target_.major > major
                                                 : objtag_target_.minor >= minor;
    }
    return true;
}

/* Serving ------------------------------------------------------------------------------------ */

static inline void objtag_start_process_(const struct objtag_process *process) {
#define OBJTAG_CLEAR_(type, symbol) symbol = 0;
    OBJTAG_VARIABLES_(OBJTAG_CLEAR_)
    for (uint8_t tag = 0; tag < 8; tag++) objtag_permutations_[tag] = tag;
    memset(objc_debug_taggedpointer_classes, 0, sizeof objc_debug_taggedpointer_classes);
    memset(objc_debug_taggedpointer_ext_classes, 0, sizeof objc_debug_taggedpointer_ext_classes);
    objtag_target_ = process->target;
    kCFCoreFoundationVersionNumber = objtag_get_cf_version_(&process->target);
}

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
#ifdef __cplusplus
}
#endif

static inline int objtag_serve_with_runtime_(const char *declaration,
                                             void (*answer)(const struct objtag_request *)) {
    static const struct objtag_runtime_hooks_ hooks = {objtag_start_process_, objtag_set_variable_,
                                                       objtag_register_class_};
    objtag_runtime_ = &hooks;
    return objtag_serve(declaration, answer);
}

#define objtag_serve objtag_serve_with_runtime_

#if defined(OBJTAG_GUIDED) && defined(__clang__)
#pragma clang attribute pop
#endif

#endif
