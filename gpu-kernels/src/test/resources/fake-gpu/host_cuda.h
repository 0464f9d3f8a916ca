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

// Each thread of the warp gives a value, and gets those of all 32.
template <class T> const T* share_in_warp(const T& value) {
  static T all[32];
  machine.warp_barrier();
  all[threadIdx.x % 32] = value;
  machine.warp_barrier();
  return all;
}

inline float __shfl_xor_sync(unsigned, float value, int mask) { return share_in_warp(value)[threadIdx.x % 32 ^ mask]; }

// PTX's ldmatrix.x4: lane 8 m + r names row r of the 8 x 8 matrix m.
template <bool TRANSPOSED> void load_matrices(unsigned (&to)[4], const void* row) {
  if ((unsigned long long) row % 16) machine.fault(716);
  const auto rows = share_in_warp((const unsigned short*) row);
  const int group = threadIdx.x % 32 / 4, pair = threadIdx.x % 4 * 2;
  for (int m = 0; m < 4; m++) {
    const auto matrix = rows + 8 * m;
    to[m] = TRANSPOSED ? matrix[pair][group] | unsigned(matrix[pair + 1][group]) << 16 : matrix[group][pair] | unsigned(matrix[group][pair + 1]) << 16;
  }
}

// PTX's mma.m16n8k16.
inline void multiply_add(float* c, const unsigned (&a)[4], unsigned b0, unsigned b1) {
  struct Fragments { unsigned a[4], b[2]; };
  const Fragments* all = share_in_warp(Fragments{{a[0], a[1], a[2], a[3]}, {b0, b1}});
  const int group = threadIdx.x % 32 / 4, pair = threadIdx.x % 4 * 2;
  for (int i = 0; i < 4; i++) {
    for (int k = 0; k < 8; k++) {
      const unsigned left = all[4 * group + k % 4].a[i / 2 + k / 4 * 2], right = all[4 * (pair + i % 2) + k % 4].b[k / 4];
      c[i] += __uint_as_float(left << 16) * __uint_as_float(right << 16) + __uint_as_float(left & 0xffff0000u) * __uint_as_float(right & 0xffff0000u);
    }
  }
}

// PTX's cp.async. The target holds NaN until the copy is awaited.
static struct { struct { void* to; const void* from; } list[16]; int count; } copies[1024];

inline void start_copy(void* to, const void* from) {
  if ((unsigned long long) to % 16) machine.fault(716);
  __builtin_memset(to, 0xff, 16);
  copies[threadIdx.x].list[copies[threadIdx.x].count++] = {to, from};
}

inline void await_copies() {
  for (auto& own = copies[threadIdx.x]; own.count > 0; own.count--) __builtin_memcpy(own.list[own.count - 1].to, own.list[own.count - 1].from, 16);
}
