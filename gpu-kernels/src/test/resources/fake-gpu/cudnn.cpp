// cuDNN's graph API, for graphs of one 2-D convolution. Engines that the backend must skip come first, and write NaN.
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <map>
#include <vector>

#include "fake.h"

namespace {
enum Status { OK = 0, NOT_READY = 1001, BAD_PARAM = 2000, NOT_SUPPORTED = 3000, EXECUTION_FAILED = 5000 };
enum Kind { CONVOLUTION = 1, ENGINE = 2, CONFIG = 3, HEURISTICS = 4, PLAN = 5, KNOB = 7, FORWARD = 10, BACKWARD_FILTER = 11,
            BACKWARD_DATA = 12, GRAPH = 15, PACK = 16, TENSOR = 17 };
enum Type { HANDLE = 0, DATA_TYPE = 1, INT64 = 3, FLOAT = 4, POINTER = 6, MODE = 7, HEUR_MODE = 8, KNOB_TYPE = 9,
            NOTE = 11, DESCRIPTOR = 15, BEHAVIOR = 19, CHAR = 24 };
constexpr int FP32 = 0, BF16 = 9, ONE = 0x3f800000;

// The attributes that may be set: on what, their type and count, and the kind that they refer to.
struct Attribute { int owner, type, count, target; bool optional; };
const std::map<int, Attribute> ATTRIBUTES = {
    {100, {CONVOLUTION, DATA_TYPE, 1}}, {101, {CONVOLUTION, MODE, 1}}, {102, {CONVOLUTION, INT64, 2}},
    {103, {CONVOLUTION, INT64, 2}}, {104, {CONVOLUTION, INT64, 2}}, {105, {CONVOLUTION, INT64, 2}},
    {106, {CONVOLUTION, INT64, 1}},
    {200, {HEURISTICS, HEUR_MODE, 1}}, {201, {HEURISTICS, DESCRIPTOR, 1, GRAPH}},
    {300, {CONFIG, DESCRIPTOR, 1, ENGINE}}, {302, {CONFIG, DESCRIPTOR, 1, KNOB, true}},
    {400, {PLAN, HANDLE, 1}}, {401, {PLAN, DESCRIPTOR, 1, CONFIG}},
    {600, {KNOB, KNOB_TYPE, 1}}, {601, {KNOB, INT64, 1}},
    {700, {FORWARD, FLOAT, 1}}, {701, {FORWARD, FLOAT, 1}}, {702, {FORWARD, DESCRIPTOR, 1, CONVOLUTION}},
    {703, {FORWARD, DESCRIPTOR, 1, TENSOR}}, {704, {FORWARD, DESCRIPTOR, 1, TENSOR}}, {705, {FORWARD, DESCRIPTOR, 1, TENSOR}},
    {706, {BACKWARD_DATA, FLOAT, 1}}, {707, {BACKWARD_DATA, FLOAT, 1}}, {708, {BACKWARD_DATA, DESCRIPTOR, 1, CONVOLUTION}},
    {709, {BACKWARD_DATA, DESCRIPTOR, 1, TENSOR}}, {710, {BACKWARD_DATA, DESCRIPTOR, 1, TENSOR}},
    {711, {BACKWARD_DATA, DESCRIPTOR, 1, TENSOR}},
    {712, {BACKWARD_FILTER, FLOAT, 1}}, {713, {BACKWARD_FILTER, FLOAT, 1}}, {714, {BACKWARD_FILTER, DESCRIPTOR, 1, CONVOLUTION}},
    {715, {BACKWARD_FILTER, DESCRIPTOR, 1, TENSOR}}, {716, {BACKWARD_FILTER, DESCRIPTOR, 1, TENSOR}},
    {717, {BACKWARD_FILTER, DESCRIPTOR, 1, TENSOR}},
    {800, {GRAPH, HANDLE, 1}}, {801, {GRAPH, DESCRIPTOR, 1, -1}},
    {900, {TENSOR, INT64, 1}}, {901, {TENSOR, DATA_TYPE, 1}}, {902, {TENSOR, INT64, 4}}, {903, {TENSOR, INT64, 4}},
    {906, {TENSOR, INT64, 1}},
    {1000, {PACK, INT64, 3}}, {1001, {PACK, POINTER, 3}}, {1003, {PACK, POINTER, 1}},
    {1300, {ENGINE, DESCRIPTOR, 1, GRAPH}}, {1301, {ENGINE, INT64, 1}}};

struct Engine { std::vector<int> notes; bool builds, right_in_fp32, right_in_bf16; int64_t workspace; };
const Engine ENGINES[] = {
    {{0, 4}, true, false, false, 0},        // not deterministic
    {{9, 0, 2}, true, false, false, 0},     // sums in reduced precision
    {{}, false, true, true, 0},             // is offered, but does not build
    {{}, true, true, true, int64_t(8) << 30},
    {{0}, true, false, true, 70000},        // tensor cores, and compiled at run time
    {{1}, true, false, true, 0},            // converts its inputs down
    {{3}, true, false, true, 0},            // FFT
    {{9, 5}, true, false, true, 0},         // Winograd
    {{6}, true, false, true, 0},
    {{9}, true, true, true, 50000}};
constexpr int LAST_ENGINE = std::size(ENGINES) - 1, COMPILED_ENGINE = 4;

// The engine at place i has the global index 10 + i. The last has one knob, which must be set so.
constexpr int FIRST_INDEX = 10, TILE_KNOB = 2, TILE = -7;

struct Tensor { int64_t uid, alignment, type, size[4], stride[4]; };
struct Problem { int pass; Tensor x, w, y; int64_t stride[2], padding[2], dilation[2], groups; };
struct Handle { void* stream; };
struct Descriptor {
  int kind;
  bool finished = false, has_run = false, restored = false;
  std::map<int, std::vector<int64_t>> values;
  Problem problem = {};
  int engine = 0;
  Descriptor& at(int attribute) { return *(Descriptor*) values[attribute][0]; }
};

// A serialized plan.
struct Image { Problem problem; int engine; };

thread_local std::string last_error;
#define REQUIRE(condition, status) do { if (!(condition)) return last_error = #condition, status; } while (0)

bool is_descriptor(const void* descriptor) { return is_live(descriptor, "descriptor"); }

Tensor tensor_of(Descriptor& descriptor) {
  Tensor tensor = {descriptor.values[906][0], descriptor.values[900][0], descriptor.values[901][0], {}, {}};
  std::copy_n(descriptor.values[902].begin(), 4, tensor.size);
  std::copy_n(descriptor.values[903].begin(), 4, tensor.stride);
  return tensor;
}

int finish_operation(Descriptor& operation) {
  const int first = operation.kind == FORWARD ? 700 : operation.kind == BACKWARD_DATA ? 706 : 712;
  Descriptor& convolution = operation.at(first + 2);
  Problem& p = operation.problem;
  p = {operation.kind, tensor_of(operation.at(first + 4)), tensor_of(operation.at(first + 3)), tensor_of(operation.at(first + 5))};
  REQUIRE(operation.values[first][0] == ONE && operation.values[first + 1][0] == 0, NOT_SUPPORTED);
  REQUIRE(convolution.values[100][0] == FP32 && convolution.values[101][0] == 1 && convolution.values[106][0] == 2, NOT_SUPPORTED);
  REQUIRE(p.x.uid != p.w.uid && p.x.uid != p.y.uid && p.w.uid != p.y.uid, BAD_PARAM);
  REQUIRE(p.x.type == p.w.type && p.x.type == p.y.type, BAD_PARAM);
  REQUIRE(p.x.size[0] == p.y.size[0] && p.y.size[1] == p.w.size[0], BAD_PARAM);
  p.groups = p.x.size[1] / p.w.size[1];
  REQUIRE(p.x.size[1] % p.w.size[1] == 0 && p.y.size[1] % p.groups == 0, BAD_PARAM);
  for (int axis = 0; axis < 2; axis++) {
    p.stride[axis] = convolution.values[103][axis], p.padding[axis] = convolution.values[105][axis];
    p.dilation[axis] = convolution.values[102][axis];
    REQUIRE(p.dilation[axis] >= 1 && p.stride[axis] >= 1 && p.padding[axis] >= 0, BAD_PARAM);
    const int64_t padded = p.x.size[2 + axis] + p.padding[axis] + convolution.values[104][axis];
    const int64_t span = (p.w.size[2 + axis] - 1) * p.dilation[axis] + 1;
    REQUIRE(padded >= span && p.y.size[2 + axis] == (padded - span) / p.stride[axis] + 1, BAD_PARAM);
  }
  return OK;
}

// Tensor cores want a group's channels to fill 16 bytes, and neither FFT nor Winograd dilates.
bool builds(const Engine& engine, const Problem& p) {
  const auto has = [&](int note) { return std::count(engine.notes.begin(), engine.notes.end(), note) > 0; };
  const int64_t vector = p.x.type == BF16 ? 8 : 4;
  const bool aligned = p.w.size[1] % vector == 0 && p.w.size[0] / p.groups % vector == 0;
  const bool dilated = p.dilation[0] > 1 || p.dilation[1] > 1;
  return engine.builds && (aligned || !has(0)) && !(dilated && (has(3) || has(5) || has(6)));
}

// A filter gradient finds its plain engine only in the fallback list.
std::vector<int> offered(Descriptor& heuristics) {
  const bool fallback = heuristics.values[200][0] == 2;
  std::vector<int> engines;
  for (int i = 0; i < (knob("no exact engine") ? 3 : LAST_ENGINE) && !fallback; i++) engines.push_back(i);
  if (!knob("no exact engine") && (fallback || heuristics.problem.pass != BACKWARD_FILTER)) engines.push_back(LAST_ENGINE);
  if (knob("heuristics reversed")) std::reverse(engines.begin(), engines.end());
  return engines;
}

size_t elements(const Tensor& tensor) { return tensor.size[0] * tensor.stride[0]; }
size_t bytes(const Tensor& tensor) { return elements(tensor) * (tensor.type == BF16 ? 2 : 4); }

std::vector<double> read(const Tensor& tensor, const void* data) {
  std::vector<double> values(elements(tensor));
  for (size_t i = 0; i < values.size(); i++) {
    values[i] = tensor.type == FP32 ? ((float*) data)[i] : __builtin_bit_cast(float, uint32_t(((uint16_t*) data)[i]) << 16);
  }
  return values;
}

void write(const Tensor& tensor, void* data, const std::vector<double>& values, bool right) {
  for (size_t i = 0; i < values.size(); i++) {
    const float value = right ? values[i] : NAN;
    const uint32_t bits = __builtin_bit_cast(uint32_t, value);
    if (tensor.type == FP32) ((float*) data)[i] = value;
    else ((uint16_t*) data)[i] = std::isnan(value) ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
  }
}

void convolve(const Problem& p, void* const data[3], bool right) {
  std::vector<double> x = read(p.x, data[0]), w = read(p.w, data[1]), y = read(p.y, data[2]);
  const auto is_flat = [](const std::vector<double>& v) { return std::equal(v.begin() + 1, v.end(), v.begin()); };
  knob("convolutions")++;
  knob("convolutions of constants") += is_flat(p.pass == BACKWARD_DATA ? y : x) || is_flat(p.pass == BACKWARD_FILTER ? y : w);
  std::vector<double>& result = p.pass == FORWARD ? y : p.pass == BACKWARD_DATA ? x : w;
  std::fill(result.begin(), result.end(), 0);
  double* out = y.data();
  const int64_t per_group = p.w.size[0] / p.groups;
  for (int64_t n = 0; n < p.y.size[0]; n++)
    for (int64_t row = 0; row < p.y.size[2]; row++)
      for (int64_t column = 0; column < p.y.size[3]; column++, out += p.y.size[1])
        for (int64_t r = 0; r < p.w.size[2]; r++)
          for (int64_t s = 0; s < p.w.size[3]; s++) {
            const int64_t h = row * p.stride[0] - p.padding[0] + r * p.dilation[0];
            const int64_t v = column * p.stride[1] - p.padding[1] + s * p.dilation[1];
            if (h < 0 || h >= p.x.size[2] || v < 0 || v >= p.x.size[3]) continue;
            double* pixel = &x[n * p.x.stride[0] + h * p.x.stride[2] + v * p.x.stride[3]];
            for (int64_t k = 0; k < p.w.size[0]; k++) {
              double* in = pixel + k / per_group * p.w.size[1];
              double* tap = &w[k * p.w.stride[0] + r * p.w.stride[2] + s * p.w.stride[3]];
              for (int64_t c = 0; c < p.w.size[1]; c++) {
                if (p.pass == FORWARD) out[k] += in[c] * tap[c];
                else if (p.pass == BACKWARD_DATA) in[c] += out[k] * tap[c];
                else tap[c] += out[k] * in[c];
              }
            }
          }
  const int written = p.pass == FORWARD ? 2 : p.pass == BACKWARD_DATA ? 0 : 1;
  write(written == 2 ? p.y : written == 0 ? p.x : p.w, data[written], result, right);
}
}  // namespace

