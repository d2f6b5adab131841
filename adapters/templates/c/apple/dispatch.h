/* A stub of dispatch/dispatch.h for Linux: its types and dispatch_once.
 *
 * SPDX-License-Identifier: MIT OR Apache-2.0 */
#ifndef OBJTAG_DISPATCH_H
#define OBJTAG_DISPATCH_H

typedef intptr_t dispatch_once_t;
typedef uint64_t dispatch_time_t;
typedef void (*dispatch_function_t)(void *context);
typedef struct dispatch_data_s *dispatch_data_t;
typedef struct dispatch_group_s *dispatch_group_t;
typedef struct dispatch_queue_s *dispatch_queue_t;
typedef struct dispatch_semaphore_s *dispatch_semaphore_t;
typedef struct dispatch_source_s *dispatch_source_t;

#define NSEC_PER_SEC 1000000000ull
#define DISPATCH_TIME_NOW 0ull
#define DISPATCH_TIME_FOREVER (~0ull)

/* Declared so that code that reads the clock compiles. It must not be called. */
dispatch_time_t dispatch_time(dispatch_time_t when, int64_t delta);

/* Not thread-safe: an adapter handles its requests on one thread. */
static inline void dispatch_once_f(dispatch_once_t *predicate, void *context,
                                   dispatch_function_t function) {
    if (!*predicate) function(context);
    *predicate = -1;
}

/* Blocks need clang and -fblocks. */
#ifdef __BLOCKS__
typedef void (^dispatch_block_t)(void);

static inline void dispatch_once(dispatch_once_t *predicate, dispatch_block_t block) {
    if (!*predicate) block();
    *predicate = -1;
}
#endif

#endif
