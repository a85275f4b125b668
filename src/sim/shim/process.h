// The inside of a simulated process: its clock, its threads, and its line to the kernel.
//
// The other files here define functions of the C library and of ZeroMQ. The linker prefers those to
// the real ones, and they are all built on this header. Only one thread ever runs, so nothing in
// the shim needs a lock.
#pragma once

#include <dlfcn.h>
#include <pthread.h>
#include <sys/syscall.h>

#include <ctime>
#include <string_view>
#include <utility>

#include "sim/wire.h"

// The library's own version of a function that we define.
#define SIM_REAL(function)                                 \
  ([] {                                                    \
    static void* const real = dlsym(RTLD_NEXT, #function); \
    return real;                                           \
  }())
#define SIM_CALL_REAL(function, ...) \
  reinterpret_cast<decltype(&(function))>(SIM_REAL(function))(__VA_ARGS__)

// Starts the definition of such a function.
#define SIM_EXPORT extern "C" [[gnu::visibility("default")]]

namespace sim {

// False until the zygote has forked this process. Until then, calls go to the real library.
inline bool simulating = false;
inline int process_number = 0;
inline Dice dice;

// A system call that nothing of ours stands in front of.
long real_syscall(long number, long a = 0, long b = 0, long c = 0, long d = 0, long e = 0,
                  long f = 0);
long system_call(long number, auto... arguments) {
  return real_syscall(number, (long)(arguments)...);
}

// Waits for this process's first turn. `mail` and `posts` are its pipes from and to the kernel.
void begin_process(const Record& fork, int mail, int posts);

// Time.

Nanos now();

// Each call that could be part of a busy wait costs a little time, so that the wait ends. The more
// calls in a row, the more each costs. `weight` counts it as several.
void spend_time(int weight = 1);

// A deadline on either the steady clock or the wall clock, which are told apart by their size.
Nanos deadline_of(const timespec& time);
timespec wall_time();

// Threads.

// Lets other threads and processes run until somebody wakes `key`, or the deadline comes. Returns
// whether it was woken.
bool wait_on(const void* key, Nanos deadline = never);
inline void sleep_until(Nanos deadline) { wait_on(nullptr, deadline); }

// Wakes up to `most` of the threads that wait on `key`, and returns their number.
int wake(const void* key, int most = 1 << 30);

// May let another thread go first.
void maybe_switch();

// Makes a real thread that runs only when it is its turn, and waits for such a thread to end.
int create_thread(pthread_t* handle, const pthread_attr_t* attributes, void* (*body)(void*),
                  void* argument);
void await_thread(pthread_t handle);

// The kernel.

// Sends a record with the next batch.
void post(const Record& record);

// Tells the kernel what this thread is about to do, and waits for the word to go on.
Verdict step(Op op, std::string_view name = {}, std::int64_t size = 0,
             std::string_view detail = {});

// Comes before each request. Returns whether this thread is only polling.
bool before_request();

// Notes that this thread is the one that does the work, and so the one to show in a stall.
void note_work();

// Ends the process. "unsupported" has the grader run the submission live instead.
[[noreturn]] void give_up(std::string_view kind, std::string_view text);

// Defined by the other files.
void receive_from_network(const Record& record);
void note_step_for_files(Op op, Verdict verdict);

}  // namespace sim
