// MaskStep. A thread writes LANES channels of one position.
extern "C" __global__ void __launch_bounds__(${threads}) ${name}(${operands}) {
  ${constants}
  const Index c = (blockIdx.x % COLUMN_BLOCKS * ACROSS + threadIdx.x % ACROSS) * LANES;
  const Index p = blockIdx.x / COLUMN_BLOCKS * DOWN + threadIdx.x / ACROSS;
  if (c >= C || p >= N * H * W) return;
  const unsigned seed = dropout_seed(picks.get(p / (H * W) * PICK_FIELDS + KEY), salt);
  real kept[LANES];
#pragma unroll
  for (int lane = 0; lane < LANES; lane++) {
    const unsigned place = p / W % H * MOVE_H + p % W * MOVE_W + (c + lane) * MOVE_C;
    kept[lane] = c + lane < CHANNELS && dropout_draw(seed, place) >= THRESHOLD;
  }
  ${store}
}
