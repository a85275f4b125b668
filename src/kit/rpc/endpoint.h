// Where a coordinator listens, and who may listen there.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "kit/detail/descriptor.h"

namespace kit {

// Returns the endpoint for this user's job in the current folder. The socket is in a private folder
// under /tmp, as a socket's path must be short, and many shared folders cannot hold one.
std::string default_endpoint();

// Returns an endpoint that also names its key file. Code that only passes the endpoint on, to an
// RpcServer or an RpcClient, then needs no change to run across hosts.
std::string with_key_file(const std::string& endpoint, const std::string& key_file);

// An endpoint, taken apart.
struct Endpoint {
  // Throws unless it is ipc://FILE, or tcp://HOST:PORT with a key file.
  explicit Endpoint(const std::string& text);

  // Returns it as text again, with the name of its socket or key file passed through `rename`.
  std::string renamed(const std::function<std::string(const std::string&)>& rename) const;

  std::string address;                  // As ZeroMQ takes it.
  std::optional<std::string> file;      // The socket of an ipc:// endpoint.
  std::optional<std::string> key_file;  // See key.h.
};

// mrworker sets this before it calls run_worker. Once it returns true, every RpcClient says `gone`:
// whoever listens on the endpoint from then on is the coordinator of another job.
inline bool (*job_is_over)() = nullptr;

// The sole right to listen on a socket file. ZeroMQ by itself lets a second server take over the
// path, and even replaces a regular file.
class SocketClaim {
 public:
  // Throws if a living process has the claim, or the path is taken by something else than a socket.
  explicit SocketClaim(std::string file);
  SocketClaim(const SocketClaim&) = delete;
  SocketClaim& operator=(const SocketClaim&) = delete;

  // Removes the socket file. The lock file stays, stamped with the time.
  ~SocketClaim();

  // Whether a server started or stopped on this socket file later than `time`.
  static bool used_since(const std::string& file, std::chrono::system_clock::time_point time);

 private:
  std::string file_;
  Descriptor lock_;
};

}  // namespace kit
