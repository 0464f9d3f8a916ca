// The driver API, for three cards. Streams are lazy: work runs only when the host waits for it, and no further than
// it must. So a missing wait reads stale bytes, and a pinned buffer that is reused too soon sends the wrong ones.
#include <dlfcn.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <deque>
#include <map>
#include <memory>
#include <set>
#include <thread>
#include <vector>

#include "fake.h"

std::recursive_mutex big_lock;

namespace {
constexpr int GPUS = 3, CAPABILITIES[GPUS] = {90, 75, 70};
constexpr size_t MEMORY_BYTES = size_t(2) << 30;

struct Context { int gpu, retains, fault; };
struct Event;
struct Node { std::function<int()> work; Event* event; };
struct Graph { std::vector<Node> nodes; };
struct Stream {
  std::deque<std::function<int()>> pending;
  uint64_t queued = 0, done = 0;
  Graph* capture = nullptr;
  bool spoiled = false;
  std::thread::id capturer;
};
struct Event { Stream* stream = nullptr; uint64_t position = 0; bool captured = false; };
struct Module;
struct Function { Module* module; const KernelInfo* info; };
struct Module { void* library; Machine* machine; std::deque<Function> functions; };
struct Owner { std::string kind; Context* context; };
using Ranges = std::map<const char*, size_t>;

Context contexts[GPUS] = {{0, 0, 0}, {1, 0, 0}, {2, 0, 0}};
thread_local Context* current;
bool initialized;
std::map<const void*, Owner> live;
std::set<Stream*> streams;
Ranges device_memory, pinned_memory;

int need(const void* object, const char* kind) {
  TRY(need_context());
  return is_live(object, kind) ? SUCCESS : INVALID_HANDLE;
}

int need_device(int gpu) { return !initialized ? NOT_INITIALIZED : gpu < 0 || gpu >= GPUS ? INVALID_DEVICE : SUCCESS; }

// The cards that this process sees: those of its pretended container, and of them those in CUDA_VISIBLE_DEVICES.
std::vector<int> visible() {
  std::vector<int> cards = {0, 1, 2};
  for (const char* variable : {"FAKE_CONTAINER_GPUS", "CUDA_VISIBLE_DEVICES"}) {
    const char* list = getenv(variable);
    if (!list) continue;
    std::vector<int> chosen;
    for (; *list; list++) {
      if (*list != ',') chosen.push_back(cards.at(*list - '0'));
    }
    cards = chosen;
  }
  return cards;
}

bool within(const Ranges& ranges, const void* address, size_t bytes) {
  auto range = ranges.upper_bound((const char*) address);
  if (range == ranges.begin()) return false;
  --range;
  return (const char*) address + bytes <= range->first + range->second && live.at(range->first).context == current;
}

size_t used_bytes() {
  size_t used = 0;
  for (auto& range : device_memory) used += range.second;
  return used;
}

int run_until(Stream* stream, uint64_t position) {
  for (; stream->done < position; stream->done++, stream->pending.pop_front()) {
    if (!current->fault) current->fault = stream->pending.front()();
  }
  return current->fault;
}

// Fresh memory holds NaN, and is aligned to 256 bytes and no more.
int allocate(Ranges& ranges, const char* kind, void** address, size_t bytes) {
  TRY(need_no_capture());
  if (bytes == 0) return INVALID_VALUE;
  if (used_bytes() + bytes > MEMORY_BYTES) return OUT_OF_MEMORY;
  char* block = (char*) aligned_alloc(512, (bytes + 767) / 512 * 512) + 256;
  memset(block, 0xff, bytes);
  ranges[block] = bytes;
  track(*address = block, kind);
  knob("allocations")++;
  knob(std::string(kind) + " bytes") += bytes;
  return SUCCESS;
}

// After a fault the object goes all the same, as it would with its context, and the fault is reported.
int destroy(const void* object, const char* kind, const std::function<void()>& release) {
  const int state = need_no_capture();
  if (state && (!current || state != current->fault)) return state;
  if (!is_live(object, kind)) return INVALID_HANDLE;
  untrack(object);
  release();
  return state;
}

int release(Ranges& ranges, const char* kind, char* block) {
  return destroy(block, kind, [&] { ranges.erase(block), free(block - 256); });
}

template <class T> int create(T** object, const char* kind, const T& value) {
  TRY(need_no_capture());
  track(*object = new T(value), kind);
  return SUCCESS;
}

int copy(void* stream, void* target, const void* source, const void* device, const void* host, size_t bytes) {
  auto valid = [=] { return within(device_memory, device, bytes) && within(pinned_memory, host, bytes); };
  TRY(need_context());
  if (!valid()) return INVALID_VALUE;
  return enqueue(stream, [=] { return valid() ? (memcpy(target, source, bytes), SUCCESS) : ILLEGAL_ADDRESS; });
}
}  // namespace

