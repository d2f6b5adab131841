/* The adapter's side of the objtag protocol, version 1, for C99, C++ or Objective-C.
 *
 * Include it in one source file, write a function that replies to a request, and pass that function
 * to objtag_serve, which redirects the program's standard output to standard error.
 * objtag_runtime.h adds the Objective-C runtime's variables and class tables.
 *
 * With OBJTAG_GUIDED defined, objtag_serve takes requests from a linked fuzzer instead of standard
 * input. Names that end in an underscore are private.
 *
 * SPDX-License-Identifier: MIT OR Apache-2.0 */
#ifndef OBJTAG_ADAPTER_H
#define OBJTAG_ADAPTER_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

enum { OBJTAG_MAX_LINE = 4096, OBJTAG_MAX_ITEMS = OBJTAG_MAX_LINE / 2 };

/* x86_64-apple-ios13.4-simulator is {"x86_64", "ios", 13, 4, "simulator"}. */
struct objtag_target {
    char arch[16], os[16];
    unsigned major, minor;
    char environment[16]; /* "simulator", "macabi" or "" */
};

struct objtag_process {
    struct objtag_target target;
    uint64_t obfuscator;
    uint8_t permutation[8]; /* a word's tag field holds permutation[tag] */
};

/* The value to encode. Its type selects the field. */
struct objtag_value {
    const char *type;
    int64_t integer;                  /* char, short, int, long, bool, xpc-int64 */
    uint64_t natural;                 /* uchar, ushort, uint, ulong, xpc-uint64 */
    double real;                      /* float, double, date */
    char text[OBJTAG_MAX_ITEMS];      /* string: UTF-8, NUL-terminated; can contain NUL */
    uint64_t items[OBJTAG_MAX_ITEMS]; /* index-path, index-set, and the fields of object-id, raw */
    size_t count;                     /* the length of text or items */
};

enum objtag_operation { OBJTAG_DECODE, OBJTAG_ENCODE, OBJTAG_UNPACK, OBJTAG_SLOT, OBJTAG_CLASS };

struct objtag_request {
    struct objtag_process process;
    bool new_process; /* true if `process` changed since the previous request */
    enum objtag_operation operation;
    uint64_t word;             /* decode, unpack, slot, class */
    struct objtag_value value; /* encode */
};

/* Text ---------------------------------------------------------------------------------------
 *
 * These loops replace printf and strcmp, which would dominate the time per request, especially
 * under a sanitizer. */

/* Exclude this header from coverage, so that only the decoder's branches guide the fuzzer. */
#if defined(OBJTAG_GUIDED) && defined(__clang__)
#pragma clang attribute push(__attribute__((no_sanitize("coverage"))), apply_to = function)
#endif

static char objtag_line_[OBJTAG_MAX_LINE + 1];
static size_t objtag_line_length_, objtag_serial_length_;

static inline void objtag_fail_(const char *message, const char *text) {
    fprintf(stderr, "objtag adapter: %s: \"%s\"\n", message, text);
    exit(2);
}

static inline bool objtag_equals_(const char *text, const char *expected) {
    while (*text && *text == *expected) text++, expected++;
    return *text == *expected;
}

static inline void objtag_append_(const char *text) {
    size_t length = objtag_line_length_;
    for (; *text; text++) {
        if (length == OBJTAG_MAX_LINE) objtag_fail_("reply exceeds 4096 bytes, at", text);
        objtag_line_[length++] = *text;
    }
    objtag_line_length_ = length;
}

static inline void objtag_append_number_(const char *prefix, uint64_t number, bool is_hex) {
    char digits[21] = "", *first = digits + 20;
    do *--first = "0123456789abcdef"[is_hex ? number % 16 : number % 10];
    while ((number = is_hex ? number / 16 : number / 10));
    objtag_append_(prefix);
    objtag_append_(first);
}

/* Replies ------------------------------------------------------------------------------------
 *
 * Numbers, strings, dates and classes each have a function, such as objtag_reply_number. For any
 * other reply, start with objtag_reply and add the fields in the protocol's order:
 *
 *     objtag_reply("index-path"); objtag_put_list(indexes, count);
 *
 * If no reply function is called, the reply is "unsupported". */

/* If these were inlined into the adapter, they would be instrumented for coverage with it. */
#if defined(OBJTAG_GUIDED) && defined(__clang__)
#pragma clang attribute push(__attribute__((noinline)), apply_to = function)
#endif

/* Appends a literal field, such as "int", "?" or "-". */
static inline void objtag_put(const char *field) {
    objtag_append_(" ");
    objtag_append_(field);
}

