#include "kit/rpc/endpoint.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "kit/error.h"

namespace kit {
namespace {

constexpr std::string_view ipc = "ipc://";
constexpr std::string_view tcp = "tcp://";
constexpr std::string_view key_mark = " key-file=";

std::string lock_file(const std::string& socket) { return socket + ".lock"; }

}  // namespace

std::string default_endpoint() {
  // Not $TMPDIR or $XDG_RUNTIME_DIR, which can differ between one user's terminals.
  const std::string folder = fmt::format("/tmp/mrlab-{}", geteuid());
  struct stat status{};
  if ((mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) ||
      lstat(folder.c_str(), &status) != 0) {
    fail_to("create", folder);
  }
  if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || (status.st_mode & 077) != 0) {
    fail("{} is not a private folder of yours: remove it, or pass --endpoint", folder);
  }
  // Device and inode name the current folder, by whatever path it was reached.
  if (stat(".", &status) != 0) fail_to("examine", "the current folder");
  return fmt::format("ipc://{}/{:x}-{:x}", folder, status.st_dev, status.st_ino);
}

std::string with_key_file(const std::string& endpoint, const std::string& key_file) {
  if (!endpoint.starts_with(tcp)) fail("--key-file needs --endpoint tcp://HOST:PORT");
  return fmt::format("{}{}{}", endpoint, key_mark, key_file);
}

std::string Endpoint::renamed(const std::function<std::string(const std::string&)>& rename) const {
  if (file) return fmt::format("{}{}", ipc, rename(*file));
  return with_key_file(address, rename(key_file.value()));
}

Endpoint::Endpoint(const std::string& text) : address(text) {
  if (text.starts_with(tcp)) {
    if (const std::size_t mark = text.find(key_mark); mark != std::string::npos) {
      address = text.substr(0, mark);
      key_file = text.substr(mark + key_mark.size());
    }
    // Even 127.0.0.1 is open to every user of this host.
    if (!key_file) fail("{} needs --key-file FILE, so that only your workers can join", address);
    return;
  }
  file = text.starts_with(ipc) ? text.substr(ipc.size()) : "";
  if (file->empty() || file->starts_with('@') || file->starts_with('*')) {
    fail("the endpoint {} is neither ipc://FILE nor tcp://HOST:PORT", text);
  }
  constexpr std::size_t longest = sizeof(sockaddr_un::sun_path) - 1;
  if (file->size() > longest) fail("the path in {} is longer than {} bytes", text, longest);
}

SocketClaim::SocketClaim(std::string file) : file_(std::move(file)) {
  struct stat status{};
  if (lstat(file_.c_str(), &status) == 0 && !S_ISSOCK(status.st_mode)) {
    fail("cannot listen on {}: that file exists and is not a socket", file_);
  }
  const int flags = O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW;
  lock_ = Descriptor(open(lock_file(file_).c_str(), flags, 0600));
  if (!lock_) fail_to("listen on", file_);
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno == EWOULDBLOCK) fail("another coordinator is already listening on {}", file_);
    fail_to("lock", lock_file(file_));
  }
  futimens(lock_.get(), nullptr);
}

SocketClaim::~SocketClaim() {
  unlink(file_.c_str());
  futimens(lock_.get(), nullptr);
}

bool SocketClaim::used_since(const std::string& file, std::chrono::system_clock::time_point time) {
  struct stat status{};
  return stat(lock_file(file).c_str(), &status) == 0 &&
         status.st_mtime >= std::chrono::system_clock::to_time_t(time);
}

}  // namespace kit
