#include "sim/kernel/log.h"

#include <msgpack/pack.hpp>
#include <utility>

namespace sim {
namespace {

class Appender {
 public:
  explicit Appender(std::string& bytes) : bytes_(bytes) {}
  void write(const char* data, std::size_t size) { bytes_.append(data, size); }

 private:
  std::string& bytes_;
};

void pack_bytes(msgpack::packer<Appender>& out, std::string_view bytes) {
  out.pack_bin(bytes.size()).pack_bin_body(bytes.data(), bytes.size());
}

void pack_event(std::string& into, const Event& event) {
  Appender appender(into);
  msgpack::packer out(appender);
  out.pack_array(9).pack_double(static_cast<double>(event.time) / second);
  out.pack_str(event.kind.size()).pack_str_body(event.kind.data(), event.kind.size());
  out.pack_int(event.process).pack_int64(event.number);
  pack_bytes(out, event.name);
  out.pack_int64(event.size);
  pack_bytes(out, event.data);
  event.waits ? out.pack_true() : out.pack_false();
  pack_bytes(out, event.site);
}

}  // namespace

void Log::add(const Event& event) { pack_event(events_, event); }
void Log::add_aside(const Event& event) { pack_event(asides_, event); }

std::string Log::take(Nanos now) {
  std::string bytes;
  Appender appender(bytes);
  msgpack::packer out(appender);
  out.pack_array(3).pack_int64(now);
  pack_bytes(out, std::exchange(events_, {}));
  pack_bytes(out, std::exchange(asides_, {}));
  return bytes;
}

}  // namespace sim