EXPORT size_t cudnnGetVersion() { return 91400; }
EXPORT size_t cudnnGetCudartVersion() { LOCKED; return knob("cuDNN's CUDA version"); }
EXPORT void cudnnGetLastErrorString(char* message, size_t size) { snprintf(message, size, "%s", last_error.c_str()); }

EXPORT const char* cudnnGetErrorString(int status) {
  return status == BAD_PARAM ? "CUDNN_STATUS_BAD_PARAM" : status == NOT_SUPPORTED ? "CUDNN_STATUS_NOT_SUPPORTED"
         : status == NOT_READY ? "CUDNN_STATUS_NOT_INITIALIZED" : "CUDNN_STATUS_EXECUTION_FAILED";
}

EXPORT int cudnnCreate(Handle** handle) {
  LOCKED;
  REQUIRE(!need_no_capture() && !knob("cuDNN cannot start"), NOT_READY);
  return track(*handle = new Handle{nullptr}, "handle"), OK;
}

EXPORT int cudnnSetStream(Handle* handle, void* stream) {
  LOCKED;
  REQUIRE(is_live(handle, "handle") && is_live(stream, "stream"), BAD_PARAM);
  return handle->stream = stream, OK;
}

EXPORT int cudnnDestroy(Handle* handle) {
  LOCKED;
  REQUIRE(is_live(handle, "handle") && need_no_capture() != CAPTURE_UNSUPPORTED, BAD_PARAM);
  return untrack(handle), delete handle, OK;
}

