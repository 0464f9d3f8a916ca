// ReduceStep, first stage. A block sums one chunk of one group's positions, for ACROSS * LANES channels. A thread adds
// ROUNDS * DEPTH terms, at most 64; from there on the sums are in fp64, and in a fixed order. The first SUMS results are
// terms, and the others are stored.
extern "C" __global__ void __launch_bounds__(${threads}) ${name}(${operands}) {
  ${constants}
  const Index first_channel = blockIdx.x % COLUMN_BLOCKS * (ACROSS * LANES);
  const Index chunk = blockIdx.x / COLUMN_BLOCKS % CHUNKS, group = blockIdx.x / COLUMN_BLOCKS / CHUNKS;
  const Index c = first_channel + threadIdx.x % ACROSS * LANES;
  const Index begin = (clamp<Index>(group * GROUP_SIZE, SHIFT, SHIFT + N) - SHIFT) * (H * W);
  const Index end = (clamp<Index>((group + 1) * GROUP_SIZE, SHIFT, SHIFT + N) - SHIFT) * (H * W);
  real sums[SUMS][LANES] = {};
  if (c < C) {
    ${hoist}
    Index first = begin + chunk * (ROUNDS * DEPTH * DOWN) + threadIdx.x / ACROSS;
#pragma unroll 1
    for (int round = 0; round < ROUNDS && first < end; round++, first += DEPTH * DOWN) {
#pragma unroll
      for (int k = 0; k < DEPTH; k++) {
        const Index p = WHOLE || first + k * DOWN < end ? first + k * DOWN : first;
        const Index n = p / (H * W), h = p / W % H, w = p % W;
        ${fetch}
      }
#pragma unroll
      for (int k = 0; k < DEPTH; k++) {
        const Index p = first + k * DOWN;
        const Index n = p / (H * W), h = p / W % H, w = p % W;
        real results[RESULTS][LANES];
#pragma unroll
        for (int lane = 0; lane < LANES; lane++) {
          ${compute}
#pragma unroll
          for (int sum = 0; sum < SUMS; sum++) sums[sum][lane] += WHOLE || p < end ? results[sum][lane] : real(0);
        }
        if (WHOLE || p < end) {
          ${store}
        }
      }
    }
  }

  // The padding spreads a warp's reads over the banks.
  __shared__ real tile[LANES][ACROSS * DOWN + 4];
#pragma unroll
  for (int sum = 0; sum < SUMS; sum++) {
#pragma unroll
    for (int lane = 0; lane < LANES; lane++) tile[lane][threadIdx.x] = sums[sum][lane];
    __syncthreads();
    for (Index i = threadIdx.x; i < ACROSS * LANES && first_channel + i < C; i += ACROSS * DOWN) {
      const Index channel = first_channel + i;
      double total = 0;
#pragma unroll 16
      for (int row = 0; row < DOWN; row++) total += tile[i % LANES][row * ACROSS + i / LANES];
      ${write}
    }
    __syncthreads();
  }
}
