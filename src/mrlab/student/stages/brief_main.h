// A main function for GoogleTest that says only what a student needs, and stops at the first
// failure.
#pragma once

#include <gtest/gtest.h>

#include <iostream>

class BriefPrinter : public testing::EmptyTestEventListener {
  void OnTestStart(const testing::TestInfo& test) override {
    std::cout << test.name() << " ... " << std::flush;
  }
  void OnTestPartResult(const testing::TestPartResult& result) override {
    if (!result.failed()) return;
    std::string_view message = result.summary();
    if (message.starts_with("Failed\n")) message.remove_prefix(7);
    std::cout << "FAILED\n" << message << std::endl;
    std::_Exit(1);
  }
  void OnTestEnd(const testing::TestInfo& /*test*/) override { std::cout << "ok" << std::endl; }
};

inline int brief_main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  auto& listeners = testing::UnitTest::GetInstance()->listeners();
  delete listeners.Release(listeners.default_result_printer());
  listeners.Append(new BriefPrinter);
  return RUN_ALL_TESTS() != 0 || testing::UnitTest::GetInstance()->test_to_run_count() == 0;
}
