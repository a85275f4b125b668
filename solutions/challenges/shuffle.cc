#include "shuffle.h"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <utility>

#include "kit/atomic_file.h"
#include "kit/error.h"
#include "kit/input_file.h"
#include "rpc.h"

namespace mr {

using namespace std::chrono_literals;

constexpr std::uint64_t piece_size = 1 << 20;  // A file can be larger than any message.

Shuffle::Shuffle(kit::WorkerOptions options) : options_(std::move(options)) {
  if (options_.local_folder.empty()) return;
  server_ = std::make_unique<kit::RpcServer>(options_.listen);
  server_->handle<Fetch>([this](const Fetch& fetch) {
    const kit::InputFile file(path(fetch.map, fetch.reduce));
    std::string bytes(std::min(piece_size, file.size() - fetch.offset), '\0');
    file.read(fetch.offset, bytes.size(), bytes.data());
    return Piece{bytes, fetch.offset + bytes.size() == file.size()};
  });
  // It needs a thread of its own: two reduce tasks may each be waiting for the other's worker.
  thread_ = std::jthread([this](const std::stop_token& stop) {
    while (!stop.stop_requested()) server_->serve_one(100ms);
  });
}

Shuffle::~Shuffle() = default;

std::string Shuffle::path(int map, int reduce) const {
  return std::filesystem::path(options_.local_folder) / fmt::format("mr-{}-{}", map, reduce);
}

void Shuffle::fetch(int map, int reduce, const std::string& holder) const {
  if (holder == options_.listen) return;  // It is our own, or it is in the shared folder.
  if (holder.empty()) kit::fail("give --local-folder to every worker, or to none");
  kit::RpcClient client(holder, options_.rpc_timeout, kit::Expect::already_started);
  kit::AtomicFile copy(path(map, reduce));
  for (Fetch request{map, reduce};;) {
    // A slow holder cannot be told from a dead one. If we are wrong, a map runs twice: no harm.
    const auto result = client.call(request);
    if (result.status != kit::RpcStatus::ok) throw HolderLost{holder};
    copy.write(result.reply.bytes);
    if (result.reply.last) break;
    request.offset += result.reply.bytes.size();
  }
  copy.commit();
}

}  // namespace mr
