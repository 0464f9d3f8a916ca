// RowReduceStep. ACROSS neighbouring threads share a row, and the first of them combines their results in order.
extern "C" __global__ void __launch_bounds__(${threads}) ${name}(${operands}) {
  ${constants}
  constexpr bool MAXIMUM[TOTALS] = {${maxima}};
  __shared__ real parts[TOTALS][DOWN * ACROSS];
  const Index p = Index(blockIdx.x) * DOWN + threadIdx.x / ACROSS;
  const Index n = p / (H * W), h = p / W % H, w = p % W;
  const Index start = threadIdx.x % ACROSS * LANES;
  const bool inside = p < N * H * W;
  real totals[TOTALS] = {};
  for (Index c = start; inside && c < C; c += ACROSS * LANES) {
    constexpr int k = 0;
    ${hoist}
    ${fetch}
    real results[RESULTS][LANES];
#pragma unroll
    for (int lane = 0; lane < LANES; lane++) {
      ${compute}
#pragma unroll
      for (int i = 0; i < TOTALS; i++) {
        const real term = results[i][lane];
        totals[i] = c + lane == start ? term : MAXIMUM[i] ? fn_max(totals[i], term) : totals[i] + term;
      }
    }
    ${store}
  }
#pragma unroll
  for (int i = 0; i < TOTALS; i++) parts[i][threadIdx.x] = totals[i];
  __syncthreads();
  if (!inside || start != 0) return;
#pragma unroll
  for (int i = 0; i < TOTALS; i++) {
    for (int other = 1; other < ACROSS; other++) {
      const real part = parts[i][threadIdx.x + other];
      totals[i] = MAXIMUM[i] ? fn_max(totals[i], part) : totals[i] + part;
    }
  }
  constexpr Index c = 0;
  ${write}
}