/* Starts the reply, replacing any earlier reply to the same request. */
static inline void objtag_reply(const char *name) {
    objtag_line_length_ = objtag_serial_length_;
    objtag_put(name);
}

static inline void objtag_put_unsigned(uint64_t number) {
    objtag_append_number_(" ", number, false);
}

static inline void objtag_put_signed(int64_t number) {
    if (number < 0) objtag_append_number_(" -", 0 - (uint64_t)number, false);
    else objtag_put_unsigned((uint64_t)number);
}

/* Appends the VALUE of a number, for a decoder that returns a float or a double. */
static inline void objtag_put_real(double number) {
    if (number > -1e18 && number < 1e18 && number == (double)(int64_t)number) {
        objtag_put_signed((int64_t)number);
    } else {
        char text[32];
        snprintf(text, sizeof text, "%.17g", number);
        objtag_put(number != number ? "nan" : text);
    }
}

/* Appends a WORD, PAYLOAD or ADDRESS. */
static inline void objtag_put_hex(uint64_t word) { objtag_append_number_(" 0x", word, true); }

/* Appends the BITS of a date. */
static inline void objtag_put_double(double seconds) {
    uint64_t bits;
    memcpy(&bits, &seconds, sizeof bits);
    objtag_put_hex(bits);
}

static inline void objtag_put_text(const char *utf8, size_t length) {
    objtag_put("x");
    for (size_t i = 0; i < length; i++) {
        unsigned char byte = (unsigned char)utf8[i];
        objtag_append_number_(byte < 16 ? "0" : "", byte, true);
    }
}

static inline void objtag_put_list(const uint64_t *items, size_t count) {
    if (count == 0) objtag_put("-");
    for (size_t i = 0; i < count; i++) objtag_append_number_(i ? "," : " ", items[i], false);
}

/* `type` is the name of a C type, such as "int", or NULL if the decoder does not report it. */
static inline void objtag_reply_number(const char *type, int64_t value) {
    objtag_reply("number");
    objtag_put(type ? type : "?");
    objtag_put_signed(value);
}

static inline void objtag_reply_string(const char *utf8, size_t length) {
    objtag_reply("string");
    objtag_put_text(utf8, length);
}

/* Replies with a string from a decoder that copies into the caller's buffer, and tests that the
 * decoder respects the buffer's capacity. `copy_string` returns the length of the string.
 *
 * Calls copy_string with a heap buffer of each capacity from 1 to 16, so that AddressSanitizer
 * detects an overflow. Then calls it with a large buffer, and replies with that result. */
static inline void objtag_reply_copied_string(
    const struct objtag_request *request,
    size_t (*copy_string)(const struct objtag_request *request, char *buffer, size_t capacity)) {
    enum { SMALL_BUFFER_COUNT = 16, LARGE_CAPACITY = 256 };
    /* Allocated once, because malloc is slow under AddressSanitizer. The last is the large one. */
    static char *buffers[SMALL_BUFFER_COUNT + 1];
    /* Volatile, so that copy_string is not inlined here, where coverage is disabled. */
    size_t (*volatile copy)(const struct objtag_request *, char *, size_t) = copy_string;
    size_t length = 0;
    for (size_t i = 0; i <= SMALL_BUFFER_COUNT; i++) {
        size_t capacity = i < SMALL_BUFFER_COUNT ? i + 1 : (size_t)LARGE_CAPACITY;
        if (!buffers[i]) buffers[i] = (char *)malloc(capacity);
        if (!buffers[i]) objtag_fail_("out of memory in", "objtag_reply_copied_string");
        memset(buffers[i], 0xaa, capacity); /* a byte that is never written is reproducible */
        length = copy(request, buffers[i], capacity);
    }
    if (length > LARGE_CAPACITY)
        objtag_fail_("length exceeds the buffer's capacity, returned by", "copy_string");
    objtag_reply_string(buffers[SMALL_BUFFER_COUNT], length);
}

static inline void objtag_reply_date(double seconds_since_2001) {
    objtag_reply("date");
    objtag_put_double(seconds_since_2001);
}

/* `name` is NULL for an empty entry of a class table. */
static inline void objtag_reply_class(const char *name) {
    objtag_reply("class");
    objtag_put(name ? name : "-");
}

#if defined(OBJTAG_GUIDED) && defined(__clang__)
#pragma clang attribute pop
#endif

/* Requests ----------------------------------------------------------------------------------- */