long& knob(const std::string& name) {
  static std::map<std::string, long> knobs = {{"driver version", 13000}, {"cuDNN's CUDA version", 13000}};
  return knobs[name];
}

void track(const void* object, const char* kind) { live[object] = {kind, current}; }

// A real fault lasts as long as its context. This one goes with the context's last object, so that tests can share a process.
void untrack(const void* object) {
  live.erase(object);
  if (std::none_of(live.begin(), live.end(), [](auto& other) { return other.second.context == current; })) current->fault = 0;
}

bool is_live(const void* object, const char* kind) {
  auto found = live.find(object);
  return found != live.end() && found->second.kind == kind && found->second.context == current;
}

int need_context() { return !current || !current->retains ? INVALID_CONTEXT : current->fault; }

int need_no_capture() {
  bool capturing = false;
  for (Stream* stream : streams) {
    if (stream->capture && is_live(stream, "stream")) capturing = stream->spoiled = true;
  }
  return capturing ? CAPTURE_UNSUPPORTED : need_context();
}

bool is_allocated(const void* address, size_t bytes) { return within(device_memory, address, bytes); }

int enqueue(void* handle, std::function<int()> work) {
  TRY(need(handle, "stream"));
  Stream* stream = (Stream*) handle;
  if (stream->capture) return stream->spoiled ? CAPTURE_INVALIDATED : (stream->capture->nodes.push_back({work, nullptr}), SUCCESS);
  stream->pending.push_back(work);
  stream->queued++;
  return SUCCESS;
}

EXPORT long fakeGet(const char* name) { LOCKED; return knob(name); }
EXPORT void fakeSet(const char* name, long value) { LOCKED; knob(name) = value; }

// What has not been destroyed, as text.
EXPORT const char* fakeLeaks() {
  LOCKED;
  static std::string text;
  text.clear();
  for (auto& object : live) text += object.second.kind + ";";
  return text.c_str();
}

EXPORT int cuInit(unsigned flags) { LOCKED; return flags ? INVALID_VALUE : knob("no device") ? NO_DEVICE : (initialized = true, SUCCESS); }
EXPORT int cuDriverGetVersion(int* version) { LOCKED; return *version = knob("driver version"), SUCCESS; }
EXPORT int cuDeviceGetCount(int* count) { return *count = visible().size(), need_device(0); }
EXPORT int cuDeviceGet(int* device, int ordinal) { return size_t(ordinal) >= visible().size() ? INVALID_DEVICE : need_device(*device = visible()[ordinal]); }
EXPORT int cuDeviceGetName(char* name, int length, int gpu) { return snprintf(name, length, "Fake card %d", gpu), need_device(gpu); }
EXPORT int cuDeviceTotalMem_v2(size_t* bytes, int gpu) { return *bytes = MEMORY_BYTES, need_device(gpu); }

EXPORT int cuDeviceGetUuid(unsigned char* uuid, int gpu) {
  for (int i = 0; i < 16; i++) uuid[i] = 0xa0 + 16 * gpu + i;
  return need_device(gpu);
}

EXPORT int cuDeviceGetAttribute(int* value, int attribute, int gpu) {
  TRY(need_device(gpu));
  if (attribute != 75 && attribute != 76) return INVALID_VALUE;
  return *value = attribute == 75 ? CAPABILITIES[gpu] / 10 : CAPABILITIES[gpu] % 10, SUCCESS;
}

