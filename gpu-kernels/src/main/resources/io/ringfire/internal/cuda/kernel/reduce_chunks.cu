// ReduceStep, second stage: adds up `partials`, which is [CHUNKS, SUMS, GROUPS, C]. DOWN is a power of two. The thread
// that writes a group's sums for one channel then runs the map that follows, if there is one, at that point.
extern "C" __global__ void __launch_bounds__(${threads}) ${name}(${operands}) {
  ${constants}
  constexpr Index COLUMNS = GROUPS * C;
  const Index column = blockIdx.x * ACROSS + threadIdx.x % ACROSS, row = threadIdx.x / ACROSS;
  double totals[SUMS] = {};
  if (column < COLUMNS) {
#pragma unroll 8
    for (Index i = 0; i < (CHUNKS + DOWN - 1) / DOWN; i++) {
      const Index chunk = i * DOWN + row;
#pragma unroll
      for (int sum = 0; sum < SUMS; sum++) {
        totals[sum] += CHUNKS % DOWN == 0 || chunk < CHUNKS ? partials.get((chunk * SUMS + sum) * COLUMNS + column) : 0.0;
      }
    }
  }
  __shared__ double tile[SUMS][ACROSS * DOWN];
#pragma unroll
  for (Index half = DOWN / 2; half > 0; half /= 2) {
#pragma unroll
    for (int sum = 0; sum < SUMS; sum++) {
      if (row >= half && row < 2 * half) tile[sum][threadIdx.x] = totals[sum];
    }
    __syncthreads();
#pragma unroll
    for (int sum = 0; sum < SUMS; sum++) {
      if (row < half) totals[sum] += tile[sum][threadIdx.x + half * ACROSS];
    }
  }
  if (row != 0 || column >= COLUMNS) return;
  const Index group = column / C, channel = column % C;
#pragma unroll
  for (int sum = 0; sum < SUMS; sum++) {
    const double total = totals[sum];
    ${write}
  }
#if ${mapped}
  constexpr int k = 0, lane = 0;
  const Index p = group, n = group, h = 0, w = 0, c = channel;
  real results[RESULTS][1];
  ${hoist}
  ${fetch}
  ${compute}
  ${store}
#endif
}
