// What a compiled module shares with the emulator that runs it.
#pragma once

struct Machine {
  struct { unsigned x; } block, thread;
  void (*barrier)();
  void (*warp_barrier)();
  void (*fault)(int result);
};