EXPORT int cuDevicePrimaryCtxRetain(Context** context, int gpu) {
  LOCKED;
  TRY(need_device(gpu));
  (*context = &contexts[gpu])->retains++;
  knob("retains of GPU " + std::to_string(gpu))++;
  return SUCCESS;
}

EXPORT int cuDevicePrimaryCtxRelease_v2(int gpu) {
  LOCKED;
  TRY(need_device(gpu));
  if (!contexts[gpu].retains) return INVALID_CONTEXT;
  knob("destroyed contexts") += !--contexts[gpu].retains;
  return SUCCESS;
}

EXPORT int cuCtxSetCurrent(Context* context) { return current = context, SUCCESS; }

EXPORT int cuMemGetInfo_v2(size_t* free, size_t* total) { LOCKED; return *free = knob("memory taken") ? 0 : MEMORY_BYTES - used_bytes(), *total = MEMORY_BYTES, need_context(); }
EXPORT int cuMemAlloc_v2(void** address, size_t bytes) { LOCKED; return knob("memory taken") ? OUT_OF_MEMORY : allocate(device_memory, "memory", address, bytes); }
EXPORT int cuMemHostAlloc(void** address, size_t bytes, unsigned) { LOCKED; return allocate(pinned_memory, "pinned", address, bytes); }
EXPORT int cuMemFree_v2(char* block) { LOCKED; return release(device_memory, "memory", block); }
EXPORT int cuMemFreeHost(char* block) { LOCKED; return release(pinned_memory, "pinned", block); }
EXPORT int cuMemcpyHtoDAsync_v2(void* to, const void* from, size_t bytes, void* stream) { LOCKED; return copy(stream, to, from, to, from, bytes); }
EXPORT int cuMemcpyDtoHAsync_v2(void* to, const void* from, size_t bytes, void* stream) { LOCKED; return copy(stream, to, from, from, to, bytes); }

EXPORT int cuMemsetD8Async(void* address, unsigned char value, size_t bytes, void* stream) {
  LOCKED;
  return enqueue(stream, [=] { return is_allocated(address, bytes) ? (memset(address, value, bytes), SUCCESS) : ILLEGAL_ADDRESS; });
}

EXPORT int cuStreamCreate(Stream** stream, unsigned flags) {
  LOCKED;
  if (flags != 1) return INVALID_VALUE;
  TRY(create(stream, "stream", Stream()));
  return streams.insert(*stream), SUCCESS;
}

EXPORT int cuStreamSynchronize(Stream* stream) {
  LOCKED;
  TRY(need(stream, "stream"));
  if (stream->capture) return stream->spoiled = true, CAPTURE_UNSUPPORTED;
  knob("waits")++;
  return run_until(stream, stream->queued);
}

// Work that is left runs now, and faults if its memory has already gone.
EXPORT int cuStreamDestroy_v2(Stream* stream) {
  LOCKED;
  TRY(destroy(stream, "stream", [&] {
    run_until(stream, stream->queued);
    for (auto& object : live) {
      if (object.second.kind == "event" && ((Event*) object.first)->stream == stream) ((Event*) object.first)->stream = nullptr;
    }
    streams.erase(stream);
    delete stream;
  }));
  return current->fault;
}

EXPORT int cuEventCreate(Event** event, unsigned) { LOCKED; return create(event, "event", Event()); }
EXPORT int cuEventDestroy_v2(Event* event) { LOCKED; return destroy(event, "event", [&] { delete event; }); }

EXPORT int cuEventRecordWithFlags(Event* event, Stream* stream, unsigned external) {
  LOCKED;
  TRY(need(event, "event"));
  TRY(need(stream, "stream"));
  if (!stream->capture) return external ? ILLEGAL_STATE : (*event = {stream, stream->queued, false}, SUCCESS);
  if (external) stream->capture->nodes.push_back({nullptr, event});
  event->captured = !external;
  return SUCCESS;
}

EXPORT int cuEventRecord(Event* event, Stream* stream) { return cuEventRecordWithFlags(event, stream, 0); }

