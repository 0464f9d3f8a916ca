// What every kernel may use. It stands once at the head of each module, and needs no CUDA header.

// A host build defines this to check each access to global memory.
#ifndef CHECK_ACCESS
#define CHECK_ACCESS(address, first, width, elements)
#endif

#define INLINE __device__ __forceinline__

typedef unsigned char u8;
typedef unsigned short bf16;

template <bool FIRST, class A, class B> struct Pick { typedef A type; };
template <class A, class B> struct Pick<false, A, B> { typedef B type; };

// WIDTH neighbouring elements that move in one instruction: at most 16 bytes. Narrow ones share 32-bit registers.
template <class T, int WIDTH> struct alignas(sizeof(T) * WIDTH) Pack {
  typedef typename Pick<(sizeof(T) < 4 && sizeof(T) * WIDTH >= 4), unsigned, T>::type Word;
  static constexpr int PER_WORD = sizeof(Word) / sizeof(T);
  Word word[WIDTH / PER_WORD];
};

// Rounds two numbers to the nearest bf16, ties to even.
INLINE unsigned round_pair(float low, float high) {
#if __CUDA_ARCH__ >= 800
  unsigned pair;
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  return pair;
#else
  const unsigned a = __float_as_uint(low), b = __float_as_uint(high);
  return (low != low ? 0x7fffu : (a + 0x7fffu + (a >> 16 & 1)) >> 16) |
         (high != high ? 0x7fffu : (b + 0x7fffu + (b >> 16 & 1)) >> 16) << 16;
#endif
}

template <class T, int WIDTH> INLINE T unpack(const Pack<T, WIDTH>& from, int i) { return from.word[i]; }

template <int WIDTH> INLINE float unpack(const Pack<bf16, WIDTH>& from, int i) {
  const unsigned word = from.word[i / 2];
  return __uint_as_float(i % 2 ? word & 0xffff0000u : word << 16);
}

template <int WIDTH> INLINE int unpack(const Pack<u8, WIDTH>& from, int i) {
  constexpr int PER_WORD = Pack<u8, WIDTH>::PER_WORD;
  return from.word[i / PER_WORD] >> i % PER_WORD * 8 & 0xff;
}

template <class T, int WIDTH, class R> INLINE void pack(Pack<T, WIDTH>& to, const R* values) {
#pragma unroll
  for (int i = 0; i < WIDTH; i++) to.word[i] = T(values[i]);
}

template <int WIDTH, class R> INLINE void pack(Pack<bf16, WIDTH>& to, const R* values) {
#pragma unroll
  for (int i = 0; i < WIDTH; i += 2) to.word[i / 2] = round_pair(values[i], values[WIDTH == 1 ? 0 : i + 1]);
}

template <int WIDTH, class R> INLINE void pack(Pack<u8, WIDTH>& to, const R* values) {
  constexpr int PER_WORD = Pack<u8, WIDTH>::PER_WORD;
#pragma unroll
  for (int i = 0; i < WIDTH; i++) {
    const unsigned before = i % PER_WORD ? to.word[i / PER_WORD] : 0;
    to.word[i / PER_WORD] = before | (int(values[i]) & 0xffu) << i % PER_WORD * 8;
  }
}

// What a thread has loaded for its channels, still in the stored type. A single element serves every lane.
template <class T, int WIDTH, int PACKS> struct Lanes {
  Pack<T, WIDTH> packs[PACKS];
  INLINE auto operator[](int lane) const { return unpack(packs[lane / WIDTH % PACKS], lane % WIDTH); }
};

// A kernel's argument: a slice of global memory. Packs lie `step` elements apart.
template <class T, unsigned long long ELEMENTS> struct Operand {
  T* data;

  template <int WIDTH, class Index> INLINE Pack<T, WIDTH>& at(Index index) const {
    CHECK_ACCESS(data + index, index, WIDTH, ELEMENTS);
    return *reinterpret_cast<Pack<T, WIDTH>*>(data + index);
  }

  template <int WIDTH, int PACKS, class Index> INLINE Lanes<T, WIDTH, PACKS> load(Index first, Index step) const {
    Lanes<T, WIDTH, PACKS> lanes;
#pragma unroll
    for (int i = 0; i < PACKS; i++) lanes.packs[i] = at<WIDTH>(first + i * step);
    return lanes;
  }

  template <int WIDTH, int PACKS, class Index, class R> INLINE void store(Index first, Index step, const R* values) const {
#pragma unroll
    for (int i = 0; i < PACKS; i++) {
      Pack<T, WIDTH> packed;
      pack(packed, values + i * WIDTH);
      at<WIDTH>(first + i * step) = packed;
    }
  }

  template <class Index> INLINE auto get(Index index) const { return unpack(at<1>(index), 0); }
  template <class Index, class R> INLINE void put(Index index, R value) const { pack(at<1>(index), &value); }
};

