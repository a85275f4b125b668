// The numbers of glibc's unseeded rand(), from any place in their sequence, so that threads can
// make an input together. rand() itself takes a lock, and longer than the jobs that it would feed.
#pragma once

#include <cstdint>
#include <span>

// Fills `numbers` with what rand() would return after `skipped` calls.
void fill_with_rand(std::span<std::uint32_t> numbers, std::uint64_t skipped);
