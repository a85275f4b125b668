#include "sim/shim/process.h"

#include <linux/futex.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <vector>

#include "sim/shim/trouble.h"

namespace sim {
namespace {

struct Thread {
  std::int64_t number = 0;
  pthread_t handle{};
  std::atomic<int> has_turn = 0;  // A real futex.
  const void* key = nullptr;      // What it waits on.
  Nanos wake_at = 0;
  bool woken = false;
  Verdict verdict = Verdict::go;
  void* (*body)(void*) = nullptr;
  void* argument = nullptr;

  // Its requests since the process last did any work.
  std::int64_t work_seen = -1;
  int requests = 0;
  Nanos requested_at = 0;
};

struct Process {
  int mail_pipe = -1;
  int posts_pipe = -1;
  bool traced = false;
  Batch mail;
  Batch posts;
  Nanos now = 0;
  Nanos posted_at = -1;
  Nanos horizon = 0;  // Until then, no other process has anything to do.
  bool slow_idlers = false;
  std::vector<Thread*> threads;
  std::int64_t threads_made = 0;
  const Thread* working = nullptr;
  pthread_key_t at_thread_end{};
  std::int64_t calls_in_a_row = 0;
  Nanos spun = 0;
  std::int64_t work = 0;
};

// Never destroyed: destructors of the submission's globals still use it.
Process* self = nullptr;
thread_local Thread* me = nullptr;

// A process may run this far past the horizon. It saves a turn for each look at the clock.
constexpr Nanos overrun = 200 * microsecond;

void receive_mail() {
  const bool open = self->mail.receive([](char* bytes, std::size_t size) {
    return TEMP_FAILURE_RETRY(system_call(SYS_read, self->mail_pipe, bytes, size));
  });
  if (!open) system_call(SYS_exit_group, 1);
  for (Record record; self->mail.take(record);) {
    if (record.kind == Kind::run) {
      self->now = record.a;
      // The mail itself may have led to a post, which the others must then hear of first.
      self->horizon = self->posts.empty() ? std::max(record.a, record.b) : record.a;
      self->slow_idlers = record.c != 0;
    } else if (record.kind == Kind::resume) {
      for (Thread* thread : self->threads) {
        if (thread->number != record.a) continue;
        thread->verdict = Verdict(record.c);
        wake(&thread->verdict);
      }
    } else {
      receive_from_network(record);
    }
  }
}

// Returns a thread that can run. If there is none, time passes, or the other processes get a turn.
Thread* choose_thread() {
  while (true) {
    note_progress(self->threads.size());
    Thread* chosen = nullptr;
    int ready = 0;
    Nanos earliest = never;
    for (Thread* thread : self->threads) {
      earliest = std::min(earliest, thread->wake_at);
      if (thread->wake_at > self->now) continue;
      ++ready;
      if (ready == 1 || dice.below(ready) == 0) chosen = thread;
    }
    if (chosen != nullptr && self->now <= self->horizon + overrun) return chosen;
    if (chosen == nullptr && earliest < self->horizon) {
      self->now = earliest;
      continue;
    }
    post({Kind::yield, earliest, self->spun});
    send_posts();
    receive_mail();
  }
}

void give_turn_to(Thread* next) {
  next->has_turn = 1;
  system_call(SYS_futex, &next->has_turn, FUTEX_WAKE_PRIVATE, 1);
}

void await_turn() {
  while (me->has_turn.exchange(0) == 0)
    system_call(SYS_futex, &me->has_turn, FUTEX_WAIT_PRIVATE, 0);
}

void switch_threads() {
  const int saved_errno = errno;
  if (Thread* next = choose_thread(); next != me) {
    give_turn_to(next);
    await_turn();
  }
  errno = saved_errno;
}

void* run_thread(void* thread) {
  me = static_cast<Thread*>(thread);
  await_turn();
  pthread_setspecific(self->at_thread_end, me);
  return me->body(me->argument);
}

// As the destructor of a key, this runs after those of the thread's thread_local objects.
void end_thread(void* /*thread*/) {
  std::erase(self->threads, me);
  wake(me);
  delete me;
  give_turn_to(choose_thread());
}

}  // namespace

void begin_process(const Record& fork, int mail, int posts) {
  self = new Process;
  self->mail_pipe = mail;
  self->posts_pipe = posts;
  self->traced = Mode(fork.c) != Mode::quick;
  self->working = me = self->threads.emplace_back(new Thread);
  process_number = static_cast<int>(fork.a);
  dice = Dice(fork.b);
  pthread_key_create(&self->at_thread_end, end_thread);
  catch_trouble(Mode(fork.c));
  receive_mail();
  simulating = true;
}

Nanos now() { return self->now; }

void spend_time(int weight) {
  constexpr std::int64_t calls_at_each_price = 256;
  const Nanos price = microsecond << std::min(self->calls_in_a_row / calls_at_each_price, 10L);
  self->calls_in_a_row += weight;
  self->now += price;
  if (price > microsecond) self->spun += price;
  maybe_switch();
}

bool wait_on(const void* key, Nanos deadline) {
  if (self->traced && me == self->working) self->posts.add({.kind = Kind::site, .data = here()});
  if (deadline > self->now) self->calls_in_a_row = 0;
  me->key = key;
  me->wake_at = std::min(deadline, never);
  me->woken = false;
  switch_threads();
  me->key = nullptr;
  me->wake_at = 0;
  return me->woken;
}

int wake(const void* key, int most) {
  if (!simulating) return 0;
  const auto count = std::ssize(self->threads);
  const std::int64_t first = most < count ? dice.below(count) : 0;
  int woken = 0;
  for (std::int64_t at = 0; at < count && woken < most; ++at) {
    Thread& thread = *self->threads[(first + at) % count];
    if (thread.key != key) continue;
    thread.key = nullptr;
    thread.wake_at = 0;
    thread.woken = true;
    ++woken;
  }
  return woken;
}

void maybe_switch() { switch_threads(); }

int create_thread(pthread_t* handle, const pthread_attr_t* attributes, void* (*body)(void*),
                  void* argument) {
  auto* thread = new Thread{.number = ++self->threads_made, .body = body, .argument = argument};
  if (SIM_CALL_REAL(pthread_create, handle, attributes, run_thread, thread) != 0) {
    give_up("unsupported", "more threads than this host allows");
  }
  thread->handle = *handle;
  self->threads.push_back(thread);
  maybe_switch();
  return 0;
}

void await_thread(pthread_t handle) {
  for (const Thread* thread : self->threads) {
    if (thread->handle == handle && thread != me) return (void)wait_on(thread);
  }
}

void post(const Record& record) {
  if (self->posted_at != self->now) self->posts.add({Kind::now, self->posted_at = self->now});
  self->posts.add(record);
  self->horizon = std::min(self->horizon, self->now);
}

void send_posts() {
  self->posts.send([](const char* bytes, std::size_t size) {
    return TEMP_FAILURE_RETRY(system_call(SYS_write, self->posts_pipe, bytes, size));
  });
}

void note_work() {
  self->working = me;
  stop_if_debugged();
}

Verdict step(Op op, std::string_view name, std::int64_t size, std::string_view detail) {
  if (op != Op::call && op != Op::list) {
    ++self->work;
    note_work();
  }
  stop_if_debugged();
  if (self->traced) post({.kind = Kind::site, .data = here()});
  post({Kind::step, me->number, std::int64_t(op), size, name, detail});
  wait_on(&me->verdict);
  note_step_for_files(op, me->verdict);
  return me->verdict;
}

// The first few requests after some work are steps. Later ones only poll, and are spaced out as a
// slow machine could space them: otherwise polling would be nearly all of a run's cost.
bool before_request() {
  constexpr int steps_after_work = 3;
  if (std::exchange(me->work_seen, self->work) != self->work) me->requests = 0;
  const int polls = ++me->requests - steps_after_work;
  if (polls <= 0) {
    step(Op::call);
  } else if (self->slow_idlers) {
    const Nanos spacing = std::min(16 * millisecond << 2 * std::min(polls, 3), 400 * millisecond);
    if (me->requested_at + spacing > self->now) sleep_until(me->requested_at + spacing);
  }
  me->requested_at = self->now;
  return polls > 0;
}

}  // namespace sim
