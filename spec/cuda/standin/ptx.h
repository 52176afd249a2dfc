/* What the C that translate.lua makes of PTX needs. */
#include <fenv.h>
#include <math.h>
#include <string.h>

#include "dialect.h"

/* A register of any type. An integer is always written extended to 64 bits. */
typedef union reg {
  uint8_t u8, pred;
  int8_t s8;
  uint16_t u16;
  int16_t s16;
  uint32_t u32;
  int32_t s32;
  uint64_t u64;
  int64_t s64;
  float f32;
  double f64;
} reg;
typedef uint8_t u8, pred;
typedef int8_t s8;
typedef uint16_t u16;
typedef int16_t s16;
typedef uint32_t u32;
typedef int32_t s32;
typedef uint64_t u64;
typedef int64_t s64;
typedef unsigned __int128 u128;
typedef __int128 s128;
typedef float f32;
typedef double f64;

/* Addresses in shared memory have 32 bits, and count from here. */
#define WINDOW ((u64)&here - (1U << 30U))

static u128 carried;

/* A card faults on a misaligned address, and so does this. */
static void *aligned(u64 address, u64 bytes) {
  if (address % bytes != 0) {
    __builtin_trap();
  }
  return (void *)address;
}

/* Conversions to integers saturate, and turn NaN into 0. */
static s128 saturated(double value, s128 low, s128 high) {
  return isnan(value) ? 0 : value <= (double)low ? low : value >= (double)high ? high : (s128)value;
}

/* Division never traps. */
static s128 divided(s128 a, s128 b, int wants_rest) {
  return b == 0 ? -1 : wants_rest ? a % b : a / b;
}

static s128 bit_field(s128 value, u32 first, u32 count, int is_signed) {
  const u128 top = (u128)value >> (first & 127U) << ((128 - count) & 127U);
  return count == 0 ? 0 : is_signed ? (s128)top >> (128 - count) : (s128)(top >> (128 - count));
}

static u64 with_bit_field(u64 field, u64 value, u32 first, u32 count) {
  const u64 mask = (u64)((((u128)1 << count) - 1) << first);
  return (value & ~mask) | ((u64)((u128)field << first) & mask);
}

static u32 permuted(u32 low, u32 high, u32 picks) {
  u32 result = 0;
  for (u32 i = 0; i < 4; i++, picks >>= 4U) {
    const s8 byte = (s8)(((u64)high << 32U | low) >> (8 * (picks & 7U)));
    result |= (u32)(u8)(picks & 8U ? byte >> 7 : byte) << (8 * i);
  }
  return result;
}
