/* A test app for objtag_key.h. It prints its recovery key, and then one line for each of three
 * objects: an exception reason that contains the pointer, a tab, and the object's value. */
#include "../objtag_key.h"

static void print_exception(const char *class, CFTypeRef object, const char *value) {
    printf("-[%s count]: unrecognized selector sent to instance %p\t%s\n", class, object, value);
    CFRelease(object);
}

int main(void) {
    char text[100];
    CFStringRef key = objtag_copy_key();
    if (!CFStringGetCString(key, text, sizeof text, kCFStringEncodingASCII)) return 1;
    CFRelease(key);
    printf("%s\n", text);

    const int64_t status = 404;
    print_exception("__NSCFNumber", CFNumberCreate(NULL, kCFNumberSInt64Type, &status), "long 404");
    print_exception("NSTaggedPointerString",
                    CFStringCreateWithCString(NULL, "Intel Iris", kCFStringEncodingASCII),
                    "string \"Intel Iris\"");
    print_exception("__NSTaggedDate", CFDateCreate(NULL, 820540800), "date 2027-01-02T00:00:00Z");
    return 0;
}
