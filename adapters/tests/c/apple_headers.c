/* A decoder in the style of a crash reporter's, which tests the stub headers. It selects its layout
 * by the platform's macros and by whether a symbol exists, and reads class names from memory. */
#include <CoreFoundation/CoreFoundation.h>
#include <TargetConditionals.h>
#include <dispatch/dispatch.h>
#include <mach/mach.h>
#include <malloc/malloc.h>
#include <objc/message.h>
#include <objc/runtime.h>
#include <os/log.h>

#include "objtag_runtime.h"

#if defined(__x86_64__) == defined(__arm64__) || !defined(__APPLE__) || defined(__linux__)
#error "expected the macros of exactly one Apple platform"
#endif

/* From objc4's objc-runtime-new.h and isa.h. */
#if TARGET_OS_IPHONE && !TARGET_OS_SIMULATOR
#define FAST_DATA_MASK 0x0f00007ffffffff8UL
#else
#define FAST_DATA_MASK 0x0f007ffffffffff8UL
#endif
#define FAST_IS_RW_POINTER 0x8000000000000000UL
#define ISA_MASK 0x0000000ffffffff8UL

static const char *read_class_name(Class cls) {
    const uintptr_t *metaclass = (const uintptr_t *)(*(const uintptr_t *)cls & ISA_MASK);
    uintptr_t bits = metaclass[4], data = bits & FAST_DATA_MASK;
    uintptr_t read_only = bits & FAST_IS_RW_POINTER ? ((const uintptr_t *)data)[1] : data;
    return ((const char *const *)read_only)[3];
}

static bool is_readable(vm_address_t address) {
    vm_size_t size;
    vm_region_basic_info_data_64_t info;
    mach_msg_type_number_t info_count = VM_REGION_BASIC_INFO_COUNT_64;
    memory_object_name_t object_name;
    return vm_region_64(mach_task_self(), &address, &size, VM_REGION_BASIC_INFO_64,
                        (vm_region_info_t)&info, &info_count, &object_name) == KERN_SUCCESS &&
           info.protection & VM_PROT_READ;
}

/* Runs once, and aborts if a stub returns an unexpected result. */
static void check_stubs(void *cls) {
    static int call_count;
    os_log(OS_LOG_DEFAULT, "class %{public}s", class_getName((Class)cls));
    if (++call_count > 1 || is_readable(8) || !is_readable((vm_address_t)cls)) abort();
    if (malloc_size(cls) != 0 || class_getInstanceSize((Class)cls) != 8) abort();
}

/* Reads the obfuscator with vm_read_overwrite, which must fail for an unmapped address. */
static uintptr_t read_obfuscator(void) {
    vm_address_t value, source = (vm_address_t)&objc_debug_taggedpointer_obfuscator;
    vm_size_t size;
    if (vm_read_overwrite(mach_task_self(), 8, 8, (vm_address_t)&value, &size) == KERN_SUCCESS ||
        vm_read_overwrite(mach_task_self(), source, 8, (vm_address_t)&value, &size) != KERN_SUCCESS)
        abort();
    return value;
}

static CFAbsoluteTime read_date(uint64_t payload) {
    bool is_new = kCFCoreFoundationVersionNumber > 1600;
    if (is_new != __builtin_available(macOS 10.15, iOS 13.0, tvOS 13, *)) abort();
    uint64_t bits = payload << 4;
    if (is_new && payload) {
        uint64_t exponent = ((payload >> 52 & 127) ^ 64) - 64 + 0x3ef;
        bits = payload >> 59 << 63 | exponent << 52 | (payload & ((1UL << 52) - 1));
    }
    CFAbsoluteTime seconds;
    memcpy(&seconds, &bits, sizeof bits);
    return seconds;
}

static void answer(const struct objtag_request *request) {
    uintptr_t deobfuscated = request->word ^ read_obfuscator();
#if __x86_64__ && (TARGET_OS_OSX || TARGET_OS_MACCATALYST)
    bool is_tagged = deobfuscated & 1;
    uint64_t payload = deobfuscated >> 4;
#else
    bool is_tagged = deobfuscated >> 63;
    bool is_split = dlsym(RTLD_DEFAULT, "objc_debug_tag60_permutations");
    uint64_t payload = deobfuscated << (is_split ? 1 : 4) >> 4;
#endif
    static dispatch_once_t once;
    Class cls = object_getClass((id)request->word);
    if (cls) dispatch_once_f(&once, cls, check_stubs);
    if (!is_tagged) objtag_reply("untagged");
    else if (!cls || strcmp(read_class_name(cls), "__NSTaggedDate") != 0) objtag_reply("opaque");
    else objtag_reply_date(read_date(payload));
}

int main(void) { return objtag_serve("name apple\noperations decode\nkinds date\n", answer); }
