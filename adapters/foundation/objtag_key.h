/* Creates the recovery key that `objtag annotate` needs to decode a crash report's pointers.
 *
 * Import this file, in the bridging header for Swift. At each launch, right after the crash
 * reporter has started, attach the key under the name "objtag":
 *
 *     let key = objtag_copy_key() as String                   // Swift
 *     NSString *key = CFBridgingRelease(objtag_copy_key());   // Objective-C
 *
 *     Crashlytics.crashlytics().setCustomValue(key, forKey: "objtag")
 *     SentrySDK.configureScope { $0.setTag(value: key, key: "objtag") }
 *     Bugsnag.addMetadata(key, key: "objtag", section: "app")
 *
 * The key is valid for one launch. Do not store it, and do not attach it when a report is sent,
 * which is in the launch after the crash.
 *
 * With the key, whoever reads a report can read that process's tagged values in it: short strings,
 * numbers and dates, which may be a user's. This uses only public API.
 *
 * From objtag, under the MIT or the Apache-2.0 licence. */
#ifndef OBJTAG_KEY_H
#define OBJTAG_KEY_H

#include <CoreFoundation/CoreFoundation.h>
#include <stdint.h>
#include <stdio.h>

/* Returns the words of three known objects, such as "0x9709116847619d5a=int:1 ...", in under
 * 100 characters. An object that is not tagged is omitted. If none is tagged, the key is "none". */
CF_RETURNS_RETAINED static inline CFStringRef objtag_copy_key(void) {
    const int32_t one = 1;
    const struct {
        CFTypeRef object;
        const char *value;
    } samples[] = {
        {CFNumberCreate(NULL, kCFNumberSInt32Type, &one), "int:1"},
        {CFStringCreateWithCString(NULL, "L", kCFStringEncodingASCII), "string:L"},
        {CFDateCreate(NULL, 700000000), "date:700000000"},
    };
    char key[100] = "none";
    size_t length = 0;
    for (size_t i = 0; i < sizeof samples / sizeof *samples; i++) {
        unsigned long long word = (uintptr_t)samples[i].object;
        /* A heap address is even and has its top bit clear. */
        if (word & 1 || word >> 63)
            length += (size_t)snprintf(key + length, sizeof key - length, "%s0x%llx=%s",
                                       length ? " " : "", word, samples[i].value);
        if (samples[i].object) CFRelease(samples[i].object);
    }
    return CFStringCreateWithCString(NULL, key, kCFStringEncodingASCII);
}

#endif
