/* A stub of os/log.h for Linux. It discards all messages.
 *
 * SPDX-License-Identifier: MIT OR Apache-2.0 */
#ifndef OBJTAG_OS_LOG_H
#define OBJTAG_OS_LOG_H

typedef struct os_log_s *os_log_t;

typedef uint8_t os_log_type_t;
enum {
    OS_LOG_TYPE_DEFAULT = 0x00,
    OS_LOG_TYPE_INFO = 0x01,
    OS_LOG_TYPE_DEBUG = 0x02,
    OS_LOG_TYPE_ERROR = 0x10,
    OS_LOG_TYPE_FAULT = 0x11
};

#define OS_LOG_DEFAULT ((os_log_t)NULL)
#define OS_LOG_DISABLED ((os_log_t)NULL)

#define os_log_create(subsystem, category) OS_LOG_DEFAULT
#define os_log_type_enabled(log, type) false
#define os_log_with_type(log, type, ...) ((void)(log))
#define os_log(log, ...) ((void)(log))
#define os_log_debug(log, ...) ((void)(log))
#define os_log_error(log, ...) ((void)(log))
#define os_log_fault(log, ...) ((void)(log))
#define os_log_info(log, ...) ((void)(log))

#endif
