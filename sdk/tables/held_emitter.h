#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "faro/raw_job.h"

namespace faro::internal {

// Holds what a map emits for one record, so that a record which is set aside leaves no trace.
class HeldEmitter final : public RawEmitter {
 public:
  // For one record. Beyond it, what it holds and what follows go straight on.
  static constexpr size_t kMaxBytes = 4 << 20;

  explicit HeldEmitter(RawEmitter& out) : RawEmitter(out.partitions(), nullptr), out_(out) {}

  void Emit(int partition, std::string_view key, std::string_view value) override;
  void EmitByKey(std::string_view key, size_t hashed, std::string_view value) override;

  // One of these ends each record. Drop returns false if it comes too late.
  void Release();
  bool Drop();

 private:
  struct Route {
    bool is_by_key = false;
    int partition = 0;
    size_t hashed = 0;
  };
  struct Held {
    Route route;
    size_t key_size;
    size_t value_size;
  };

  void Hold(Route route, std::string_view key, std::string_view value);
  void Pass(Route route, std::string_view key, std::string_view value);

  RawEmitter& out_;
  std::vector<Held> held_;
  std::string bytes_;
  bool has_overflowed_ = false;
};

}  // namespace faro::internal
