#include "shuffle.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <map>
#include <stop_token>
#include <utility>

#include "kit/atomic_file.h"
#include "kit/input_file.h"

namespace mr {
namespace {

constexpr std::uint64_t piece_size = 1 << 20;  // Well below the limit on a message.
constexpr std::chrono::milliseconds stop_check_period(250);

// One timeout may be a lost message. But a paused worker is never `gone`, so the tries must end.
constexpr int fetch_tries = 2;

Piece read_piece(const std::string& folder, const Fetch& fetch) {
  const kit::InputFile file(part_path(folder, fetch.map, fetch.reduce).string());
  const std::uint64_t left = file.size() - std::min(fetch.offset, file.size());
  Piece piece{std::string(std::min(left, piece_size), '\0'), left <= piece_size};
  file.read(fetch.offset, piece.bytes.size(), piece.bytes.data());
  return piece;
}

std::optional<Piece> fetch_piece(kit::RpcClient& peer, const Fetch& fetch) {
  for (int tries = 0; tries < fetch_tries; ++tries) {
    kit::RpcResult<Piece> result = peer.call(fetch);
    if (result.status == kit::RpcStatus::ok) return std::move(result.reply);
    if (result.status != kit::RpcStatus::timeout) break;
  }
  return std::nullopt;
}

bool fetch_part(kit::RpcClient& peer, Fetch fetch, const std::filesystem::path& target) {
  kit::AtomicFile copy(target);
  while (const std::optional<Piece> piece = fetch_piece(peer, fetch)) {
    copy.write(piece->bytes);
    fetch.offset += piece->bytes.size();
    if (piece->last) {
      copy.commit();
      return true;
    }
  }
  return false;
}

}  // namespace

std::filesystem::path part_path(const std::string& folder, int map, int reduce) {
  const std::string name = "part-" + std::to_string(map) + "-" + std::to_string(reduce);
  return std::filesystem::path(folder) / name;
}

std::filesystem::path copy_path(const std::string& folder, int map) {
  return std::filesystem::path(folder) / ("copy-" + std::to_string(map));
}

PartServer::PartServer(const kit::WorkerOptions& options) : server_(options.listen) {
  server_.handle<Fetch>(
      [folder = options.local_folder](const Fetch& fetch) { return read_piece(folder, fetch); });
  thread_ = std::jthread([this](const std::stop_token& stop) {
    while (!stop.stop_requested()) server_.serve_one(stop_check_period);
  });
}

std::optional<int> fetch_parts(const kit::WorkerOptions& options, const Task& reduce) {
  // A client that has said `gone` says so for ever, so each task makes new ones.
  std::map<std::string, kit::RpcClient> peers;
  for (const auto& [map, source] : reduce.sources) {
    peers.try_emplace(source.worker, source.worker, options.rpc_timeout,
                      kit::Expect::already_started);
    const std::filesystem::path target = copy_path(options.local_folder, map);
    if (!fetch_part(peers.at(source.worker), Fetch{map, reduce.id}, target)) return map;
  }
  return std::nullopt;
}

}  // namespace mr
