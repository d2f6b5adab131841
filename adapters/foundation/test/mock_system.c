/* A mock of libSystem. It exports the XPC functions, which mock_foundation.c implements under other
 * names so that the adapter cannot find them in the wrong library. */
#include <stdint.h>

#define FORWARD(name)                        \
    uint64_t mock_##name(uint64_t);      \
    uint64_t name(uint64_t argument) { return mock_##name(argument); }

FORWARD(xpc_uint64_create)
FORWARD(xpc_int64_create)
FORWARD(xpc_uint64_get_value)
FORWARD(xpc_int64_get_value)
