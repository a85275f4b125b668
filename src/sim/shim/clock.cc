// Clocks and sleeps.
#include <poll.h>
#include <sched.h>
#include <sys/select.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>

#include "sim/shim/process.h"

namespace sim {
namespace {

// What the two clocks show when a run starts.
constexpr Nanos uptime = 100'000 * second;
constexpr Nanos date = 1'800'000'000 * second;

Nanos length_of(const timespec& time) {
  return std::clamp<Nanos>(time.tv_sec, -1, never / second) * second + time.tv_nsec;
}

timespec as_timespec(Nanos time) { return {time / second, time % second}; }

int sleep_for(Nanos length) {
  // No real sleep is shorter than this, and a loop of shorter ones would take long to simulate.
  constexpr Nanos shortest = 60 * microsecond;
  sleep_until(now() + std::max(length, shortest));
  return 0;
}

}  // namespace

Nanos deadline_of(const timespec& time) {
  const Nanos length = length_of(time);
  return length - (length > date / 2 ? date : uptime);
}

timespec wall_time() { return as_timespec(date + now()); }

SIM_EXPORT int clock_gettime(clockid_t clock, timespec* time) noexcept {
  if (!simulating) return static_cast<int>(system_call(SYS_clock_gettime, clock, time));
  spend_time();
  const bool wall = clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI;
  *time = as_timespec((wall ? date : uptime) + now());
  return 0;
}

SIM_EXPORT int gettimeofday(timeval* time, void* /*zone*/) noexcept {
  timespec exact{};
  clock_gettime(CLOCK_REALTIME, &exact);
  *time = {exact.tv_sec, exact.tv_nsec / microsecond};
  return 0;
}

SIM_EXPORT int timespec_get(timespec* time, int base) noexcept {
  clock_gettime(CLOCK_REALTIME, time);
  return base;
}

SIM_EXPORT time_t time(time_t* copy) noexcept {
  timespec exact{};
  clock_gettime(CLOCK_REALTIME, &exact);
  if (copy != nullptr) *copy = exact.tv_sec;
  return exact.tv_sec;
}

SIM_EXPORT clock_t clock() noexcept {
  spend_time();
  return now() / microsecond;
}

SIM_EXPORT int nanosleep(const timespec* length, timespec* /*left*/) {
  return sleep_for(length_of(*length));
}

SIM_EXPORT int clock_nanosleep(clockid_t /*clock*/, int flags, const timespec* time,
                               timespec* /*left*/) {
  return sleep_for((flags & TIMER_ABSTIME) != 0 ? deadline_of(*time) - now() : length_of(*time));
}

SIM_EXPORT int usleep(useconds_t length) { return sleep_for(length * microsecond); }
SIM_EXPORT unsigned sleep(unsigned length) { return sleep_for(length * second); }

SIM_EXPORT int sched_yield() noexcept {
  if (simulating) spend_time(64);
  return 0;
}

// With no descriptors, these two are only sleeps.
SIM_EXPORT int poll(pollfd* /*descriptors*/, nfds_t count, int length) {
  if (count > 0) give_up("unsupported", "poll");
  return sleep_for(length < 0 ? never : length * millisecond);
}

SIM_EXPORT int select(int count, fd_set* /*read*/, fd_set* /*write*/, fd_set* /*error*/,
                      timeval* length) {
  if (count > 0 || length == nullptr) give_up("unsupported", "select");
  return sleep_for(length_of({length->tv_sec, length->tv_usec * microsecond}));
}

}  // namespace sim
