// Shows how often map was called. Without a failure, that is once for each file (rule 4).
// Each call adds a byte to the file jobcount.tally: delete that between jobs.
#include <chrono>
#include <filesystem>
#include <fstream>
#include <thread>

#include "kit/app.h"

namespace {

constexpr const char* tally = "jobcount.tally";

void map(std::string_view /*name*/, std::string_view /*contents*/, kit::Emit emit) {
  if (!(std::ofstream(tally, std::ios::app) << '|' << std::flush)) {
    throw std::runtime_error(std::string("cannot write ") + tally);
  }
  std::this_thread::sleep_for(std::chrono::seconds(1));  // Exposes a timeout that is too short.
  emit("map-calls", "");
}

std::string reduce(std::string_view /*key*/, kit::Values& /*values*/) {
  return std::to_string(std::filesystem::file_size(tally));
}

}  // namespace

MR_APP(.map = map, .reduce = reduce)
