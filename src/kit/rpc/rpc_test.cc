#include "kit/rpc.h"

#include <pthread.h>

#include <csignal>
#include <future>
#include <memory>
#include <zmq.hpp>

#include "kit/rpc/endpoint.h"
#include "kit/testing/support.h"

namespace kit::testing {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;

constexpr auto ample = 30s;

struct Echo {
  static constexpr std::string_view method = "Echo";
  using Reply = Echo;
  std::string text;
  MSGPACK_DEFINE_MAP(text);
};

struct Mistyped {
  static constexpr std::string_view method = "Echo";
  using Reply = Echo;
  int text = 0;
  MSGPACK_DEFINE_MAP(text);
};

struct Unknown {
  static constexpr std::string_view method = "Unknown";
  using Reply = NoReply;
};

class Rpc : public ::testing::Test {
 protected:
  void start_server() {
    server.reset();  // An earlier one must let go of the endpoint first.
    server = std::make_unique<RpcServer>(endpoint);
    server->handle<Echo>([](const Echo& echo) {
      if (echo.text == "throw") throw std::runtime_error("as you wish");
      if (echo.text == "throw 7") throw 7;
      return echo.text == "grow" ? Echo{std::string(max_message_size, 'x')} : echo;
    });
  }

  template <class Request>
  auto call_later(const Request& request) {
    return std::async(std::launch::async, [this, request] { return client.call(request); });
  }

  template <class Request>
  auto call(const Request& request) {
    auto result = call_later(request);
    EXPECT_TRUE(server->serve_one(ample));
    return result.get();
  }

