/* NVRTC has no C library. The headers of lib/core find here what they use of one, under any of its
 * names. */
#ifndef TH_CUDA_STDINT_H
#define TH_CUDA_STDINT_H

typedef signed char int8_t;
typedef unsigned char uint8_t;
typedef short int16_t;
typedef unsigned short uint16_t;
typedef int int32_t;
typedef unsigned int uint32_t;
typedef long long int64_t;
typedef unsigned long long uint64_t;

#define UINT32_MAX 0xFFFFFFFFU
#define UINT64_MAX 0xFFFFFFFFFFFFFFFFULL
#define INT64_MAX 0x7FFFFFFFFFFFFFFFLL
#define UINT64_C(number) number##ULL
#define INFINITY __int_as_float(0x7F800000)

#endif
