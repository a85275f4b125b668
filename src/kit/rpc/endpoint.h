// Where a coordinator listens, and who may listen there.
#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "kit/descriptor.h"

namespace kit {

// Returns the endpoint for this user's job in the current folder. The socket is in a private folder
// under /tmp, as a socket's path must be short, and many shared folders cannot hold one.
std::string default_endpoint();

// Returns the file of an ipc:// endpoint, or nothing for tcp://127.0.0.1:PORT.
// Throws for anything else: nothing here authenticates a peer on another host.
std::optional<std::string> socket_file(const std::string& endpoint);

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
