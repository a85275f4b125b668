// The network: who listens where, which sockets are linked, and the messages on their way.
// It does not know what a message means. A link keeps its messages in order, as TCP does.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/kernel/agenda.h"
#include "sim/kernel/log.h"

namespace sim {

class Network {
 public:
  struct Socket {
    int process = 0;
    std::int64_t id = 0;
    bool operator==(const Socket&) const = default;
  };

  // Hands a record to a process, and wakes it.
  using Mail = std::function<void(int process, const Record&)>;
  Network(Agenda& agenda, Log& log, Mail mail)
      : agenda_(agenda), log_(log), mail_(std::move(mail)) {}

  void listen(Socket socket, std::string_view address);

  // The link is made as soon as somebody listens there, and again after each loss of it.
  void connect(Socket socket, std::string_view address, std::string_view routing_id);

  // Closes one socket of a process, or all of them.
  void close(int process, std::optional<std::int64_t> id = {});

  // Logs a message, and carries it unless `stops` says that the grader decides its fate. In that
  // case it returns true.
  bool send(int process, const Record& message, std::int64_t stops);
  void carry(std::int64_t link, bool to_listener, std::string_view frames);

  // Idle polling would bury the other events. So of each run of polls, only the last request and
  // reply are logged, with a count, when this is called.
  void log_polls(int caller);

 private:
  struct Dial {
    Socket socket;
    std::string address;
    std::string routing_id;
  };

  // Each array has the caller's side, and then the listener's.
  struct Link {
    Dial dial;
    std::array<Socket, 2> ends;
    std::array<Nanos, 2> last_arrival{};
    bool open = true;
    bool polling = false;  // Whether the last request was an idle poll.
  };

  void answer_dials();
  void post(std::int64_t link, bool to_listener, Kind kind, std::string_view data = {});

  Agenda& agenda_;
  Log& log_;
  Mail mail_;
  std::map<std::string, Socket> listeners_;
  std::vector<Dial> dials_;  // Those that wait for a listener.
  std::vector<Link> links_;
  std::map<int, std::vector<Event>> polls_;
};

}  // namespace sim
