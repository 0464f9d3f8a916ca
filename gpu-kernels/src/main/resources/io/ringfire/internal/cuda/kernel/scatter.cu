// TakeStep, backward, onto a table of zeros. There is a block for each id. That of an id's first use adds up all its uses
// in order, so no two blocks write one row. The threads compare one chunk of ids at a time.
extern "C" __global__ void __launch_bounds__(${threads}) ${name}(${operands}) {
  ${constants}
  constexpr Index THREADS = ${threads};
  __shared__ bool same[THREADS], any[2];
  const Index own = blockIdx.x;
  const int row = row_of(ids.get(own), ROWS);
  if (row < 0) return;
  if (threadIdx.x == 0) any[0] = false;
  __syncthreads();
  for (Index i = threadIdx.x; i < own; i += THREADS) {
    if (row_of(ids.get(i), ROWS) == row) any[0] = true;
  }
  __syncthreads();
  if (any[0]) return;
  for (Index first = own; first < COUNT; first += THREADS) {
    if (threadIdx.x == 0) any[1] = false;
    __syncthreads();
    same[threadIdx.x] = first + threadIdx.x < COUNT && row_of(ids.get(first + threadIdx.x), ROWS) == row;
    if (same[threadIdx.x]) any[1] = true;
    __syncthreads();
    for (Index c = threadIdx.x; any[1] && c < WIDTH; c += THREADS) {
      real sum = table.get(Index(row) * WIDTH + c);
      for (Index i = 0; i < THREADS; i++) {
        if (same[i]) sum += taken.get((first + i) * WIDTH + c);
      }
      table.put(Index(row) * WIDTH + c, sum);
    }
    __syncthreads();
  }
}
