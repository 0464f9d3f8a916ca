// GatherStep. A thread writes LANES channels of one position; a warp reads neighbouring bytes of each stored plane.
extern "C" __global__ void __launch_bounds__(${threads}) ${name}(${operands}) {
  ${constants}
  const Index c = (blockIdx.x % COLUMN_BLOCKS * ACROSS + threadIdx.x % ACROSS) * LANES;
  const Index p = blockIdx.x / COLUMN_BLOCKS * DOWN + threadIdx.x / ACROSS;
  if (c >= C || p >= N * H * W) return;
  const Index pick = p / (H * W) * PICK_FIELDS;
  const int row = picks.get(pick + ROW);
  int y = p / W % H, x = p % W;
  bool blank = row < 0;
  if (AUGMENT) {
    const int size = picks.get(pick + CUT_SIZE);
    const int down = y - picks.get(pick + CUT_TOP), across = x - picks.get(pick + CUT_LEFT);
    blank |= ${scaled} && down >= 0 && down < size && across >= 0 && across < size;
    y += picks.get(pick + SHIFT_Y);
    x = (picks.get(pick + FLIP) ? int(W) - 1 - x : x) + picks.get(pick + SHIFT_X);
    y = y < 0 ? -y : y < int(H) ? y : 2 * (int(H) - 1) - y;
    x = x < 0 ? -x : x < int(W) ? x : 2 * (int(W) - 1) - x;
  }
  Between<real> down = {y, y, 0}, across = {x, x, 0};
  if (RESIZE) {
    down = between<real>(!${scaled}, y, H, picks.get(pick + BOX_TOP), picks.get(pick + BOX_HEIGHT));
    across = between<real>(!${scaled}, x, W, picks.get(pick + BOX_LEFT), picks.get(pick + BOX_WIDTH));
  }
  real values[LANES] = {};
#pragma unroll
  for (int lane = 0; lane < LANES; lane++) {
    const Index channel = c + lane;
    if (blank || channel >= CHANNELS) continue;
    const Index plane = (Index(row) * CHANNELS + channel) * STORED_H;
    const Index upper = (plane + down.low) * STORED_W, lower = (plane + down.high) * STORED_W;
    values[lane] = rows.get(upper + across.low);
    if (RESIZE) {
      values[lane] = down.blend(across.blend(values[lane], rows.get(upper + across.high)),
                                across.blend(rows.get(lower + across.low), rows.get(lower + across.high)));
    }
#if ${scaled}
    values[lane] = (values[lane] - scaling.get(channel)) * scaling.get(CHANNELS + channel);
#endif
  }
  ${store}
}
