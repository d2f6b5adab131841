/* A stub of the Objective-C runtime's headers.
 *
 * SPDX-License-Identifier: MIT OR Apache-2.0 */
#ifndef OBJTAG_OBJC_H
#define OBJTAG_OBJC_H

typedef struct objc_class *Class;
typedef struct objc_object *id;
typedef struct objc_selector *SEL;
typedef struct objc_ivar *Ivar;
typedef struct objc_method *Method;
typedef void (*IMP)(void);

typedef long NSInteger;
typedef unsigned long NSUInteger;
#define NSIntegerMin LONG_MIN
#define NSIntegerMax LONG_MAX
#define NSUIntegerMax ULONG_MAX

#if TARGET_CPU_X86_64 && (TARGET_OS_OSX || TARGET_OS_MACCATALYST)
typedef signed char BOOL;
#else
typedef bool BOOL;
#endif
#define YES 1
#define NO 0
#ifndef nil /* On a Mac, MacTypes.h defines it. */
#define nil NULL
#endif
#define Nil NULL

#define OBJC_ISA_AVAILABILITY
#define OBJC_AVAILABLE(...)
#ifdef __cplusplus
#define OBJC_EXPORT extern "C"
#else
#define OBJC_EXPORT extern
#endif

/* objtag_runtime.h defines these. */
OBJC_EXPORT size_t class_getInstanceSize(Class cls);
OBJC_EXPORT const char *class_getName(Class cls);
OBJC_EXPORT Class objc_getClass(const char *name);
OBJC_EXPORT Class objc_lookUpClass(const char *name);
OBJC_EXPORT Class object_getClass(id object);
OBJC_EXPORT const char *object_getClassName(id object);

/* These are declared so that code for heap objects compiles. They must not be called. */
OBJC_EXPORT void objc_msgSend(void);
OBJC_EXPORT SEL sel_getUid(const char *name);
OBJC_EXPORT SEL sel_registerName(const char *name);

#endif
