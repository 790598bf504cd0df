#pragma once

#include <algorithm>
#include <string_view>

#include "proto/cluster.pb.h"

namespace faro::rpc {

// Appends to `log` the part of `text` that it does not have yet. `text` ends at offset
// `total_bytes` of the whole output. `log` retains its last 64 KiB, and after a gap only the bytes
// that follow the gap.
inline void AppendToLog(std::string_view text, uint64_t total_bytes, pb::LogTail& log) {
  constexpr size_t kMaxRetainedBytes = 64 << 10;
  if (total_bytes <= log.printed_bytes()) return;
  const uint64_t new_bytes = total_bytes - log.printed_bytes();
  std::string& retained_text = *log.mutable_text();
  if (new_bytes > text.size()) retained_text.clear();
  retained_text += text.substr(text.size() - std::min<uint64_t>(new_bytes, text.size()));
  if (retained_text.size() > kMaxRetainedBytes)
    retained_text.erase(0, retained_text.size() - kMaxRetainedBytes);
  log.set_printed_bytes(total_bytes);
}

}  // namespace faro::rpc
