// Counts the times each file is named, slowly: about half the reduces take three seconds. Watch
// whether any process leaves before the last of them has written its output (rule 6).
#include <chrono>
#include <thread>

#include "common/reducers.h"
#include "kit/app.h"
#include "kit/ihash.h"

namespace {

void map(std::string_view name, std::string_view /*contents*/, kit::Emit emit) { emit(name, "1"); }

std::string reduce(std::string_view name, kit::Values& values) {
  if (kit::ihash(name) % 2 == 0) std::this_thread::sleep_for(std::chrono::seconds(3));
  return apps::sum(name, values);
}

}  // namespace

MR_APP(.map = map, .reduce = reduce)
