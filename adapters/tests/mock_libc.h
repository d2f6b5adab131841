/* Declares the part of Apple's libc that the C templates and the Foundation adapter use, so that
 * they compile for Apple targets without an SDK. `write_mock_sdk` includes it from each system
 * header. */
#ifndef MOCK_LIBC_H
#define MOCK_LIBC_H

#include <stddef.h>
#include <stdint.h>

#define PRIx64 "llx"
#define RTLD_DEFAULT ((void *)-2)
#define RTLD_NOW 2
#define _IOFBF 0
#define _IONBF 2

typedef struct file FILE;
extern FILE *stdin, *stdout, *stderr;

char *dlerror(void);
void *dlopen(const char *, int);
void *dlsym(void *, const char *);

_Noreturn void exit(int);
char *getenv(const char *);
void *malloc(size_t);

int ferror(FILE *);
int fflush(FILE *);
char *fgets(char *, int, FILE *);
int fprintf(FILE *, const char *, ...);
size_t fwrite(const void *, size_t, size_t, FILE *);
int printf(const char *, ...);
int setvbuf(FILE *, char *, int, size_t);
int snprintf(char *, size_t, const char *, ...);
int sscanf(const char *, const char *, ...);

int memcmp(const void *, const void *, size_t);
void *memcpy(void *, const void *, size_t);
void *memset(void *, int, size_t);
char *strchr(const char *, int);
int strcmp(const char *, const char *);
char *strcpy(char *, const char *);
size_t strlen(const char *);

int dup(int);
int dup2(int, int);
long write(int, const void *, size_t);

#endif
