// Threads, and the ways in which they wait for each other.
//
// Locks stay real, but are only ever tried. A thread that fails waits on the lock's address, and
// tries again when somebody unlocks it.
#include <linux/futex.h>
#include <semaphore.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>
#include <set>

#include "sim/shim/process.h"

namespace sim {
namespace {

Nanos deadline_or_never(const timespec* time) {
  return time != nullptr ? deadline_of(*time) : never;
}

// Returns 0, or an error number.
template <class Lock>
int acquire(Lock* lock, int (*attempt)(Lock*), const timespec* deadline = nullptr) {
  spend_time();
  while (true) {
    if (const int error = attempt(lock); error != EBUSY) return error;
    if (!wait_on(lock, deadline_or_never(deadline))) return ETIMEDOUT;
  }
}

int released(const void* lock, int result) {
  wake(lock);
  return result;
}

int wait_for_signal(pthread_cond_t* condition, pthread_mutex_t* mutex, const timespec* deadline) {
  pthread_mutex_unlock(mutex);
  const bool signalled = wait_on(condition, deadline_or_never(deadline));
  pthread_mutex_lock(mutex);
  return signalled ? 0 : ETIMEDOUT;
}

int as_errno(int error) {
  if (error == 0) return 0;
  errno = error;
  return -1;
}

int try_semaphore(sem_t* semaphore) { return sem_trywait(semaphore) == 0 ? 0 : EBUSY; }

// libstdc++ builds futures, latches, semaphores and atomic waits on this system call.
long futex(const int* word, int operation, int value, const timespec* time) {
  switch (operation & FUTEX_CMD_MASK) {
    case FUTEX_WAKE:
    case FUTEX_WAKE_BITSET:
      return wake(word, value);
    case FUTEX_WAIT:
    case FUTEX_WAIT_BITSET: {
      if (*word != value) return as_errno(EAGAIN);
      Nanos deadline = deadline_or_never(time);
      if (time != nullptr && (operation & FUTEX_CMD_MASK) == FUTEX_WAIT) {
        deadline = now() + time->tv_sec * second + time->tv_nsec;
      }
      return as_errno(wait_on(word, deadline) ? 0 : ETIMEDOUT);
    }
    default:
      give_up("unsupported", "an unusual futex operation");
  }
}

}  // namespace

long real_syscall(long number, long a, long b, long c, long d, long e, long f) {
  return SIM_CALL_REAL(syscall, number, a, b, c, d, e, f);
}

SIM_EXPORT long syscall(long number, ...) noexcept {
  long word[6];
  va_list arguments;
  va_start(arguments, number);
  for (long& argument : word) argument = va_arg(arguments, long);
  va_end(arguments);
  if (simulating && (number == SYS_getpid || number == SYS_gettid)) return getpid();
  if (!simulating || number != SYS_futex) {
    return real_syscall(number, word[0], word[1], word[2], word[3], word[4], word[5]);
  }
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return futex((const int*)word[0], int(word[1]), int(word[2]), (const timespec*)word[3]);
}

SIM_EXPORT int pthread_create(pthread_t* handle, const pthread_attr_t* attributes,
                              void* (*body)(void*), void* argument) noexcept {
  return create_thread(handle, attributes, body, argument);
}

SIM_EXPORT int pthread_join(pthread_t handle, void** result) {
  await_thread(handle);
  return SIM_CALL_REAL(pthread_join, handle, result);
}

// The function may wait, as a task of std::async does, and others must then not enter the real one.
SIM_EXPORT int pthread_once(pthread_once_t* once, void (*function)()) {
  if (!simulating) return SIM_CALL_REAL(pthread_once, once, function);
  static auto* const running = new std::set<pthread_once_t*>;
  while (!running->insert(once).second) wait_on(once);
  struct Leave {
    pthread_once_t* once;
    ~Leave() { released(once, static_cast<int>(running->erase(once))); }
  } const leave{once};
  return SIM_CALL_REAL(pthread_once, once, function);
}

SIM_EXPORT int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
  if (!simulating) return SIM_CALL_REAL(pthread_mutex_lock, mutex);
  return acquire(mutex, pthread_mutex_trylock);
}
SIM_EXPORT int pthread_mutex_timedlock(pthread_mutex_t* mutex, const timespec* time) noexcept {
  return acquire(mutex, pthread_mutex_trylock, time);
}
SIM_EXPORT int pthread_mutex_clocklock(pthread_mutex_t* mutex, clockid_t /*clock*/,
                                       const timespec* time) noexcept {
  return acquire(mutex, pthread_mutex_trylock, time);
}
SIM_EXPORT int pthread_mutex_unlock(pthread_mutex_t* mutex) noexcept {
  return released(mutex, SIM_CALL_REAL(pthread_mutex_unlock, mutex));
}

SIM_EXPORT int pthread_rwlock_rdlock(pthread_rwlock_t* lock) noexcept {
  return acquire(lock, pthread_rwlock_tryrdlock);
}
SIM_EXPORT int pthread_rwlock_wrlock(pthread_rwlock_t* lock) noexcept {
  return acquire(lock, pthread_rwlock_trywrlock);
}
SIM_EXPORT int pthread_rwlock_clockrdlock(pthread_rwlock_t* lock, clockid_t /*clock*/,
                                          const timespec* time) noexcept {
  return acquire(lock, pthread_rwlock_tryrdlock, time);
}
SIM_EXPORT int pthread_rwlock_clockwrlock(pthread_rwlock_t* lock, clockid_t /*clock*/,
                                          const timespec* time) noexcept {
  return acquire(lock, pthread_rwlock_trywrlock, time);
}
SIM_EXPORT int pthread_rwlock_unlock(pthread_rwlock_t* lock) noexcept {
  return released(lock, SIM_CALL_REAL(pthread_rwlock_unlock, lock));
}

SIM_EXPORT int pthread_cond_wait(pthread_cond_t* condition, pthread_mutex_t* mutex) {
  return wait_for_signal(condition, mutex, nullptr);
}
SIM_EXPORT int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex,
                                      const timespec* time) {
  return wait_for_signal(condition, mutex, time);
}
SIM_EXPORT int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex,
                                      clockid_t /*clock*/, const timespec* time) {
  return wait_for_signal(condition, mutex, time);
}
SIM_EXPORT int pthread_cond_signal(pthread_cond_t* condition) noexcept {
  wake(condition, 1);
  return 0;
}
SIM_EXPORT int pthread_cond_broadcast(pthread_cond_t* condition) noexcept {
  return released(condition, 0);
}

SIM_EXPORT int sem_wait(sem_t* semaphore) { return as_errno(acquire(semaphore, try_semaphore)); }
SIM_EXPORT int sem_timedwait(sem_t* semaphore, const timespec* time) {
  return as_errno(acquire(semaphore, try_semaphore, time));
}
SIM_EXPORT int sem_post(sem_t* semaphore) noexcept {
  return released(semaphore, SIM_CALL_REAL(sem_post, semaphore));
}

// Another process holds this lock, and cannot wake us. So look again now and then.
SIM_EXPORT int flock(int file, int operation) noexcept {
  while (system_call(SYS_flock, file, operation | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK || (operation & LOCK_NB) != 0) return -1;
    sleep_until(now() + 20 * millisecond);
  }
  return 0;
}

}  // namespace sim