EXPORT int cuEventSynchronize(Event* event) {
  LOCKED;
  TRY(need(event, "event"));
  knob("waits")++;
  return event->captured ? CAPTURED_EVENT : event->stream ? run_until(event->stream, event->position) : SUCCESS;
}

EXPORT int cuModuleLoadData(Module** module, const char* path) {
  LOCKED;
  void* library = dlopen(path, RTLD_NOW);
  if (!library) return fprintf(stderr, "%s\n", dlerror()), INVALID_IMAGE;
  return create(module, "module", Module{library, (Machine*) dlsym(library, "machine"), {}});
}

EXPORT int cuModuleUnload(Module* module) { LOCKED; return destroy(module, "module", [&] { dlclose(module->library), delete module; }); }

EXPORT int cuModuleGetFunction(Function** function, Module* module, const char* name) {
  LOCKED;
  TRY(need_no_capture());
  TRY(need(module, "module"));
  auto info = (const KernelInfo*) dlsym(module->library, ("info_" + std::string(name)).c_str());
  if (!info) return NOT_FOUND;
  return *function = &module->functions.emplace_back(Function{module, info}), SUCCESS;
}

EXPORT int cuLaunchKernel(Function* handle, unsigned blocks, unsigned blocks_y, unsigned blocks_z, unsigned threads,
                          unsigned threads_y, unsigned threads_z, unsigned shared, void* stream, void*** parameters, void** extra) {
  LOCKED;
  const Function function = *handle;
  TRY(need(function.module, "module"));
  if (blocks == 0 || threads == 0 || threads > std::min(1024u, unsigned(function.info->max_threads))) return INVALID_VALUE;
  if (blocks_y * blocks_z * threads_y * threads_z != 1 || shared || extra) return INVALID_VALUE;
  std::vector<void*> arguments(MAX_OPERANDS);
  for (int i = 0; i < function.info->operands; i++) arguments[i] = *parameters[i];
  knob("kernel launches")++;
  return enqueue(stream, [=]() -> int {
    if (!is_live(function.module, "module")) return LAUNCH_FAILED;
    for (int i = 0; i < function.info->operands; i++) {
      if (function.info->bytes[i] && !is_allocated(arguments[i], function.info->bytes[i])) return ILLEGAL_ADDRESS;
    }
    return run_grid(*function.info, function.module->machine, blocks, threads, arguments.data());
  });
}

EXPORT int cuStreamBeginCapture_v2(Stream* stream, int mode) {
  LOCKED;
  TRY(need(stream, "stream"));
  if (stream->capture) return ILLEGAL_STATE;
  if (mode != 1) return INVALID_VALUE;  // CU_STREAM_CAPTURE_MODE_THREAD_LOCAL
  stream->capture = new Graph, stream->spoiled = false, stream->capturer = std::this_thread::get_id();
  return SUCCESS;
}

EXPORT int cuStreamEndCapture(Stream* stream, Graph** graph) {
  LOCKED;
  if (!is_live(stream, "stream") || !stream->capture) return ILLEGAL_STATE;
  if (stream->capturer != std::this_thread::get_id()) return CAPTURE_WRONG_THREAD;
  std::unique_ptr<Graph> captured(stream->capture);
  stream->capture = *graph = nullptr;
  return stream->spoiled ? CAPTURE_INVALIDATED : create(graph, "graph", *captured);
}

EXPORT int cuGraphInstantiateWithFlags(Graph** executable, Graph* graph, unsigned long long flags) {
  LOCKED;
  TRY(need(graph, "graph"));
  return flags ? INVALID_VALUE : create(executable, "executable", *graph);
}

EXPORT int cuGraphDestroy(Graph* graph) { LOCKED; return destroy(graph, "graph", [&] { delete graph; }); }
EXPORT int cuGraphExecDestroy(Graph* graph) { LOCKED; return destroy(graph, "executable", [&] { delete graph; }); }

EXPORT int cuGraphLaunch(Graph* executable, Stream* stream) {
  LOCKED;
  TRY(need(executable, "executable"));
  for (Node& node : executable->nodes) TRY(node.event ? cuEventRecord(node.event, stream) : enqueue(stream, node.work));
  knob("graph launches")++;
  return SUCCESS;
}
