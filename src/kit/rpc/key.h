// The secret that the processes of a job share when they talk across a network.
//
// It is one CURVE key pair, which the server and every client use as their own. So each side can
// check the other, and there is a single file to hand out: one line, the secret key in Z85.
#pragma once

#include <string>
#include <thread>
#include <zmq.hpp>

namespace kit {

class Key {
 public:
  // Throws if the file does not hold a key, or if other users could read it.
  explicit Key(const std::string& file);

  // Writes a new key that only this user can read. Returns false if the file exists.
  static bool create(const std::string& file);

  // Encrypts a socket. Call it before connect or bind. A server needs a Doorkeeper as well.
  void secure_client(zmq::socket_t& socket) const;
  void secure_server(zmq::socket_t& socket) const;

  // Whether these 32 bytes are the public half of this key.
  bool is_public_half(std::string_view bytes) const;

 private:
  std::string secret_;
  std::string public_;
};

// Turns away every client that lacks the key: CURVE by itself lets in any that knows the public
// half. ZeroMQ asks for each decision over a socket (ZAP), and a thread of ours answers.
class Doorkeeper {
 public:
  Doorkeeper(zmq::context_t& context, Key key);

  // Shuts the context down, so close its other sockets first.
  ~Doorkeeper();

 private:
  zmq::context_t& context_;
  std::thread thread_;
};

}  // namespace kit