EXPORT int cudnnBackendCreateDescriptor(int kind, Descriptor** descriptor) {
  LOCKED;
  return track(*descriptor = new Descriptor{kind}, "descriptor"), OK;
}

EXPORT int cudnnBackendDestroyDescriptor(Descriptor* descriptor) {
  LOCKED;
  REQUIRE(is_descriptor(descriptor) && need_no_capture() != CAPTURE_UNSUPPORTED, BAD_PARAM);
  return untrack(descriptor), delete descriptor, OK;
}

EXPORT int cudnnBackendSetAttribute(Descriptor* descriptor, int name, int type, int64_t count, const void* array) {
  LOCKED;
  REQUIRE(is_descriptor(descriptor) && !descriptor->finished, BAD_PARAM);
  if (name == 405) {
    REQUIRE(descriptor->kind == PLAN && type == CHAR && count == sizeof(Image) && !knob("plans are not portable"), BAD_PARAM);
    const Image& image = *(const Image*) array;
    return descriptor->problem = image.problem, descriptor->engine = image.engine, descriptor->restored = true, OK;
  }
  REQUIRE(ATTRIBUTES.count(name), BAD_PARAM);
  const Attribute& attribute = ATTRIBUTES.at(name);
  REQUIRE(attribute.owner == descriptor->kind && attribute.type == type && attribute.count == count, BAD_PARAM);
  const bool wide = type == HANDLE || type == INT64 || type == POINTER || type == DESCRIPTOR;
  std::vector<int64_t> values(count);
  for (int i = 0; i < count; i++) values[i] = wide ? ((const int64_t*) array)[i] : ((const int32_t*) array)[i];
  REQUIRE(type != HANDLE || is_live((void*) values[0], "handle"), BAD_PARAM);
  if (type == DESCRIPTOR) {
    Descriptor* other = (Descriptor*) values[0];
    REQUIRE(is_descriptor(other) && other->finished, BAD_PARAM);
    REQUIRE(attribute.target < 0 ? other->kind >= FORWARD && other->kind <= BACKWARD_DATA : other->kind == attribute.target, BAD_PARAM);
    if (other->kind != KNOB) descriptor->problem = other->problem, descriptor->engine = other->engine;
  }
  return descriptor->values[name] = values, OK;
}