/* Returns the next field of *rest and advances *rest. Returns "" after the last field. */
static inline char *objtag_next_field_(char **rest, char separator) {
    char *field = *rest, *end = field;
    while (*end && *end != separator) end++;
    *rest = *end ? end + 1 : end;
    *end = '\0';
    return field;
}

/* Returns the value of a hex digit, or a number above 15 for any other character. */
static inline unsigned objtag_parse_digit_(char c) {
    /* Indexed from '0' to 'f'. A table avoids a mispredicted branch for each digit. */
    static const char values[] = "\0\1\2\3\4\5\6\7\10\11-------\12\13\14\15\16\17"
                                 "--------------------------\12\13\14\15\16\17";
    return c >= '0' && c <= 'f' ? (unsigned)values[c - '0'] : 16;
}

/* Parses a decimal number, or a hex number with the prefix "0x". */
static inline uint64_t objtag_parse_number_(const char *field) {
    bool is_hex = field[0] == '0' && field[1] == 'x';
    unsigned base = is_hex ? 16 : 10;
    uint64_t number = 0, limit = is_hex ? UINT64_MAX / 16 : UINT64_MAX / 10;
    const char *next = is_hex ? field + 2 : field;
    do {
        unsigned digit = objtag_parse_digit_(*next);
        if (digit >= base || number > limit || number * base > UINT64_MAX - digit)
            objtag_fail_("not a 64-bit number", field);
        number = number * base + digit;
    } while (*++next);
    return number;
}

static inline size_t objtag_parse_list_(char *rest, char separator, uint64_t *items,
                                        size_t capacity) {
    size_t count = 0;
    if (objtag_equals_(rest, "-")) return 0;
    do {
        if (count == capacity) objtag_fail_("LIST has too many items, at", rest);
        items[count++] = objtag_parse_number_(objtag_next_field_(&rest, separator));
    } while (*rest);
    return count;
}

static inline size_t objtag_parse_text_(const char *field, char *text) {
    size_t count = 0;
    if (field[0] != 'x') objtag_fail_("not a TEXT", field);
    for (const char *pair = field + 1; *pair; pair += 2) {
        unsigned high = objtag_parse_digit_(pair[0]), low = objtag_parse_digit_(pair[1]);
        if (high > 15 || low > 15) objtag_fail_("not a TEXT", field);
        text[count++] = (char)(high << 4 | low);
    }
    text[count] = '\0';
    return count;
}

static inline void objtag_parse_value_(char *rest, struct objtag_value *value) {
    const char *type = value->type = objtag_next_field_(&rest, ' ');
    if (objtag_equals_(type, "string")) {
        value->count = objtag_parse_text_(rest, value->text);
    } else if (objtag_equals_(type, "index-path") || objtag_equals_(type, "index-set")) {
        value->count = objtag_parse_list_(rest, ',', value->items, OBJTAG_MAX_ITEMS);
    } else if (objtag_equals_(type, "object-id") || objtag_equals_(type, "raw")) {
        value->count = objtag_parse_list_(rest, ' ', value->items, 3);
    } else if (objtag_equals_(type, "double") || objtag_equals_(type, "date")) {
        uint64_t bits = objtag_parse_number_(rest);
        memcpy(&value->real, &bits, sizeof bits);
    } else if (objtag_equals_(type, "float")) {
        uint32_t bits = (uint32_t)objtag_parse_number_(rest);
        float real;
        memcpy(&real, &bits, sizeof bits);
        value->real = real;
    } else {
        bool negative = *rest == '-';
        uint64_t magnitude = objtag_parse_number_(rest + negative);
        value->natural = negative ? 0 - magnitude : magnitude;
        value->integer = (int64_t)value->natural;
    }
}

/* Copies `text` to `name` up to the first character below `min_character`. Returns the rest. */
static inline char *objtag_copy_name_(char name[16], char *text, char min_character) {
    size_t length = 0;
    for (; text[length] >= min_character; length++) {
        if (length == 15) objtag_fail_("TARGET component exceeds 15 bytes", text);
        name[length] = text[length];
    }
    name[length] = '\0';
    return text + length;
}

static inline void objtag_parse_target_(char *rest, struct objtag_target *target) {
    objtag_copy_name_(target->arch, objtag_next_field_(&rest, '-'), '0');
    if (!objtag_equals_(objtag_next_field_(&rest, '-'), "apple"))
        objtag_fail_("not a TARGET", target->arch);
    rest = objtag_copy_name_(target->os, rest, 'a');
    target->major = (unsigned)objtag_parse_number_(objtag_next_field_(&rest, '.'));
    target->minor = (unsigned)objtag_parse_number_(objtag_next_field_(&rest, '-'));
    objtag_copy_name_(target->environment, rest, 'a');
}

