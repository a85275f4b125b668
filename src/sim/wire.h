// What the grader, the simulator's kernel and the simulated processes send to each other.
// Each side sends a batch of records, and then waits for the other side's batch.
#pragma once

#include <cstdint>
#include <cstring>
#include <limits>
#include <string>
#include <string_view>

namespace sim {

using Nanos = std::int64_t;  // Virtual time, from the start of the run.
inline constexpr Nanos microsecond = 1000;
inline constexpr Nanos millisecond = 1000 * microsecond;
inline constexpr Nanos second = 1000 * millisecond;
inline constexpr Nanos never = std::numeric_limits<Nanos>::max() / 2;

// Each comment lists what the record's numbers a, b and c hold, and then its name and its data.
enum class Kind : std::int64_t {
  // From the grader to the kernel. harness/simulated.py has the same list.
  reset,    // seed, order, Mode
  file,     // ; name, contents
  start,    // ; , the environment, with a NUL after each setting
  kill,     // process
  resume,   // process, step, Verdict. It is passed on with the thread in `a`.
  deliver,  // link, whether it goes to the listener; , frames
  watch,    // process, step
  jump,     // time
  advance,  // until, a bit for each Stop, whether idle callers are slowed down
  // From a process to the kernel.
  step,     // thread, Op, size or inode; name, detail
  site,     // ; , return addresses. They belong to the next step, or else to the process.
  listen,   // socket; address
  connect,  // socket; address, routing id
  send,     // link, whether the sender is only polling, socket; , frames
  close,    // socket
  trouble,  // ; the event's kind, its text
  now,      // the time, by the process's clock
  yield,    // when to wake it, time spent spinning
  // From the kernel to a process, and to the zygote.
  connected,     // socket, link; , the peer's routing id
  disconnected,  // socket, link
  message,       // socket, link; , frames
  run,           // now, until when nobody else has anything to do, whether to slow idle callers
  fork,          // process, seed, Mode; folder, environment. The answer is the real process id.
  reap,          // the real process id. The answer is its wait status.
};

// A step: something that a process is about to do, and where a fault can strike.
enum class Op {
  map,
  mapped,
  reduce,
  call,
  list,
  read,
  create,
  write,
  rename,
  renamed,
  remove,
  mkdir
};
inline constexpr std::string_view op_names[] = {"map",    "mapped",  "reduce", "call",
                                                "list",   "read",    "create", "write",
                                                "rename", "renamed", "remove", "mkdir"};

// What the grader can have the kernel stop at, besides each Op.
enum class Stop { request = std::size(op_names), reply, output };

enum class Verdict {
  go,
  fail,  // The app throws, or the disk is full.
  doom,  // The process dies half way through its next write.
};

enum class Mode {
  quick,
  traced,    // Each step says where in the program it is.
  debugged,  // The same, and no process is ever taken for stuck.
};

// The views point into the batch.
struct Record {
  Kind kind{};
  std::int64_t a = 0, b = 0, c = 0;
  std::string_view name = {}, data = {};
};

// A batch starts with its length in bytes. In it, each record is a Header, its name and its data.
class Batch {
 public:
  Batch() { clear(); }
  void clear() {
    bytes_.assign(sizeof(Length), '\0');
    taken_ = bytes_.size();
  }
  bool empty() const { return taken_ == bytes_.size(); }
  void reserve(std::size_t size) { bytes_.reserve(size); }

  void add(const Record& record) {
    const Header header{record.kind,
                        record.a,
                        record.b,
                        record.c,
                        Length(record.name.size()),
                        Length(record.data.size())};
    bytes_.append(reinterpret_cast<const char*>(&header), sizeof header);
    (bytes_ += record.name) += record.data;
  }

  // Takes the next record. Returns false at the end, or if the rest is damaged.
  bool take(Record& record) {
    Header header{};
    std::string_view rest = std::string_view(bytes_).substr(taken_);
    if (rest.size() < sizeof header) return false;
    std::memcpy(&header, rest.data(), sizeof header);
    rest.remove_prefix(sizeof header);
    if (rest.size() < std::size_t{header.name} + header.data) return false;
    record = {header.kind,
              header.a,
              header.b,
              header.c,
              rest.substr(0, header.name),
              rest.substr(header.name, header.data)};
    taken_ += sizeof header + header.name + header.data;
    return true;
  }

  // `write` and `read` take a buffer and a size, and return as the system calls do.
  // Both methods return false if the other side has gone. Sending empties the batch.
  bool send(auto write) {
    const Length length = bytes_.size();
    std::memcpy(bytes_.data(), &length, sizeof length);
    long done = 1;
    for (std::size_t at = 0; at < length && done > 0; at += done) {
      done = write(bytes_.data() + at, length - at);
    }
    clear();
    return done > 0;
  }

  bool receive(auto read) {
    constexpr Length usual = 1024;
    constexpr Length longest = 64 << 20;
    clear();
    bytes_.resize(usual);
    Length length = sizeof length;
    for (std::size_t have = 0; have < length;) {
      const long got = read(bytes_.data() + have, bytes_.size() - have);
      if (got > 0) have += got;
      if (have >= sizeof length) std::memcpy(&length, bytes_.data(), sizeof length);
      if (got <= 0 || length < sizeof length || length > longest) {
        clear();
        return false;
      }
      bytes_.resize(length);
    }
    return true;
  }

 private:
  using Length = std::uint32_t;
  struct Header {
    Kind kind;
    std::int64_t a, b, c;
    Length name, data;
  };

  std::string bytes_;
  std::size_t taken_ = 0;
};

// SplitMix64. Unlike the distributions of <random>, it gives the same numbers with every compiler.
class Dice {
 public:
  constexpr explicit Dice(std::uint64_t seed = 0) : state_(seed) {}
  std::uint64_t roll() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
  }
  std::int64_t below(std::uint64_t bound) { return static_cast<std::int64_t>(roll() % bound); }

 private:
  std::uint64_t state_;
};

// The zygote finds its socket to the kernel under this descriptor.
inline constexpr int zygote_socket = 200;

}  // namespace sim
