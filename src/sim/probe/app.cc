#include "sim/probe/app.h"

#include <algorithm>
#include <mutex>
#include <set>
#include <stdexcept>
#include <vector>

#include "kit/ihash.h"
#include "runtime/plugin.h"
#include "sim/probe/link.h"

namespace probe {
namespace {

// The pairs app emits just what its input lists, a "KEY:VALUE\n" in hex for each pair.
void map_pairs(std::string_view /*name*/, std::string_view contents, kit::Emit emit) {
  // One buffer for all pairs, as real apps have: a worker that keeps views of it gets them wrong.
  std::string key;
  std::string value;
  while (!contents.empty()) {
    const std::string_view line = contents.substr(0, contents.find('\n'));
    contents.remove_prefix(std::min(line.size() + 1, contents.size()));
    key = from_hex(line.substr(0, line.find(':')));
    value = from_hex(line.substr(line.find(':') + 1));
    emit(key, value);
  }
}

// Lists every value, so that none can be lost, doubled or changed unseen.
std::string list_values(std::string_view /*key*/, kit::Values& values) {
  std::vector<std::string> all;
  for (const std::string_view value : values) all.emplace_back(value);
  std::sort(all.begin(), all.end());
  std::string list = std::to_string(all.size());
  for (const std::string& value : all) list += " <" + value + ">";
  return list;
}

const kit::App& inner() {
  static const kit::App app = setting("MRLAB_APP").empty()
                                  ? kit::App{.map = map_pairs, .reduce = list_values}
                                  : kit::load_app(setting("MRLAB_APP"));
  return app;
}

// An app sees keys, not tasks. A key may start a new task if it belongs to another reducer than the
// one before, or has been seen already.
bool may_start_a_task(std::string_view key, int reducer) {
  static std::mutex mutex;
  static int current = -1;
  static std::set<std::string> seen;
  const std::lock_guard lock(mutex);
  if (reducer == current && seen.emplace(key).second) return false;
  current = reducer;
  seen = {std::string(key)};
  return true;
}

[[noreturn]] void fail_on_purpose() { throw std::runtime_error("the grader made the app throw"); }

void map(std::string_view name, std::string_view contents, kit::Emit emit) {
  if (!stop_at("map", name.substr(0, 4096), contents.size())) fail_on_purpose();
  try {
    inner().map(name, contents, emit);
  } catch (...) {  // From the worker's own emit.
    stop_at("mapped");
    throw;
  }
  stop_at("mapped");
}

std::string reduce(std::string_view key, kit::Values& values) {
  static const int reducers = std::stoi(std::string(setting("MRLAB_REDUCERS")));
  const int reducer = kit::ihash(key) % reducers;
  // The pairs app has few keys, so the grader can check each one.
  if (setting("MRLAB_APP").empty() || may_start_a_task(key, reducer)) {
    const std::string hash = std::to_string(kit::ihash(key));
    if (!stop_at("reduce", key.substr(0, 64), key.size(), hash)) fail_on_purpose();
  }
  return inner().reduce(key, values);
}

}  // namespace

const kit::App& app() {
  static const kit::App probe{.map = map, .reduce = reduce, .combine = inner().combine};
  return probe;
}

}  // namespace probe

MR_APP(probe::app())
