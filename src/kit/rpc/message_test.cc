#include "kit/rpc/message.h"

#include <gtest/gtest.h>

#include <map>
#include <sstream>

namespace kit {
namespace {

enum class Colour : char { red, green, far = 100 };
enum Old { first, second };
MSGPACK_ADD_ENUM(Old)

struct Inner {
  Colour colour = Colour::red;
  bool operator==(const Inner&) const = default;
};

struct Listed {
  Old old = first;
  MSGPACK_DEFINE_MAP(old);
  bool operator==(const Listed&) const = default;
};

struct Plain {
  [[maybe_unused]] static constexpr int not_a_member = 1;
  std::optional<Inner> maybe;
  std::vector<Inner> many;
  std::map<Colour, std::string> names;
  int pair[2] = {};
  Listed listed;
  NoReply nothing;
};

template <class T>
std::string as_text(const T& message) {
  const std::string bytes = encode(message);
  return (std::ostringstream() << msgpack::unpack(bytes.data(), bytes.size()).get()).str();
}

template <class To, class From>
To sent(const From& message) {
  const std::string bytes = encode(message);
  return decode<To>(msgpack::unpack(bytes.data(), bytes.size()).get());
}

const Plain sample{Inner{Colour::green},
                   {{Colour::far}, {Colour{-3}}, {Colour{5}}},
                   {{Colour::red, "r"}},
                   {1, 2},
                   {second},
                   {}};

TEST(Message, MembersAndEnumsGoByName) {
  EXPECT_EQ(as_text(sample),
            R"({"maybe":{"colour":"green"},"many":[{"colour":100},{"colour":-3},{"colour":5}],)"
            R"("names":{"red":"r"},"pair":[1,2],"listed":{"old":"second"},"nothing":{}})");
}

TEST(Message, APlainStructArrivesWhole) {
  const auto copy = sent<Plain>(sample);
  EXPECT_EQ(copy.maybe, sample.maybe);
  EXPECT_EQ(copy.many, sample.many);
  EXPECT_EQ(copy.names, sample.names);
  EXPECT_EQ(copy.pair[1], 2);
  EXPECT_EQ(copy.listed, sample.listed);
}

TEST(Message, AWrongTypeOrAnUnknownValueThrows) {
  using Texts = std::map<std::string, std::string>;
  EXPECT_THROW(sent<Inner>(Texts{{"colour", "blue"}}), msgpack::type_error);
  EXPECT_THROW(sent<Inner>(Texts{{"colour", ""}}), msgpack::type_error);
  EXPECT_THROW(sent<Inner>(7), msgpack::type_error);
  EXPECT_EQ(sent<Inner>(Texts{{"other", "x"}, {"colour", "green"}}).colour, Colour::green);
}

TEST(Message, AStructWithAMacroStillMakesAnObject) {
  msgpack::zone zone;
  EXPECT_EQ(msgpack::object(Listed{second}, zone).as<Listed>().old, second);
}

}  // namespace
}  // namespace kit
