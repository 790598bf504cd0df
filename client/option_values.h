#pragma once

// Parsers for the values of command-line options. Each throws kUsage if `text` is invalid.

#include <chrono>
#include <cstdint>
#include <string>

namespace faro::client {

// Parses a size of at least 1 byte, with an optional suffix K, M, G or T (powers of 1024).
uint64_t ParseSize(const std::string& text);
// Parses a size of at least 64M, so that a job's process has enough memory to run.
uint64_t ParseMemoryLimit(const std::string& text);
// Parses an integer from 1 to `max_count`.
uint32_t ParseCount(const std::string& text, uint32_t max_count);
// Parses a number of seconds, or a duration with a unit, such as 500ms or 2m.
std::chrono::milliseconds ParseDuration(const std::string& text);
std::string ParseAddress(const std::string& text);
int ParsePriority(const std::string& text);
std::string ParseJobName(const std::string& text);
std::string ParseJobId(const std::string& text);

}  // namespace faro::client
