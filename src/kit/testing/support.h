// What the GoogleTest tests share.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <random>
#include <string>

#include "kit/error.h"

namespace kit::testing {

using ::testing::HasSubstr;

// A folder that lasts as long as the object.
class TempFolder {
 public:
  TempFolder() {
    std::string name = "/tmp/mrlab-test-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) fail_to("create", name);
    path_ = name;
  }
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder() { std::filesystem::remove_all(path_); }

  const std::filesystem::path& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ / name; }
  auto entries() const { return std::distance(std::filesystem::directory_iterator(path_), {}); }

  // Returns the new file's path.
  std::string write(const std::string& name, std::string_view contents) const {
    std::filesystem::remove(path_ / name);  // Truncating it instead makes ext4 wait for the disk.
    std::ofstream(path_ / name, std::ios::binary) << contents;
    return path_ / name;
  }

 private:
  std::filesystem::path path_;
};

// Returns what `action` throws, or "".
template <class Action>
std::string error_of(Action action) {
  try {
    action();
  } catch (...) {
    return current_error();
  }
  return "";
}

// Up to `longest` bytes, drawn from `alphabet` or else from all 256.
inline std::string random_bytes(std::mt19937& rng, std::size_t longest,
                                std::string_view alphabet = {}) {
  std::string bytes(rng() % (longest + 1), '\0');
  for (char& byte : bytes) {
    byte = alphabet.empty() ? static_cast<char>(rng()) : alphabet[rng() % alphabet.size()];
  }
  return bytes;
}

}  // namespace kit::testing