EXPORT int cudnnBackendFinalize(Descriptor* descriptor) {
  LOCKED;
  REQUIRE(is_descriptor(descriptor) && !descriptor->finished && !need_no_capture(), BAD_PARAM);
  for (auto& [name, attribute] : ATTRIBUTES) {
    if (attribute.owner != descriptor->kind || attribute.optional || (name == 401 && descriptor->restored)) continue;
    REQUIRE(descriptor->values.count(name) && (attribute.type != DESCRIPTOR || is_descriptor(&descriptor->at(name))), BAD_PARAM);
  }
  if (descriptor->kind == TENSOR) {
    const Tensor t = tensor_of(*descriptor);
    REQUIRE((t.type == FP32 || t.type == BF16) && t.alignment > 0 && *std::min_element(t.size, t.size + 4) > 0, BAD_PARAM);
    REQUIRE(t.stride[1] == 1 && t.stride[3] == t.size[1] && t.stride[2] == t.size[3] * t.stride[3] &&
            t.stride[0] == t.size[2] * t.stride[2], NOT_SUPPORTED);
  }
  if (descriptor->kind >= FORWARD && descriptor->kind <= BACKWARD_DATA) TRY(finish_operation(*descriptor));
  if (descriptor->kind == HEURISTICS) REQUIRE(descriptor->values[200][0] == 2 || descriptor->values[200][0] == 3, BAD_PARAM);
  if (descriptor->kind == GRAPH) knob("operation graphs")++;
  if (descriptor->kind == HEURISTICS) knob("heuristics")++;
  if (descriptor->kind == ENGINE) {
    descriptor->engine = descriptor->values[1301][0] - FIRST_INDEX;
    REQUIRE(descriptor->engine >= 0 && descriptor->engine <= LAST_ENGINE, BAD_PARAM);
  }
  if (descriptor->kind == CONFIG) {
    const bool tiled = descriptor->values.count(302);
    REQUIRE(tiled == (descriptor->engine == LAST_ENGINE), BAD_PARAM);
    REQUIRE(!tiled || (descriptor->at(302).values[600][0] == TILE_KNOB && descriptor->at(302).values[601][0] == TILE), BAD_PARAM);
  }
  if (descriptor->kind == PLAN) {
    REQUIRE(builds(ENGINES[descriptor->engine], descriptor->problem), NOT_SUPPORTED);
    const bool compiles = descriptor->engine == COMPILED_ENGINE && !descriptor->restored;
    REQUIRE(!compiles || !knob("cuDNN's compiler fails"), NOT_SUPPORTED);
    knob("compiled plans") += compiles;
  }
  return descriptor->finished = true, OK;
}