/* Parses "TARGET OBFUSCATOR PERMUTATION" into `process`. Modifies the string `rest`. */
static inline void objtag_parse_process(char *rest, struct objtag_process *process) {
    const char *arch = process->target.arch;
    uint64_t entries[8];
    objtag_parse_target_(objtag_next_field_(&rest, ' '), &process->target);
    process->obfuscator = objtag_parse_number_(objtag_next_field_(&rest, ' '));
    if (objtag_parse_list_(rest, ',', entries, 8) != 8)
        objtag_fail_("PERMUTATION must have 8 entries, on", arch);
    for (size_t tag = 0; tag < 8; tag++) {
        if (entries[tag] > 7) objtag_fail_("PERMUTATION has an entry above 7, on", arch);
        process->permutation[tag] = (uint8_t)entries[tag];
    }
}

/* Parses a request for one of the five operations. Returns false if `name` is not one of them. */
static inline bool objtag_parse_operation_(const char *name, char *rest,
                                      struct objtag_request *request) {
    if (objtag_equals_(name, "decode")) request->operation = OBJTAG_DECODE;
    else if (objtag_equals_(name, "encode")) request->operation = OBJTAG_ENCODE;
    else if (objtag_equals_(name, "unpack")) request->operation = OBJTAG_UNPACK;
    else if (objtag_equals_(name, "slot")) request->operation = OBJTAG_SLOT;
    else if (objtag_equals_(name, "class")) request->operation = OBJTAG_CLASS;
    else return false;
    if (!request->process.target.arch[0]) objtag_fail_("no `process` request came before", name);
    if (request->operation == OBJTAG_ENCODE) objtag_parse_value_(rest, &request->value);
    else request->word = objtag_parse_number_(rest);
    return true;
}

/* Serving ------------------------------------------------------------------------------------ */

/* Volatile, so that the adapter is not inlined into this header, where coverage is disabled. */
static void (*volatile objtag_answer_)(const struct objtag_request *);

/* Set by objtag_runtime.h. */
static const struct objtag_runtime_hooks_ {
    void (*start_process)(const struct objtag_process *);
    void (*set_variable)(char *fields);
    void (*register_class)(char *fields);
} *objtag_runtime_;

/* Executes the request in `rest`, and writes `serial`, a space and the reply to objtag_line_. */
static inline void objtag_handle_request_(const char *serial, char *rest) {
    static struct objtag_request request;
    const char *name = objtag_next_field_(&rest, ' ');
    objtag_line_length_ = 0;
    objtag_append_(serial);
    objtag_serial_length_ = objtag_line_length_;
    if (objtag_equals_(name, "process")) {
        objtag_parse_process(rest, &request.process);
        request.new_process = true;
        if (objtag_runtime_) objtag_runtime_->start_process(&request.process);
        objtag_reply("ok");
    } else if (objtag_parse_operation_(name, rest, &request)) {
        objtag_answer_(&request);
        request.new_process = false;
    } else if (objtag_runtime_ && objtag_equals_(name, "variable")) {
        objtag_runtime_->set_variable(rest);
        objtag_reply("ok");
    } else if (objtag_runtime_ && objtag_equals_(name, "register")) {
        objtag_runtime_->register_class(rest);
        objtag_reply("ok");
    }
    if (objtag_line_length_ == objtag_serial_length_) objtag_reply("unsupported");
}

#ifdef OBJTAG_GUIDED

/* Defined by the fuzzer. `exchange` takes a request without a serial number or newline, stores the
 * reply in *reply in the same form, and returns its length. *reply is valid until the next call. */
#ifdef __cplusplus
extern "C"
#endif
int objtag_guided(const char *declaration,
                  size_t (*exchange)(const char *request, const char **reply));

static inline size_t objtag_exchange_(const char *request, const char **reply) {
    static char line[OBJTAG_MAX_LINE + 1];
    for (size_t i = 0; (line[i] = request[i]); i++)
        if (i == OBJTAG_MAX_LINE) objtag_fail_("request exceeds 4096 bytes", request);
    objtag_handle_request_("", line);
    objtag_line_[objtag_line_length_] = '\0';
    *reply = objtag_line_ + 1;
    return objtag_line_length_ - 1;
}

