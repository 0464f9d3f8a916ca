// TakeStep, forward. A thread copies one element.
extern "C" __global__ void __launch_bounds__(${threads}) ${name}(${operands}) {
  ${constants}
  const Index i = Index(blockIdx.x) * ${threads} + threadIdx.x;
  if (i >= COUNT * WIDTH) return;
  const int row = row_of(ids.get(i / WIDTH), ROWS);
  taken.put(i, row < 0 ? real(__uint_as_float(0x7fc00000u)) : real(table.get(Index(row) * WIDTH + i % WIDTH)));
}