EXPORT int cudnnBackendGetAttribute(Descriptor* descriptor, int name, int type, int64_t wanted, int64_t* count, void* array) {
  LOCKED;
  REQUIRE(is_descriptor(descriptor) && descriptor->finished && (wanted == 0 || array), BAD_PARAM);
  const Engine& engine = ENGINES[descriptor->engine];
  if (name == 402) {
    REQUIRE(descriptor->kind == PLAN && type == INT64 && wanted == 1, BAD_PARAM);
    return *count = 1, *(int64_t*) array = engine.workspace, OK;
  }
  if (name == 405) {
    REQUIRE(descriptor->kind == PLAN && type == CHAR && (wanted == 0 || wanted == sizeof(Image)), BAD_PARAM);
    REQUIRE(!knob("plans are not portable"), NOT_SUPPORTED);
    if (wanted) *(Image*) array = {descriptor->problem, descriptor->engine};
    return *count = sizeof(Image), OK;
  }
  if (name == 600 || name == 601) {
    REQUIRE(descriptor->kind == KNOB && type == ATTRIBUTES.at(name).type && wanted == 1, BAD_PARAM);
    return *count = 1, name == 600 ? *(int*) array = TILE_KNOB : *(int64_t*) array = TILE, OK;
  }
  if (name == 1301) {
    REQUIRE(descriptor->kind == ENGINE && type == INT64 && wanted == 1, BAD_PARAM);
    return *count = 1, *(int64_t*) array = FIRST_INDEX + descriptor->engine, OK;
  }
  if (name == 1305) {
    REQUIRE(descriptor->kind == ENGINE && type == BEHAVIOR && wanted >= 1, BAD_PARAM);
    return *count = descriptor->engine == COMPILED_ENGINE, *(int*) array = 0, OK;
  }
  if (name == 302) {
    REQUIRE(descriptor->kind == CONFIG && type == DESCRIPTOR && wanted >= 1, BAD_PARAM);
    Descriptor* first = *(Descriptor**) array;
    REQUIRE(is_descriptor(first) && first->kind == KNOB && !first->finished, BAD_PARAM);
    return first->finished = *count = descriptor->engine == LAST_ENGINE, OK;
  }
  if (name == 1303) {
    REQUIRE(descriptor->kind == ENGINE && type == NOTE && wanted >= int64_t(engine.notes.size()), BAD_PARAM);
    return *count = engine.notes.size(), std::copy(engine.notes.begin(), engine.notes.end(), (int*) array), OK;
  }
  REQUIRE(type == DESCRIPTOR && ((name == 202 && descriptor->kind == HEURISTICS) || (name == 300 && descriptor->kind == CONFIG)), BAD_PARAM);
  const std::vector<int> engines = name == 202 ? offered(*descriptor) : std::vector<int>{descriptor->engine};
  *count = wanted ? std::min<int64_t>(wanted, engines.size()) : engines.size();
  for (int i = 0; wanted && i < *count; i++) {
    Descriptor* result = ((Descriptor**) array)[i];
    REQUIRE(is_descriptor(result) && result->kind == (name == 202 ? CONFIG : ENGINE) && !result->finished, BAD_PARAM);
    result->problem = descriptor->problem, result->engine = engines[i], result->finished = true;
  }
  return OK;
}

