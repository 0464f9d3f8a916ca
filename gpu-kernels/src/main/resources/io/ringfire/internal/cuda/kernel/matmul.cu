// MatmulStep. A block computes a TILE x TILE piece of one product through shared memory, and a thread EACH x EACH of that.
extern "C" __global__ void __launch_bounds__(${threads}) ${name}(${operands}) {
  ${constants}
  constexpr Index SIDE = TILE / EACH, DEEP = 16, TILES_DOWN = (M + TILE - 1) / TILE, TILES_ACROSS = (N + TILE - 1) / TILE;
  __shared__ real lefts[DEEP][TILE + 1], rights[DEEP][TILE + 1];
  const Index left = blockIdx.x % TILES_ACROSS * TILE, top = blockIdx.x / TILES_ACROSS % TILES_DOWN * TILE;
  const Index matrix = blockIdx.x / (TILES_ACROSS * TILES_DOWN), outer = matrix / INNER, inner = matrix % INNER;
  const Index x = threadIdx.x % SIDE, y = threadIdx.x / SIDE;
  real sums[EACH][EACH] = {};
  for (Index first = 0; first < K; first += DEEP) {
    // Neighbouring threads load along whichever axis is contiguous.
    for (Index i = threadIdx.x; i < DEEP * TILE; i += SIDE * SIDE) {
      const Index row = A_COLUMN == 1 ? i / DEEP : i % TILE, a_depth = A_COLUMN == 1 ? i % DEEP : i / TILE;
      lefts[a_depth][row] = top + row < M && first + a_depth < K
          ? real(a.get(outer * A_OUTER + inner * A_INNER + (top + row) * A_ROW + (first + a_depth) * A_COLUMN)) : real(0);
      const Index column = B_COLUMN == 1 ? i % TILE : i / DEEP, b_depth = B_COLUMN == 1 ? i / TILE : i % DEEP;
      rights[b_depth][column] = left + column < N && first + b_depth < K
          ? real(b.get(outer * B_OUTER + inner * B_INNER + (first + b_depth) * B_ROW + (left + column) * B_COLUMN)) : real(0);
    }
    __syncthreads();
#pragma unroll
    for (int depth = 0; depth < DEEP; depth++) {
#pragma unroll
      for (int i = 0; i < EACH * EACH; i++) sums[i / EACH][i % EACH] += lefts[depth][y + i / EACH * SIDE] * rights[depth][x + i % EACH * SIDE];
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < EACH * EACH; i++) {
    const Index row = top + y + i / EACH * SIDE, column = left + x + i % EACH * SIDE;
    if (row < M && column < N) c.put(outer * C_OUTER + inner * C_INNER + row * C_ROW + column * C_COLUMN, sums[i / EACH][i % EACH]);
  }
}