  TempFolder folder;
  std::string endpoint = "ipc://" + folder / "socket";
  std::unique_ptr<RpcServer> server;
  RpcClient client{endpoint, ample};
};

TEST_F(Rpc, CarriesAnyBytes) {
  start_server();
  const auto result = call(Echo{"\0\xff\n"s});
  EXPECT_EQ(result.status, RpcStatus::ok);
  EXPECT_EQ(result.reply.text, "\0\xff\n"s);
  EXPECT_FALSE(server->serve_one(0ms));
}

TEST_F(Rpc, AKeptRequestIsAnsweredLaterAndOthersAreServedMeanwhile) {
  server = std::make_unique<RpcServer>(endpoint, Replies::may_wait);
  Respond<NoReply> kept;
  server->handle_later<Unknown>([&](const Unknown&, const auto& respond) { kept = respond; });
  server->handle<Echo>([](const Echo& echo) { return echo; });
  RpcClient patient(endpoint, ample);
  auto waiting = std::async(std::launch::async, [&] { return patient.call(Unknown{}); });
  ASSERT_TRUE(server->serve_one(ample));

  EXPECT_EQ(call(Echo{"meanwhile"}).reply.text, "meanwhile");
  EXPECT_EQ(call(Mistyped{}).status, RpcStatus::error);
  EXPECT_EQ(waiting.wait_for(0s), std::future_status::timeout);
  kept({});
  EXPECT_EQ(waiting.get().status, RpcStatus::ok);
}

TEST_F(Rpc, OnlyAServerWhoseRepliesMayWaitCanKeepARequest) {
  start_server();
  EXPECT_THROW(server->handle_later<Unknown>([](const auto&, const auto&) {}), std::runtime_error);
}

TEST_F(Rpc, AServerThatShouldHaveStartedIsGoneAfterOneTimeout) {
  RpcClient hasty(endpoint, 20ms, Expect::already_started);
  EXPECT_EQ(hasty.call(Echo{}).status, RpcStatus::gone);
}

TEST_F(Rpc, ReportsRemoteErrorsAndCarriesOn) {
  start_server();
  EXPECT_EQ(call(Echo{"throw"}).error, "as you wish");
  EXPECT_EQ(call(Echo{"throw 7"}).status, RpcStatus::error);
  EXPECT_THAT(call(Unknown{}).error, HasSubstr("no handler for the method Unknown"));
  EXPECT_THAT(call(Mistyped{}).error, HasSubstr("Echo request has the wrong type"));
  EXPECT_THAT(call(Echo{"grow"}).error, HasSubstr("passes the limit"));
  EXPECT_THAT(error_of([&] { (void)client.call(Echo{std::string(max_message_size, 'x')}); }),
              HasSubstr("passes the limit"));
  EXPECT_EQ(call(Echo{"still here"}).reply.text, "still here");
}

TEST_F(Rpc, SurvivesAnyBytes) {
  start_server();
  zmq::context_t context;
  zmq::socket_t raw(context, zmq::socket_type::req);
  raw.connect(endpoint);
  const std::string good = seal("Echo", encode(Echo{"x"}));
  std::vector<std::string> junk{"", "\xdd\xff\xff\xff\xff", good + "!",
                                seal("Echo", std::string(100, '\x91') + '\x01')};
  std::mt19937 rng(1);
  for (int count = 0; count < 300; ++count) junk.push_back(random_bytes(rng, 40));
  for (std::size_t size = 0; size < good.size(); ++size) junk.push_back(good.substr(0, size));
  for (const std::string& bytes : junk) {
    raw.send(zmq::buffer(bytes), zmq::send_flags::sndmore);
    raw.send(zmq::str_buffer("an extra frame"));
    ASSERT_TRUE(server->serve_one(ample));
    zmq::message_t reply;
    ASSERT_TRUE(raw.recv(reply));
    ASSERT_EQ(Envelope(reply.to_string()).label(), "error");
  }
  EXPECT_EQ(call(Echo{"fine"}).reply.text, "fine");
}

TEST_F(Rpc, ALateReplyIsNotTakenForTheNext) {
  start_server();
  RpcClient hasty(endpoint, 200ms);
  EXPECT_EQ(hasty.call(Echo{"first"}).status, RpcStatus::timeout);
  auto second = std::async(std::launch::async, [&] {
    auto result = hasty.call(Echo{"second"});
    while (result.status == RpcStatus::timeout) result = hasty.call(Echo{"second"});
    return result;
  });
  while (second.wait_for(0s) != std::future_status::ready) server->serve_one(1ms);
  EXPECT_EQ(second.get().reply.text, "second");
}

TEST_F(Rpc, AClientThatStartsFirstWaitsAndSendsOnce) {
  RpcClient early(endpoint, 1ms);
  auto result = std::async(std::launch::async, [&] { return early.call(Echo{"early"}); });
  EXPECT_EQ(result.wait_for(50ms), std::future_status::timeout);
  start_server();
  EXPECT_TRUE(server->serve_one(ample));
  result.wait();
  EXPECT_FALSE(server->serve_one(0ms));
}

TEST_F(Rpc, TheLastReplyArrivesAndThenTheServerIsGoneForGood) {
  for (int round = 0; round < 30; ++round) {
    start_server();
    RpcClient fresh(endpoint, ample);
    auto last = std::async(std::launch::async, [&] { return fresh.call(Echo{"last"}); });
    server->serve_one(ample);
    server.reset();
    ASSERT_EQ(last.get().reply.text, "last");
    ASSERT_EQ(fresh.call(Echo{}).status, RpcStatus::gone);
    start_server();
    ASSERT_EQ(fresh.call(Echo{}).status, RpcStatus::gone);
  }
}

TEST_F(Rpc, AClientThatJustMissedTheServerFindsItGone) {
  start_server();
  server.reset();
  EXPECT_EQ(RpcClient(endpoint, ample).call(Echo{}).status, RpcStatus::gone);
}

TEST_F(Rpc, ANewClientWhoseJobIsOverLeavesTheNextServerAlone) {
  job_is_over = [] { return true; };
  EXPECT_EQ(RpcClient(endpoint, 1s).call(Echo{}).status, RpcStatus::gone);
  start_server();
  EXPECT_EQ(RpcClient(endpoint, 1s).call(Echo{}).status, RpcStatus::gone);
  job_is_over = nullptr;
  EXPECT_FALSE(server->serve_one(0ms));
}

TEST_F(Rpc, SignalsInterruptNeitherSide) {
  start_server();
  std::signal(SIGUSR1, [](int) {});
  auto pester = std::async(std::launch::async, [target = pthread_self(), this] {
    auto result = call_later(Echo{"x"});
    while (result.wait_for(100us) != std::future_status::ready) pthread_kill(target, SIGUSR1);
    return result.get().reply.text;
  });
  EXPECT_EQ(RpcClient(endpoint, 50ms).call(Echo{}).status, RpcStatus::timeout);
  while (pester.wait_for(0s) != std::future_status::ready) server->serve_one(5ms);
  EXPECT_EQ(pester.get(), "x");
}

TEST_F(Rpc, AnEndpointHasOneOwnerAndIsPrivate) {
  start_server();
  EXPECT_THAT(error_of([&] { RpcServer second(endpoint); }), HasSubstr("already listening"));
  EXPECT_EQ(call(Echo{"mine"}).reply.text, "mine");
  EXPECT_EQ(std::filesystem::status(folder / "socket").permissions(), std::filesystem::perms(0600));
}

TEST_F(Rpc, RefusesEndpointsThatWouldDoHarm) {
  const auto refusal = [](const std::string& at) { return error_of([&] { RpcServer other(at); }); };
  EXPECT_THAT(refusal("ipc://" + folder.write("thesis", "precious")), HasSubstr("not a socket"));
  EXPECT_EQ(std::filesystem::file_size(folder / "thesis"), 8);
  EXPECT_THAT(refusal("ipc://" + folder / std::string(108, 'x')), HasSubstr("longer than 107"));
  for (const char* open_to_all : {"tcp://*:5555", "tcp://127.0.0.1:5555"}) {
    EXPECT_THAT(error_of([&] { Endpoint{open_to_all}; }), HasSubstr("needs --key-file"));
  }
  EXPECT_THAT(error_of([] { Endpoint{"udp://127.0.0.1:5555"}; }), HasSubstr("neither"));
}

TEST(Endpoint, DependsOnTheFolderAndNotOnItsSpelling) {
  const TempFolder first;
  const TempFolder second;
  const auto endpoint_in = [](const std::string& folder) {
    std::filesystem::current_path(folder);
    std::string endpoint = default_endpoint();
    std::filesystem::current_path("/");
    return endpoint;
  };
  std::filesystem::create_symlink(first.path(), second / "link");
  EXPECT_EQ(endpoint_in(first.path()), endpoint_in(second / "link"));
  EXPECT_NE(endpoint_in(first.path()), endpoint_in(second.path()));
}

}  // namespace
}  // namespace kit::testing
