/* What standard C cannot express. Outside the files for one system, the shipped library uses compilers'
 * extensions only through this header. Compilers in Microsoft's mode get plain C, and lose only the hints. */
#ifndef CUSHIM_OS_COMPILER_H
#define CUSHIM_OS_COMPILER_H

#include "platform.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h> /* for __MINGW_PRINTF_FORMAT */

#if defined(__GNUC__) && !defined(_MSC_VER)
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define COLD __attribute__((cold))
#define NOINLINE __attribute__((noinline))
/* Inlines all that the function calls. */
#define FLATTEN __attribute__((flatten))
/* Lets the function use an instruction set that the processor may lack, such as "avx". */
#define TARGET(instructions) __attribute__((target(instructions)))
#define PREFETCH(address, for_writing) __builtin_prefetch(address, for_writing)
#ifdef __x86_64__
/* Two instructions that not every processor has. Older assemblers do not know the second, hence its bytes. */
#define PREFETCHW(address) __asm__ volatile("prefetchw %0" : : "m"(*(address)))
#define CLDEMOTE(address) __asm__ volatile(".byte 0x0f, 0x1c, 0x07" : : "D"(address) : "memory")
#endif
#define RETURN_ADDRESS __builtin_return_address(0)
#define THREAD_LOCAL _Thread_local
/* Keeps -Wpedantic quiet about what follows. */
#define EXTENSION __extension__
/* The argument at this position, counted from 1, is a printf() format, and its values follow it. */
#ifdef __MINGW32__
#define PRINTF_LIKE(format_at) __attribute__((format(__MINGW_PRINTF_FORMAT, format_at, (format_at) + 1)))
#else
#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#endif

/* The positions of the highest and the lowest bit that is set. `bits` is not 0. */
static inline unsigned cushim_os_highest_bit(uint64_t bits) {
    return 63 - (unsigned)__builtin_clzll(bits);
}

static inline unsigned cushim_os_lowest_bit(uint64_t bits) {
    return (unsigned)__builtin_ctzll(bits);
}
#else
#define LIKELY(condition) (condition)
#define UNLIKELY(condition) (condition)
#define COLD
#define NOINLINE
#define FLATTEN
#define PREFETCH(address, for_writing) ((void)(address))
#define RETURN_ADDRESS NULL
#ifdef _MSC_VER
#define THREAD_LOCAL __declspec(thread)
#else
#define THREAD_LOCAL _Thread_local
#endif
#define EXTENSION
#define PRINTF_LIKE(format_at)

static inline unsigned cushim_os_highest_bit(uint64_t bits) {
    unsigned position = 0;
    for (unsigned step = 32; step; step /= 2)
        position += bits >> (position + step) ? step : 0;
    return position;
}

static inline unsigned cushim_os_lowest_bit(uint64_t bits) {
    return cushim_os_highest_bit(bits & (0 - bits));
}
#endif

/* For a symbol that other files of the library use, so that they reach it without the global offset table. */
#ifdef OS_LINUX
#define HIDDEN __attribute__((visibility("hidden")))
#else
#define HIDDEN
#endif

#endif
