/* A stub of Darwin's system headers for Linux: Availability.h, malloc/malloc.h, and the Mach types
 * and functions with which a crash reporter reads memory safely.
 *
 * SPDX-License-Identifier: MIT OR Apache-2.0 */
#ifndef OBJTAG_DARWIN_H
#define OBJTAG_DARWIN_H

#define API_AVAILABLE(...)
#define API_DEPRECATED(...)
#define API_UNAVAILABLE(...)

typedef int integer_t, boolean_t, kern_return_t, exception_type_t, thread_state_flavor_t;
typedef unsigned natural_t, mach_msg_type_number_t, mach_port_t, task_t, thread_t, vm_map_t;
typedef natural_t *thread_state_t;
typedef uintptr_t vm_address_t, vm_offset_t, vm_size_t;
typedef uint64_t mach_vm_address_t, mach_vm_size_t;

#define _STRUCT_MCONTEXT struct __darwin_mcontext64
#define _STRUCT_MCONTEXT64 struct __darwin_mcontext64
struct __darwin_mcontext64;

#define KERN_SUCCESS 0
#define KERN_INVALID_ADDRESS 1
#define KERN_FAILURE 5

static inline task_t mach_task_self(void) { return (task_t)getpid(); }

/* The kernel does the copy, so an invalid address returns an error instead of crashing. This is a
 * raw system call, because the sanitizers intercept the libc wrapper and check the address. */
static inline kern_return_t vm_read_overwrite(vm_map_t task, vm_address_t source, vm_size_t size,
                                              vm_address_t destination, vm_size_t *copied_size) {
    uintptr_t local_iovec[] = {destination, size}, remote_iovec[] = {source, size};
    if (syscall(SYS_process_vm_readv, (long)task, local_iovec, 1L, remote_iovec, 1L, 0L) !=
        (long)size)
        return KERN_INVALID_ADDRESS;
    *copied_size = size;
    return KERN_SUCCESS;
}

typedef int vm_prot_t, vm_region_flavor_t, *vm_region_info_t;
typedef mach_port_t memory_object_name_t;
typedef struct vm_region_basic_info {
    vm_prot_t protection, max_protection;
} vm_region_basic_info_data_t, vm_region_basic_info_data_64_t;

#define VM_PROT_NONE 0
#define VM_PROT_READ 1
#define VM_PROT_WRITE 2
#define VM_PROT_EXECUTE 4
#define VM_REGION_BASIC_INFO_64 9
#define VM_REGION_BASIC_INFO 10
#define VM_REGION_BASIC_INFO_COUNT_64 2

/* Reports the page at *address as a read-only region if it is readable, and otherwise fails. */
static inline kern_return_t vm_region_64(vm_map_t task, vm_address_t *address, vm_size_t *size,
                                         __unused vm_region_flavor_t flavor, vm_region_info_t info,
                                         mach_msg_type_number_t *info_count,
                                         memory_object_name_t *object_name) {
    char byte;
    if (vm_read_overwrite(task, *address, 1, (vm_address_t)&byte, size) != KERN_SUCCESS)
        return KERN_INVALID_ADDRESS;
    *size = (vm_size_t)getpagesize();
    *address -= *address % *size;
    info[0] = info[1] = VM_PROT_READ;
    *info_count = VM_REGION_BASIC_INFO_COUNT_64;
    *object_name = 0;
    return KERN_SUCCESS;
}

/* Returns 0, which means "not a heap block": no word in a request points to one. */
static inline size_t malloc_size(__unused const void *pointer) { return 0; }

typedef struct mach_timebase_info {
    uint32_t numer, denom;
} mach_timebase_info_data_t;

/* These are declared so that code that reads the clock compiles. They must not be called. */
uint64_t mach_absolute_time(void);
kern_return_t mach_timebase_info(mach_timebase_info_data_t *info);

#endif
