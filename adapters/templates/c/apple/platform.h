/* Defines the macros that Apple's compiler and TargetConditionals.h define for one platform.
 * The script `job` includes it before each source file, and defines each of these as 1 or 0:
 *
 *     OBJTAG_X86_64, OBJTAG_ARM64
 *     OBJTAG_MACOS, OBJTAG_IOS, OBJTAG_TVOS, OBJTAG_WATCHOS, OBJTAG_VISIONOS
 *     OBJTAG_SIMULATOR, OBJTAG_CATALYST
 *     OBJTAG_NO_PERMUTATIONS: the platform lacks the symbol objc_debug_tag60_permutations
 *
 * SPDX-License-Identifier: MIT OR Apache-2.0 */
#ifndef OBJTAG_PLATFORM_H
#define OBJTAG_PLATFORM_H

/* The host's headers need the host's macros, so they are included before the macros change. Their
 * include guards then skip them. If another system header fails to compile, add it here. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <assert.h>
#include <ctype.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <float.h>
#include <inttypes.h>
#include <limits.h>
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/types.h>
#include <sys/ucontext.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>
#ifdef __APPLE__
#include <Availability.h>
#include <AvailabilityMacros.h>
#include <MacTypes.h>
#include <mach/mach.h>
#include <mach/mach_time.h>
#include <malloc/malloc.h>
#else
#include <sys/syscall.h>
#endif
#ifdef __cplusplus
#include <algorithm>
#include <atomic>
#include <iostream>
#include <memory>
#include <sstream>
#include <string>
#include <vector>
#endif

/* The compiler's macros ---------------------------------------------------------------------- */

#undef __x86_64__
#undef __x86_64
#undef __amd64__
#undef __amd64
#undef __arm64__
#undef __arm64
#undef __aarch64__
#if OBJTAG_X86_64
#define __x86_64__ 1
#define __x86_64 1
#define __amd64__ 1
#define __amd64 1
#elif OBJTAG_ARM64
#define __arm64__ 1
#define __arm64 1
#define __aarch64__ 1
#else
#error "define OBJTAG_X86_64 or OBJTAG_ARM64"
#endif

#ifndef __APPLE__
#undef __linux__
#undef __linux
#undef linux
#define __APPLE__ 1
#define __MACH__ 1
#define __unused __attribute__((unused))
#define __printflike(format_index, first_index) \
    __attribute__((format(printf, format_index, first_index)))
#ifndef __LITTLE_ENDIAN__
#define __LITTLE_ENDIAN__ 1
#endif
#ifndef __strong
#define __strong
#define __weak
#define __unsafe_unretained
#endif

/* The BSD functions of string.h, renamed because newer versions of glibc declare some of them. */
#define strlcpy objtag_strlcpy
#define strlcat objtag_strlcat
#define strnstr objtag_strnstr

static inline size_t strlcpy(char *destination, const char *source, size_t size) {
    return (size_t)snprintf(destination, size, "%s", source);
}

static inline size_t strlcat(char *destination, const char *source, size_t size) {
    size_t length = strnlen(destination, size);
    return length + strlcpy(destination + length, source, size - length);
}

static inline char *strnstr(const char *haystack, const char *needle, size_t size) {
    return (char *)memmem(haystack, strnlen(haystack, size), needle, strlen(needle));
}
#endif

#ifndef __clang__
#define _Nullable
#define _Nonnull
#endif
#ifndef __has_feature
#define __has_feature(feature) 0
#endif

/* Tests the OS version of the current request's process. objtag_runtime.h defines the function. */
#ifdef __cplusplus
extern "C"
#endif
bool objtag_available(const char *list);
#define __builtin_available(...) objtag_available(#__VA_ARGS__)

/* On a platform without this symbol, a weak reference to it and dlsym must both give NULL. The
 * libobjc of an arm64 Mac that runs the tests does export it, so references are renamed to a symbol
 * that no library defines. */
#if OBJTAG_NO_PERMUTATIONS
#define objc_debug_tag60_permutations objc_debug_tag60_permutations_absent_on_this_platform

static inline void *objtag_dlsym(void *handle, const char *symbol) {
    return strcmp(symbol, "objc_debug_tag60_permutations") == 0 ? NULL : dlsym(handle, symbol);
}
#define dlsym objtag_dlsym
#endif

/* TargetConditionals.h -----------------------------------------------------------------------
 *
 * On a Mac, clang predefines some of these for the host. */

#undef TARGET_CPU_X86_64
#undef TARGET_CPU_ARM64
#undef TARGET_OS_MAC
#undef TARGET_OS_OSX
#undef TARGET_OS_IPHONE
#undef TARGET_OS_IOS
#undef TARGET_OS_TV
#undef TARGET_OS_WATCH
#undef TARGET_OS_VISION
#undef TARGET_OS_MACCATALYST
#undef TARGET_OS_SIMULATOR
#undef TARGET_OS_EMBEDDED
#undef TARGET_OS_UIKITFORMAC
#undef TARGET_IPHONE_SIMULATOR

#define TARGET_CPU_X86_64 OBJTAG_X86_64
#define TARGET_CPU_ARM64 OBJTAG_ARM64
#define TARGET_OS_OSX OBJTAG_MACOS
#define TARGET_OS_IOS OBJTAG_IOS
#define TARGET_OS_TV OBJTAG_TVOS
#define TARGET_OS_WATCH OBJTAG_WATCHOS
#define TARGET_OS_VISION OBJTAG_VISIONOS
#define TARGET_OS_MACCATALYST OBJTAG_CATALYST
#define TARGET_OS_SIMULATOR OBJTAG_SIMULATOR

#define TARGET_OS_MAC 1
#define TARGET_OS_IPHONE (!TARGET_OS_OSX)
#define TARGET_OS_EMBEDDED (TARGET_OS_IPHONE && !TARGET_OS_SIMULATOR && !TARGET_OS_MACCATALYST)
#define TARGET_OS_UIKITFORMAC TARGET_OS_MACCATALYST
#define TARGET_IPHONE_SIMULATOR TARGET_OS_SIMULATOR
#define TARGET_RT_64_BIT 1
#define TARGET_RT_LITTLE_ENDIAN 1
#define TARGET_RT_BIG_ENDIAN 0

/* The SDK version is 26.0. */
#undef __MAC_OS_X_VERSION_MAX_ALLOWED
#undef __IPHONE_OS_VERSION_MAX_ALLOWED
#if TARGET_OS_OSX
#define __MAC_OS_X_VERSION_MAX_ALLOWED 260000
#else
#define __IPHONE_OS_VERSION_MAX_ALLOWED 260000
#endif

#endif
