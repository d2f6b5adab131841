/* A mock of the fuzzer, for linking with examples/c/adapter.c built with OBJTAG_GUIDED. */
#include <stdio.h>
#include <string.h>

static const char *const transcript[][2] = {
    {"process x86_64-apple-macos10.14 0x56b19f9c27848d66 0,1,2,3,4,5,6,7", "ok"},
    {"decode 0x56b19f9c2784f641", "number int 123"},
    {"decode 0x56b19f9c14b6bc53", "string x313233"},
    {"encode int 1", "unsupported"},
    {"process x86_64-apple-ios11.0-simulator 0x0 0,1,2,3,4,5,6,7", "ok"},
    {"decode 0xb000000000000012", "number int 1"},
};

int objtag_guided(const char *declaration, size_t (*exchange)(const char *, const char **)) {
    int failure_count = !strstr(declaration, "name example C decoder\n");
    for (size_t i = 0; i < sizeof transcript / sizeof *transcript; i++) {
        const char *request = transcript[i][0], *expected = transcript[i][1], *reply;
        size_t length = exchange(request, &reply);
        if (length == strlen(expected) && strcmp(reply, expected) == 0) continue;
        fprintf(stderr, "%s: expected \"%s\", got \"%s\"\n", request, expected, reply);
        failure_count++;
    }
    return failure_count;
}