static inline int objtag_run_loop_(const char *declaration) {
    return objtag_guided(declaration, objtag_exchange_);
}

#else

/* Returns the next line without its newline, or NULL at the end of the input. */
static inline char *objtag_read_line_(void) {
    static char line[OBJTAG_MAX_LINE + 3];
    if (!fgets(line, sizeof line, stdin)) return NULL;
    size_t length = strlen(line);
    while (length && (line[length - 1] == '\n' || line[length - 1] == '\r')) line[--length] = '\0';
    if (length > OBJTAG_MAX_LINE) objtag_fail_("request exceeds 4096 bytes", line);
    return line;
}

/* Buffered replies, and the file descriptor that they are written to. */
static char objtag_output_[1 << 16];
static size_t objtag_output_length_;
static int objtag_output_descriptor_;

static inline void objtag_flush_(void) {
    for (size_t sent = 0; sent < objtag_output_length_;) {
        long count = write(objtag_output_descriptor_, objtag_output_ + sent,
                           (unsigned)(objtag_output_length_ - sent));
        if (count <= 0) objtag_fail_("cannot write to", "standard output");
        sent += (size_t)count;
    }
    objtag_output_length_ = 0;
}

static inline void objtag_send_(const char *text, size_t length) {
    if (length > sizeof objtag_output_ - objtag_output_length_) objtag_flush_();
    memcpy(objtag_output_ + objtag_output_length_, text, length);
    objtag_output_length_ += length;
}

static inline int objtag_run_loop_(const char *declaration) {
    static char input[1 << 16];
    setvbuf(stdin, input, _IOFBF, sizeof input);
    /* Reserve the original standard output for replies. The decoder's printf goes to standard
     * error, unbuffered, so that a crash loses none of it. */
    objtag_output_descriptor_ = dup(1);
    if (objtag_output_descriptor_ < 0 || dup2(2, 1) < 0)
        objtag_fail_("cannot redirect", "standard output");
    fflush(stdout);
    setvbuf(stdout, NULL, _IONBF, 0);

    char *rest = objtag_read_line_();
    if (!rest || !objtag_equals_(rest, "objtag 1"))
        objtag_fail_("run this under `objtag check --`; the input must start with", "objtag 1");
    objtag_send_("protocol 1\n", 11);
    objtag_send_(declaration, strlen(declaration));
    objtag_send_("ready\n", 6);
    objtag_flush_();

    while ((rest = objtag_read_line_())) {
        if (objtag_equals_(rest, "flush")) {
            objtag_flush_();
            continue;
        }
        const char *serial = objtag_next_field_(&rest, ' ');
        objtag_handle_request_(serial, rest);
        objtag_append_("\n");
        objtag_send_(objtag_line_, objtag_line_length_);
    }
    objtag_flush_();
    return ferror(stdin) ? 2 : 0;
}

#endif

/* Returns true if a line of `declaration` starts with `prefix`. */
static inline bool objtag_has_line_(const char *declaration, const char *prefix) {
    for (const char *line = declaration; *line; line++) {
        size_t length = 0;
        while (prefix[length] && prefix[length] == line[length]) length++;
        if (!prefix[length] && (line == declaration || line[-1] == '\n')) return true;
    }
    return false;
}

/* Calls `answer` for each request until the input ends, and returns the exit status for main.
 * `declaration` holds the declaration's lines, each ending in "\n", such as
 * "name mine 1.0\noperations decode\n". */
static inline int objtag_serve(const char *declaration,
                               void (*answer)(const struct objtag_request *)) {
    static char lines[4 * OBJTAG_MAX_LINE];
    const char *targets = "";
#ifdef OBJTAG_BUILD_TARGETS
    targets = "targets " OBJTAG_BUILD_TARGETS "\n";
    if (objtag_has_line_(declaration, "targets "))
        objtag_fail_("`job` declares each build's targets; remove this line from the declaration",
                     "targets");
#endif
    if (!objtag_runtime_ && objtag_has_line_(declaration, "runtime yes"))
        objtag_fail_("for `runtime yes`, include", "objtag_runtime.h");
    const char *runtime = objtag_runtime_ ? "runtime yes\n" : "";
    if (snprintf(lines, sizeof lines, "%s%s%s", declaration, targets, runtime) >= (int)sizeof lines)
        objtag_fail_("declaration exceeds 16384 bytes", declaration);
    objtag_answer_ = answer;
    return objtag_run_loop_(lines);
}

#if defined(OBJTAG_GUIDED) && defined(__clang__)
#pragma clang attribute pop
#endif

#endif
