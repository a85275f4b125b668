// Any bytes as a request: they are refused, or they can be traced, decoded and sent on.
#include <map>
#include <optional>
#include <sstream>
#include <vector>

#include "kit/rpc/message.h"
#include "kit/testing/fuzzing.h"

namespace {

using namespace kit::fuzzing;

struct Request {
  int a = 0;
  std::string b;
  std::vector<std::optional<double>> c;
  std::map<std::string, bool> d;
  MSGPACK_DEFINE_MAP(a, b, c, d);
};

void receive(std::string_view bytes) {
  std::optional<kit::Envelope> envelope;
  if (!accepts([&] { envelope.emplace(bytes); }) || !envelope) return;
  std::ostringstream() << envelope->body();
  try {
    const std::string body = kit::encode(kit::decode<Request>(envelope->body()));
    const kit::Envelope again(kit::seal(envelope->label(), body));
    check(again.label() == envelope->label());
    check(kit::encode(kit::decode<Request>(again.body())) == body);
  } catch (const msgpack::type_error&) {
    return;  // The server answers this with an error.
  }
}

}  // namespace

FUZZ_TARGET(receive)
