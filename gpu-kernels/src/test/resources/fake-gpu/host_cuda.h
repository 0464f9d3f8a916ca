// Lets g++ compile the backend's own kernel source, with every access to an operand or an array checked.
#include "machine.h"

#define VISIBLE extern "C" __attribute__((visibility("default")))
extern "C" { __attribute__((visibility("default"))) Machine machine; }

#define __global__
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(threads)
#define __shared__ static
#define __syncthreads() machine.barrier()
#define blockIdx machine.block
#define threadIdx machine.thread

#define CHECK_ACCESS(address, first, width, elements)                                 \
  if ((unsigned long long) (first) >= (elements) || (elements) - (first) < (width)) machine.fault(700); \
  if ((unsigned long long) (address) % (sizeof(*(address)) * (width))) machine.fault(716)

// -fsanitize=bounds calls this for shared and local arrays.
extern "C" void __ubsan_handle_out_of_bounds(void*, void*) { machine.fault(700); }

inline float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
inline unsigned __float_as_uint(float value) { return __builtin_bit_cast(unsigned, value); }

#define MATH(name)                                               \
  inline float name##_of(float x) { return __builtin_##name##f(x); } \
  inline double name##_of(double x) { return __builtin_##name(x); }
MATH(sqrt) MATH(exp) MATH(log) MATH(erfc) MATH(tanh) MATH(log1p) MATH(erf) MATH(sin) MATH(cos)
inline float pow_of(float x, float y) { return __builtin_powf(x, y); }
inline double pow_of(double x, double y) { return __builtin_pow(x, y); }
#define log1p log1p_of
#define erf erf_of
#define sin sin_of
#define cos cos_of
#define pow pow_of
#define sqrt sqrt_of
#define exp exp_of
#define log log_of
#define erfc erfc_of
#define tanh tanh_of
#define fabsf __builtin_fabsf
#define __expf __builtin_expf
#define __fdividef(a, b) ((a) / (b))
