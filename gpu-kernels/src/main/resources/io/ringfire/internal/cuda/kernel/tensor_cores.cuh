// Products of 16 x 16 matrices in bf16, which the 32 threads of a warp hold together. They need sm_80.

// A host build brings its own.
#ifdef __CUDA_ARCH__
template <bool TRANSPOSED> INLINE void load_matrices(unsigned (&to)[4], const void* row) {
  const unsigned address = unsigned(__cvta_generic_to_shared(row));
  if (TRANSPOSED) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3]) : "r"(address));
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3]) : "r"(address));
  }
}

INLINE void multiply_add(float* c, const unsigned (&a)[4], unsigned b0, unsigned b1) {
  asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3]) : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

// Starts to copy 16 bytes from global to shared memory.
INLINE void start_copy(void* to, const void* from) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" :: "r"(unsigned(__cvta_generic_to_shared(to))), "l"(from) : "memory");
}

INLINE void await_copies() { asm volatile("cp.async.wait_all;" ::: "memory"); }
#endif

// A thread holds 8 elements of a matrix: as floats, or as 4 pairs of bf16. These say where element e lies.
INLINE int row_in_matrix(int e) { return threadIdx.x % 32 / 4 + e / 2 % 2 * 8; }
INLINE int column_in_matrix(int e) { return threadIdx.x % 4 * 2 + e % 2 + e / 4 * 8; }

// Over the four threads that share a row.
INLINE float row_sum(float part) {
  part += __shfl_xor_sync(~0u, part, 1);
  return part + __shfl_xor_sync(~0u, part, 2);
}
INLINE float row_maximum(float part) {
  part = fn_max(part, __shfl_xor_sync(~0u, part, 1));
  return fn_max(part, __shfl_xor_sync(~0u, part, 2));
}

// Here and below, `rows` are 16 rows in shared memory, each PIECES matrices wide. This adds a times their transpose to c.
template <int PIECES, int PITCH> INLINE void add_times_transpose(float (&c)[8], const unsigned (&a)[PIECES][4], const bf16 (*rows)[PITCH]) {
#pragma unroll
  for (int piece = 0; piece < PIECES; piece++) {
    unsigned b[4];
    load_matrices<false>(b, &rows[threadIdx.x % 16][piece * 16 + threadIdx.x % 32 / 16 * 8]);
    multiply_add(c, a[piece], b[0], b[2]);
    multiply_add(c + 4, a[piece], b[1], b[3]);
  }
}

// Adds a, rounded to bf16, times the rows to c.
template <int PIECES, int PITCH> INLINE void add_times(float (&c)[PIECES][8], const float (&a)[8], const bf16 (*rows)[PITCH]) {
  const unsigned rounded[4] = {round_pair(a[0], a[1]), round_pair(a[2], a[3]), round_pair(a[4], a[5]), round_pair(a[6], a[7])};
#pragma unroll
  for (int piece = 0; piece < PIECES; piece++) {
    unsigned b[4];
    load_matrices<true>(b, &rows[threadIdx.x % 16][piece * 16 + threadIdx.x % 32 / 16 * 8]);
    multiply_add(c[piece], rounded, b[0], b[1]);
    multiply_add(c[piece] + 4, rounded, b[2], b[3]);
  }
}
