// The word types of one variant. Every file in this folder is compiled once for each variant,
// with VARIANT set to its name and VECTOR_SIZE to its width in bytes, or 0 for plain integers.
#pragma once

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define PASTE(name, variant) name##_##variant
#define SUFFIX(name, variant) PASTE(name, variant)
#define OF_VARIANT(name) SUFFIX(name, VARIANT)

// With a sanitizer's checks in every copy, the unrolled code takes minutes to compile.
#ifdef SANITIZED
#define INLINE static inline
#define UNROLLED
#else
#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")
#endif

#if VECTOR_SIZE
typedef uint32_t words32 __attribute__((vector_size(VECTOR_SIZE)));
typedef uint64_t words64 __attribute__((vector_size(VECTOR_SIZE)));
#define LANE(words, lane) (words)[lane]
#else
typedef uint32_t words32;
typedef uint64_t words64;
#define LANE(words, lane) (&(words))[lane]
#endif

#define LANES32 (sizeof(words32) / 4)
#define LANES64 (sizeof(words64) / 8)

// Stops the compiler from regrouping a sum whose order keeps the critical path short.
#if defined(__x86_64__) && VECTOR_SIZE
#define SETTLE(value) __asm__("" : "+v"(value))
#elif defined(__aarch64__) && VECTOR_SIZE
#define SETTLE(value) __asm__("" : "+w"(value))
#elif defined(__LP64__) && !VECTOR_SIZE
#define SETTLE(value) __asm__("" : "+r"(value))
#else
#define SETTLE(value) (void)(value)
#endif

INLINE words64 spread64(uint64_t value)
{
    return (words64){0} + value;
}

INLINE words64 rotate64(words64 value, int bits)
{
    return value >> bits | value << (64 - bits);
}

// Each variant adds, for the 16 bytes at `offset` from each lane's pointer:
//   load32(words[4], lanes, offset)  four little-endian words
//   load64(words[2], lanes, offset)  two little-endian words
// and rotate32 and swap64, which reverses the bytes of each word.
#if VECTOR_SIZE >= 32
#include "crypto/lanes/simd/vector_x86.h"
#else
#include "crypto/lanes/simd/vector_portable.h"
#endif
