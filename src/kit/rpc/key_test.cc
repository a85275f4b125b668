#include "kit/rpc/key.h"

#include <arpa/inet.h>

#include <future>

#include "kit/detail/descriptor.h"
#include "kit/input_file.h"
#include "kit/rpc.h"
#include "kit/rpc/endpoint.h"
#include "kit/rpc/sockets.h"
#include "kit/testing/support.h"

namespace kit::testing {
namespace {

using namespace std::chrono_literals;
namespace fs = std::filesystem;

struct Ping {
  static constexpr std::string_view method = "Ping";
  using Reply = NoReply;
};

std::string unused_loopback_address() {
  const Descriptor probe(socket(AF_INET, SOCK_STREAM, 0));
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
  socklen_t size = sizeof address;
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  if (bind(probe.get(), generic, size) != 0 || getsockname(probe.get(), generic, &size) != 0) {
    fail_to("find", "a port");
  }
  return fmt::format("tcp://127.0.0.1:{}", ntohs(address.sin_port));
}

class Keys : public ::testing::Test {
 protected:
  Keys() {
    server.handle<Ping>([](const Ping& /*ping*/) { return NoReply{}; });
  }

  std::string new_key(const std::string& name) const {
    Key::create(folder / name);
    return folder / name;
  }

  std::string private_file(std::string_view contents) const {
    fs::permissions(folder.write("copy", contents), fs::perms(0600));
    return folder / "copy";
  }

  RpcStatus ping_with(const std::string& key_file) {
    RpcClient client(with_key_file(address, key_file), 30s);
    auto result = std::async(std::launch::async, [&] { return client.call(Ping{}); });
    EXPECT_TRUE(server.serve_one(30s));
    return result.get().status;
  }

  static std::string refusal_at(const std::string& endpoint) {
    return error_of([&] { (void)RpcClient(endpoint, 30s).call(Ping{}); });
  }

  TempFolder folder;
  std::string address = unused_loopback_address();
  std::string key = new_key("job.key");
  RpcServer server{with_key_file(address, key)};
};

TEST_F(Keys, AClientWithAnotherKeyOrNoneIsToldSo) {
  EXPECT_THAT(refusal_at(with_key_file(address, new_key("other"))), HasSubstr("refuses the key"));
  EXPECT_THAT(refusal_at(address), HasSubstr("needs --key-file"));
  EXPECT_FALSE(server.serve_one(0ms));
  EXPECT_EQ(ping_with(key), RpcStatus::ok);
}

TEST_F(Keys, KnowingThePublicHalfIsNotEnough) {
  zmq::context_t context;
  zmq::socket_t monitor(context, zmq::socket_type::pair);
  zmq::socket_t stranger(context, zmq::socket_type::req);
  stranger.set(zmq::sockopt::linger, 0);
  Key(key).secure_client(stranger);
  const std::string public_half = stranger.get(zmq::sockopt::curve_serverkey);
  Key(new_key("other")).secure_client(stranger);
  stranger.set(zmq::sockopt::curve_serverkey, public_half);

  const int outcomes = ZMQ_EVENT_HANDSHAKE_SUCCEEDED | ZMQ_EVENT_HANDSHAKE_FAILED_AUTH;
  ASSERT_EQ(zmq_socket_monitor(stranger.handle(), "inproc://outcome", outcomes), 0);
  monitor.connect("inproc://outcome");
  stranger.connect(address);
  sockets::send(stranger, seal(Ping::method, encode(Ping{})));
  ASSERT_TRUE(sockets::wait({&monitor}, sockets::Clock::now() + 30s));
  std::uint16_t event = 0;
  std::memcpy(&event, sockets::receive(monitor).value_or("??").data(), sizeof event);
  EXPECT_EQ(event, ZMQ_EVENT_HANDSHAKE_FAILED_AUTH);
  EXPECT_FALSE(server.serve_one(0ms));
}

TEST_F(Keys, AKeyIsPrivateAndIsNeverReplaced) {
  const std::string before = read_file(key);
  EXPECT_FALSE(Key::create(key));
  EXPECT_EQ(read_file(key), before);
  EXPECT_EQ(fs::status(key).permissions(), fs::perms(0600));
  fs::permissions(key, fs::perms(0644));
  EXPECT_THAT(error_of([&] { Key{key}; }), HasSubstr("chmod 600"));
}

TEST_F(Keys, ACopyThatAnEditorSavedStillWorks) {
  const std::string letters = read_file(key).substr(0, 40);
  EXPECT_EQ(ping_with(private_file("\xef\xbb\xbf" + letters + " \r\n\r\n")), RpcStatus::ok);
  for (const std::string& text : {std::string(), letters + "x", std::string(40, '"')}) {
    EXPECT_THAT(error_of([&] { Key{private_file(text)}; }), HasSubstr("is not a key file"));
  }
}

}  // namespace
}  // namespace kit::testing
