/* The part of CoreFoundation that objtag_key.h and app.c use. mock_foundation.c defines it. */
#ifndef COREFOUNDATION_H
#define COREFOUNDATION_H

#define CF_RETURNS_RETAINED

typedef const void *CFTypeRef, *CFAllocatorRef;
typedef const struct __CFString *CFStringRef;
typedef const struct __CFNumber *CFNumberRef;
typedef const struct __CFDate *CFDateRef;

enum { kCFNumberSInt32Type = 3, kCFNumberSInt64Type = 4, kCFStringEncodingASCII = 0x600 };

CFNumberRef CFNumberCreate(CFAllocatorRef, long type, const void *value);
CFStringRef CFStringCreateWithCString(CFAllocatorRef, const char *text, unsigned encoding);
CFDateRef CFDateCreate(CFAllocatorRef, double seconds);
unsigned char CFStringGetCString(CFStringRef, char *buffer, long size, unsigned encoding);
void CFRelease(CFTypeRef);

#endif
