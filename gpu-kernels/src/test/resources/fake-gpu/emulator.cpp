// Runs a grid one block at a time. Each thread is a fiber, which runs until it ends or meets a barrier. A warp runs
// as far as it can before the next one starts.
#include <algorithm>
#include <utility>

#include "fake.h"
#include "machine.h"

// Saves the callee-saved registers and the stack pointer, and resumes another stack (x86-64, as JCuda is).
extern "C" void switch_stack(void** save, void* resume);
asm(R"(
  .pushsection .text
  .hidden switch_stack
  .globl switch_stack
switch_stack:
  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
  ret
  .popsection
)");

namespace {
constexpr size_t MAX_THREADS = 1024, STACK_WORDS = 8192;
alignas(16) void* stacks[MAX_THREADS][STACK_WORDS];
void *scheduler, *fibers[MAX_THREADS];
Machine* running;
const KernelInfo* kernel;
void* const* arguments;
unsigned ended, at_warp_barrier;
int failure;

void yield() { switch_stack(&fibers[running->thread.x], scheduler); }

void warp_barrier() {
  at_warp_barrier++;
  yield();
}

void fault(int result) {
  failure = result;
  yield();
}

// Every argument is one pointer or a number as wide, and a function ignores arguments beyond its own.
template <size_t... I> void call(std::index_sequence<I...>) {
  reinterpret_cast<void (*)(decltype((void) I, (void*) nullptr)...)>(kernel->function)(arguments[I]...);
}

void run_thread() {
  call(std::make_index_sequence<MAX_OPERANDS>());
  ended++;
  yield();
}
}  // namespace

int run_grid(const KernelInfo& info, Machine* machine, unsigned blocks, unsigned threads, void* const* values) {
  running = machine, kernel = &info, arguments = values, failure = 0;
  machine->barrier = yield, machine->warp_barrier = warp_barrier, machine->fault = fault;
  // The order changes from launch to launch, so a result that depends on it is not repeatable.
  static bool backwards;
  backwards = !backwards;
  for (unsigned block = 0; block < blocks; block++) {
    machine->block.x = backwards ? blocks - 1 - block : block;
    for (unsigned thread = 0; thread < threads; thread++) {
      stacks[thread][STACK_WORDS - 2] = reinterpret_cast<void*>(run_thread);
      fibers[thread] = &stacks[thread][STACK_WORDS - 8];
    }
    for (ended = 0; ended < threads;) {
      const bool descending = backwards != (block % 2);
      for (unsigned warps = (threads + 31) / 32, warp = 0; warp < warps; warp++) {
        const unsigned first = 32 * (descending ? warps - 1 - warp : warp), lanes = std::min(32u, threads - first);
        do {
          at_warp_barrier = 0;
          for (unsigned lane = 0; lane < lanes; lane++) {
            machine->thread.x = first + (descending ? lanes - 1 - lane : lane);
            switch_stack(&scheduler, fibers[machine->thread.x]);
            if (failure) return failure;
          }
        } while (at_warp_barrier == 32);
        // Only some of the warp's threads reached an instruction that needs them all.
        if (at_warp_barrier) return LAUNCH_FAILED;
      }
      // Some threads ended while others wait at a barrier.
      if (ended > 0 && ended < threads) return LAUNCH_FAILED;
    }
  }
  return SUCCESS;
}
