/* A stub of the CoreFoundation and CoreGraphics headers: types and constants, but no objects.
 *
 * SPDX-License-Identifier: MIT OR Apache-2.0 */
#ifndef OBJTAG_CORE_FOUNDATION_H
#define OBJTAG_CORE_FOUNDATION_H

#include <Availability.h>
#include <MacTypes.h>

/* Exempt this header from the warning flags that are meant for the decoder. */
#pragma GCC system_header

#define CF_INLINE static inline
#ifdef __cplusplus
#define CF_EXPORT extern "C"
#else
#define CF_EXPORT extern
#endif

/* objtag_runtime.h sets it for each process. */
CF_EXPORT double kCFCoreFoundationVersionNumber;

#define kCFCoreFoundationVersionNumber10_7 635.0
#define kCFCoreFoundationVersionNumber10_8 744.0
#define kCFCoreFoundationVersionNumber10_9 855.11
#define kCFCoreFoundationVersionNumber10_10 1151.16
#define kCFCoreFoundationVersionNumber10_10_Max 1199
#define kCFCoreFoundationVersionNumber10_11 1253
#define kCFCoreFoundationVersionNumber10_11_Max 1299
#define kCFCoreFoundationVersionNumber_iOS_7_0 847.2
#define kCFCoreFoundationVersionNumber_iOS_8_0 1140.1
#define kCFCoreFoundationVersionNumber_iOS_8_x_Max 1199
#define kCFCoreFoundationVersionNumber_iOS_9_0 1240.1
#define kCFCoreFoundationVersionNumber_iOS_9_x_Max 1299

typedef long CFIndex;
typedef unsigned long CFTypeID, CFOptionFlags, CFHashCode;
typedef UInt32 CFStringEncoding;
typedef double CFTimeInterval, CFAbsoluteTime, CGFloat;
typedef struct {
    CFIndex location, length;
} CFRange;

#define kCFAbsoluteTimeIntervalSince1970 978307200.0

typedef const void *CFTypeRef;
typedef const struct __CFAllocator *CFAllocatorRef;
typedef const struct __CFArray *CFArrayRef;
typedef const struct __CFBoolean *CFBooleanRef;
typedef const struct __CFData *CFDataRef;
typedef const struct __CFDate *CFDateRef;
typedef const struct __CFDictionary *CFDictionaryRef;
typedef const struct __CFNumber *CFNumberRef;
typedef const struct __CFString *CFStringRef;
typedef const struct __CFURL *CFURLRef;

/* Code that reads an array's memory depends only on the size of this struct. */
typedef struct {
    CFIndex version;
    void (*retain)(void), (*release)(void), (*copyDescription)(void), (*equal)(void);
} CFArrayCallBacks;

typedef CFIndex CFNumberType;
enum {
    kCFNumberSInt8Type = 1, kCFNumberSInt16Type, kCFNumberSInt32Type, kCFNumberSInt64Type,
    kCFNumberFloat32Type, kCFNumberFloat64Type, kCFNumberCharType, kCFNumberShortType,
    kCFNumberIntType, kCFNumberLongType, kCFNumberLongLongType, kCFNumberFloatType,
    kCFNumberDoubleType, kCFNumberCFIndexType, kCFNumberNSIntegerType, kCFNumberCGFloatType
};

enum { kCFStringEncodingASCII = 0x0600, kCFStringEncodingUTF8 = 0x08000100 };
#define kCFAllocatorDefault ((CFAllocatorRef)NULL)

/* Declared so that code for heap objects and logging compiles. They must not be called. */
CF_EXPORT CFTypeRef CFRetain(CFTypeRef object);
CF_EXPORT void CFRelease(CFTypeRef object);
CF_EXPORT CFNumberType CFNumberGetType(CFNumberRef number);
CF_EXPORT Boolean CFNumberIsFloatType(CFNumberRef number);
CF_EXPORT Boolean CFNumberGetValue(CFNumberRef number, CFNumberType type, void *value);
CF_EXPORT CFAbsoluteTime CFDateGetAbsoluteTime(CFDateRef date);
CF_EXPORT CFIndex CFStringGetLength(CFStringRef string);
CF_EXPORT Boolean CFStringGetCString(CFStringRef string, char *buffer, CFIndex capacity,
                                     CFStringEncoding encoding);
CF_EXPORT CFStringRef CFStringCreateWithCString(CFAllocatorRef allocator, const char *text,
                                                CFStringEncoding encoding);
CF_EXPORT CFStringRef CFStringCreateWithFormatAndArguments(CFAllocatorRef allocator,
                                                           CFDictionaryRef options,
                                                           CFStringRef format, va_list arguments);

#endif