EXPORT int cudnnBackendExecute(Handle* handle, Descriptor* plan, Descriptor* pack) {
  LOCKED;
  REQUIRE(is_live(handle, "handle") && is_descriptor(plan) && is_descriptor(pack), BAD_PARAM);
  REQUIRE(plan->kind == PLAN && plan->finished && pack->kind == PACK && pack->finished, BAD_PARAM);
  REQUIRE(is_live(&plan->at(400), "handle") && (plan->restored || is_descriptor(&plan->at(401))), BAD_PARAM);
  // The first execution loads the engine's kernels.
  REQUIRE(plan->has_run || !need_no_capture(), EXECUTION_FAILED);
  plan->has_run = true;
  const Problem problem = plan->problem;
  const Engine engine = ENGINES[plan->engine];
  const std::vector<Tensor> tensors = {problem.x, problem.w, problem.y};
  const std::vector<int64_t>& uids = pack->values[1000];
  std::vector<void*> data;
  for (const Tensor& tensor : tensors) {
    const size_t place = std::find(uids.begin(), uids.end(), tensor.uid) - uids.begin();
    REQUIRE(place < uids.size() && pack->values[1001][place] % tensor.alignment == 0, BAD_PARAM);
    data.push_back((void*) pack->values[1001][place]);
  }
  void* workspace = (void*) pack->values[1003][0];
  REQUIRE(int64_t(workspace) % 16 == 0, BAD_PARAM);
  const int queued = enqueue(handle->stream, [=]() -> int {
    for (int i = 0; i < 3; i++) {
      if (!is_allocated(data[i], bytes(tensors[i]))) return ILLEGAL_ADDRESS;
    }
    if (!is_allocated(workspace, engine.workspace)) return ILLEGAL_ADDRESS;
    if (!is_descriptor(plan)) return LAUNCH_FAILED;
    if (knob("only the plain engine is fast") && engine.workspace != ENGINES[LAST_ENGINE].workspace) usleep(2000);
    memset(workspace, 0xff, engine.workspace);
    convolve(problem, data.data(), problem.x.type == FP32 ? engine.right_in_fp32 : engine.right_in_bf16);
    return SUCCESS;
  });
  REQUIRE(queued == SUCCESS, EXECUTION_FAILED);
  return OK;
}
