#include "kit/rpc/key.h"

#include <fcntl.h>

#include <array>
#include <cctype>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <vector>
#include <zmq_addon.hpp>

#include "kit/detail/descriptor.h"
#include "kit/error.h"
#include "kit/input_file.h"
#include "kit/rpc/sockets.h"

namespace kit {
namespace {

constexpr std::size_t key_bytes = 32;
constexpr std::size_t key_letters = 40;

// Without what an editor may add: a byte order mark, and white space.
std::string trimmed(std::string text) {
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  std::erase_if(text, [](unsigned char byte) { return std::isspace(byte) != 0; });
  return text;
}

void answer_one(zmq::socket_t& socket, const Key& key) {
  // The frames: version, request id, domain, address, routing id, mechanism, the client's key.
  std::vector<zmq::message_t> request;
  sockets::despite_signals([&] { return zmq::recv_multipart(socket, back_inserter(request)); });
  const bool welcome = request.size() == 7 && key.is_public_half(request[6].to_string_view());
  // The frames: version, request id, status, status text, user, metadata.
  zmq::multipart_t reply("1.0");
  reply.add(std::move(request.at(1)));
  for (const char* frame : {welcome ? "200" : "400", "", "", ""}) reply.addstr(frame);
  reply.send(socket);
}

}  // namespace

Key::Key(const std::string& file) : public_(key_letters, '\0') {
  constexpr std::uint64_t longest_file = 1024;
  if (InputFile(file).size() <= longest_file) secret_ = trimmed(read_file(file));
  if (std::strlen(secret_.c_str()) != key_letters || secret_.size() != key_letters ||
      zmq_curve_public(public_.data(), secret_.c_str()) != 0) {
    fail("{} is not a key file: mrcoordinator makes one if --key-file names a new file", file);
  }
  using std::filesystem::perms;
  if ((std::filesystem::status(file).permissions() & (perms::group_all | perms::others_all)) !=
      perms::none) {
    fail("other users can use the key in {}: run chmod 600 on it", file);
  }
}

bool Key::create(const std::string& file) {
  std::string secret(key_letters, '\0');
  std::string unused(key_letters, '\0');
  if (zmq_curve_keypair(unused.data(), secret.data()) != 0) fail_to("make a key for", file);
  const Descriptor made(open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!made && errno == EEXIST) return false;
  if (!made || dprintf(made.get(), "%s\n", secret.c_str()) < 0) fail_to("write", file);
  return true;
}

void Key::secure_client(zmq::socket_t& socket) const {
  socket.set(zmq::sockopt::curve_serverkey, public_);
  socket.set(zmq::sockopt::curve_publickey, public_);
  socket.set(zmq::sockopt::curve_secretkey, secret_);
}

void Key::secure_server(zmq::socket_t& socket) const {
  socket.set(zmq::sockopt::curve_server, 1);
  socket.set(zmq::sockopt::curve_secretkey, secret_);
}

bool Key::is_public_half(std::string_view bytes) const {
  std::array<std::uint8_t, key_bytes> own{};
  zmq_z85_decode(own.data(), public_.c_str());
  return bytes == std::string_view(reinterpret_cast<const char*>(own.data()), own.size());
}

Doorkeeper::Doorkeeper(zmq::context_t& context, Key key) : context_(context) {
  zmq::socket_t socket(context, zmq::socket_type::rep);
  socket.set(zmq::sockopt::linger, 0);
  sockets::despite_signals([&] { socket.bind("inproc://zeromq.zap.01"); });
  thread_ = std::thread([socket = std::move(socket), key = std::move(key)]() mutable {
    try {
      while (true) answer_one(socket, key);
    } catch (const zmq::error_t& error) {
      if (error.num() != ETERM) throw;  // Better to end the process than leave the door open.
    }
  });
}

Doorkeeper::~Doorkeeper() {
  context_.shutdown();
  thread_.join();
}

}  // namespace kit
