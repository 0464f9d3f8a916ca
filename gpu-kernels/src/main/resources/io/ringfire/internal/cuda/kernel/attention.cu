// AttentionStep, after Dao's FlashAttention-2. A warp owns 16 tokens of one head, and visits the other side's tokens, 16 at a
// time. It owns queries in the forward pass and for their gradient, and keys for the gradients of keys and values. So no two
// warps add to one sum. `own_values` and `other_values` are the values on the keys' side, and the output's gradient on the
// queries' side.
#define FORWARD ${forward}
#define OWNS_KEYS ${owns_keys}
extern "C" __global__ void __launch_bounds__(${threads}) ${name}(${operands}) {
  ${constants}
  constexpr int OWN = OWNS_KEYS ? KEYS : QUERIES, OTHERS = OWNS_KEYS ? QUERIES : KEYS, PIECES = WIDTH / 16;
  constexpr int THREADS = ${threads}, BLOCKS = (OWN + TOKENS - 1) / TOKENS, TILE = WIDTH > 64 ? 32 : 64;
  constexpr float SCALE = ${scale}, BOOST = ${boost}, HIDDEN = -1e30f;
  // The padding spreads a matrix's rows over the banks.
  alignas(16) __shared__ bf16 tiles[2][2][TILE][WIDTH + 8];
  const Index head = blockIdx.x / BLOCKS % HEADS, n = blockIdx.x / BLOCKS / HEADS;
  const int first = blockIdx.x % BLOCKS * TOKENS + threadIdx.x / 32 * 16;
  // A token past the end is read as the last one.
  const auto place = [&](int token, int tokens, int feature) { return ((n * tokens + clamp(token, 0, tokens - 1)) * HEADS + head) * WIDTH + feature; };
  const auto own_place = [&](int piece, int e) { return place(first + row_in_matrix(e), OWN, piece * 16 + column_in_matrix(e)); };
  const auto of_query = [&](int query) { return (n * HEADS + head) * QUERIES + clamp<int>(query, 0, QUERIES - 1); };
  const auto fetch = [&](int tile) {
#pragma unroll
    for (int i = 0; i < TILE * WIDTH / 8; i += THREADS) {
      const int token = (i + threadIdx.x) / (WIDTH / 8), feature = (i + threadIdx.x) % (WIDTH / 8) * 8;
      if (TILE * WIDTH / 8 % THREADS != 0 && token >= TILE) break;
      start_copy(&tiles[tile % 2][0][token][feature], &others.at<8>(place(tile * TILE + token, OTHERS, feature)));
      start_copy(&tiles[tile % 2][1][token][feature], &other_values.at<8>(place(tile * TILE + token, OTHERS, feature)));
    }
  };
  fetch(0);

  unsigned mine[PIECES][4], my_values[PIECES][4];
  float sums[PIECES][8] = {}, value_sums[PIECES][8] = {};
  // For a thread's two rows. A delta is the output times its gradient, summed over the head.
  float largest[2] = {HIDDEN / 2, HIDDEN / 2}, total[2] = {}, log_total[2] = {}, delta[2] = {};
#pragma unroll
  for (int i = 0; i < PIECES * 4; i++) {
    const Index at = own_place(i / 4, i % 4 * 2);
    mine[i / 4][i % 4] = own.at<2>(at).word[0];
#if !FORWARD
    const auto pair = own_values.at<2>(at);
    my_values[i / 4][i % 4] = pair.word[0];
#if !OWNS_KEYS
    const auto result = output.at<2>(at);
    delta[i % 2] += unpack(pair, 0) * unpack(result, 0) + unpack(pair, 1) * unpack(result, 1);
#endif
#endif
  }
#if !FORWARD && !OWNS_KEYS
#pragma unroll
  for (int row = 0; row < 2; row++) {
    const int query = first + row_in_matrix(2 * row);
    delta[row] = row_sum(delta[row]);
    log_total[row] = log_totals.get(of_query(query));
    if (query < OWN && threadIdx.x % 4 == 0) deltas.put(of_query(query), delta[row]);
  }
#endif
#if ${dropout}
  const unsigned seed = dropout_seed(picks.get(n * PICK_FIELDS + KEY), salt);
#endif

#pragma unroll 1
  for (int tile = 0; tile * TILE < OTHERS; tile++) {
    await_copies();
    __syncthreads();
    if ((tile + 1) * TILE < OTHERS) fetch(tile + 1);
#pragma unroll 2
    for (int offset = 0; offset < TILE; offset += 16) {
      const int start = tile * TILE + offset;
      if (OWN % TOKENS != 0 && first >= OWN || OTHERS % TILE != 0 && start >= OTHERS) break;
      if (CAUSAL && (OWNS_KEYS ? first > start : start > first)) continue;
      const auto theirs = &tiles[tile % 2][0][offset], their_values = &tiles[tile % 2][1][offset];
      float scores[8] = {}, kept[8], weights[8];
      add_times_transpose(scores, mine, theirs);
#pragma unroll
      for (int e = 0; e < 8; e++) {
        const int me = first + row_in_matrix(e), other = start + column_in_matrix(e);
        const int query = OWNS_KEYS ? other : me, key = OWNS_KEYS ? me : other;
        bool visible = (OTHERS % 16 == 0 || other < OTHERS) && (!CAUSAL || key <= query);
#if ${masked}
        visible &= mask.get(n * KEYS + clamp<int>(key, 0, KEYS - 1)) != 0;
#endif
        scores[e] = visible ? scores[e] * SCALE : HIDDEN;
        kept[e] = 1;
#if ${dropout}
        kept[e] = dropout_draw(seed, (unsigned(head) * unsigned(PITCH) + query) * unsigned(PITCH) + key) >= THRESHOLD ? BOOST : 0;
#endif
      }
#if FORWARD
      float shrink[2];
#pragma unroll
      for (int row = 0; row < 2; row++) {
        const float* line = scores + 2 * row;
        const float now = fn_max(largest[row], row_maximum(fn_max(fn_max(line[0], line[1]), fn_max(line[4], line[5]))));
        shrink[row] = __expf(largest[row] - now);
        largest[row] = now;
        total[row] *= shrink[row];
      }
#pragma unroll
      for (int e = 0; e < 8; e++) {
        const float power = __expf(scores[e] - largest[e / 2 % 2]);
        total[e / 2 % 2] += power;
        weights[e] = power * kept[e];
#pragma unroll
        for (int piece = 0; piece < PIECES; piece++) sums[piece][e] *= shrink[e / 2 % 2];
      }
      add_times(sums, weights, their_values);
#else
      float slopes[8] = {};
      add_times_transpose(slopes, my_values, their_values);
#pragma unroll
      for (int e = 0; e < 8; e++) {
        const Index other = of_query(start + column_in_matrix(e));
        const float weight = __expf(scores[e] - (OWNS_KEYS ? log_totals.get(other) : log_total[e / 2 % 2]));
        slopes[e] = weight * (slopes[e] * kept[e] - (OWNS_KEYS ? deltas.get(other) : delta[e / 2 % 2]));
        weights[e] = weight * kept[e];
      }
      add_times(sums, slopes, theirs);
      if (OWNS_KEYS) add_times(value_sums, weights, their_values);
#endif
    }
  }

  float factor[2] = {SCALE, SCALE};
#if FORWARD
#pragma unroll
  for (int row = 0; row < 2; row++) {
    const int query = first + row_in_matrix(2 * row);
    const float all = row_sum(total[row]);
    factor[row] = all == 0 ? 0 : 1 / all;
    if (query < OWN && threadIdx.x % 4 == 0) log_totals.put(of_query(query), all == 0 ? 0 : largest[row] + log(all));
  }
#endif
#pragma unroll
  for (int i = 0; i < PIECES * 4; i++) {
    const int piece = i / 4, e = i % 4 * 2;
    if (first + row_in_matrix(e) >= OWN) continue;
    target.at<2>(own_place(piece, e)).word[0] = round_pair(sums[piece][e] * factor[i % 2], sums[piece][e + 1] * factor[i % 2]);
#if OWNS_KEYS
    value_target.at<2>(own_place(piece, e)).word[0] = round_pair(value_sums[piece][e], value_sums[piece][e + 1]);
#endif
  }
}
#undef FORWARD
#undef OWNS_KEYS