template <class I> INLINE I clamp(I value, I low, I high) { return value < low ? low : value > high ? high : value; }

// The two stored coordinates that a resized one lies between, and the weight of the second.
template <class R> struct Between {
  int low, high;
  R weight;
  INLINE R blend(R first, R second) const { return weight == R(0) ? first : first + weight * (second - first); }
};

// Counts in steps of 1 / (2 * length), so that nothing is rounded but the weight.
template <class R> INLINE Between<R> between(bool nearest, int coordinate, long long length, int box_start, int box_length) {
  const long long exact = (2ll * coordinate + 1) * box_length - (nearest ? 0 : length), centre = exact < 0 ? 0 : exact;
  const int low = int(centre / (2 * length));
  return {box_start + low, box_start + clamp(low + 1, 0, box_length - 1), nearest ? R(0) : R(centre % (2 * length)) / R(2 * length)};
}

// The row of a table that an id names, or -1.
template <class R> INLINE int row_of(R id, int rows) { return id >= R(0) && id < R(rows) && R(int(id)) == id ? int(id) : -1; }

// MurmurHash3's finaliser.
INLINE unsigned mix_bits(unsigned x) {
  x = (x ^ x >> 16) * 0x85ebca6bu;
  x = (x ^ x >> 13) * 0xc2b2ae35u;
  return x ^ x >> 16;
}

// MaskStep.seed and MaskStep.draw.
INLINE unsigned dropout_seed(unsigned key, unsigned salt) { return mix_bits(key ^ salt); }
INLINE unsigned dropout_draw(unsigned seed, unsigned place) { return mix_bits(seed + place * 0x9e3779b9u) >> 8; }

// The members of Fn. Unlike their namesakes in C, fn_max, fn_min and fn_pow pass NaN on.
template <class R> INLINE R fn_add(R a, R b) { return a + b; }
template <class R> INLINE R fn_subtract(R a, R b) { return a - b; }
template <class R> INLINE R fn_multiply(R a, R b) { return a * b; }
template <class R> INLINE R fn_divide(R a, R b) { return a / b; }
template <class R> INLINE R fn_max(R a, R b) { return a > b || a != a ? a : b; }
template <class R> INLINE R fn_min(R a, R b) { return a < b || a != a ? a : b; }
template <class R> INLINE R fn_less(R a, R b) { return a < b ? R(1) : R(0); }
template <class R> INLINE R fn_equal(R a, R b) { return a == b ? R(1) : R(0); }
template <class R> INLINE R fn_select(R condition, R a, R b) { return condition != R(0) ? a : b; }
template <class R> INLINE R fn_is_finite(R a) { return a - a == R(0) ? R(1) : R(0); }
template <class R> INLINE R fn_sqrt(R a) { return sqrt(a); }
template <class R> INLINE R fn_rsqrt(R a) { return R(1) / sqrt(a); }
template <class R> INLINE R fn_sigmoid(R a) { return R(1) / (R(1) + exp(-a)); }
template <class R> INLINE R fn_tanh(R a) { return tanh(a); }
template <class R> INLINE R fn_exp(R a) { return exp(a); }
template <class R> INLINE R fn_log(R a) { return log(a); }
template <class R> INLINE R fn_softplus(R a) { return a > R(0) ? a + log1p(exp(-a)) : log1p(exp(a)); }
template <class R> INLINE R fn_erf(R a) { return erf(a); }
template <class R> INLINE R fn_sin(R a) { return sin(a); }
template <class R> INLINE R fn_cos(R a) { return cos(a); }
template <class R> INLINE R fn_pow(R a, R b) { return a * a == R(1) ? pow(a, b) + (b - b) : pow(a, b); }
template <class R> INLINE R normal_distribution(R a) { return R(0.5) * erfc(a * R(-0.70710678118654752)); }
template <class R> INLINE R fn_gelu(R a) { return a * normal_distribution(a); }
template <class R> INLINE R fn_gelu_slope(R a) {
  return normal_distribution(a) + a * R(0.39894228040143268) * exp(R(-0.5) * a * a);
}

// GELU for steps in bf16: one exponential and one reciprocal, both in hardware. The distribution function is formula
// 26.2.17 of Abramowitz and Stegun, whose absolute error is below 1e-7.
INLINE float fast_density(float a) { return 0.39894228f * __expf(-0.5f * a * a); }
INLINE float fast_distribution(float a) {
  const float t = __fdividef(1.0f, 1.0f + 0.2316419f * fabsf(a));
  const float series = t * (0.31938153f + t * (-0.356563782f + t * (1.781477937f + t * (-1.821255978f + t * 1.330274429f))));
  const float tail = fast_density(a) * series;
  return a < 0 ? tail : 1.0f - tail;
}
INLINE float fast_gelu(float a) { return a * fast_distribution(a); }
INLINE float fast_gelu_slope(float a) { return fast_distribution(a) + a * fast_density(a); }
