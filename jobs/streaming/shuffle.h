#pragma once

#include "jobs/streaming/settings.h"

namespace faro::streaming {

// Implements Hadoop's partitioner and comparator on Faro's shuffle. A record that sorts by its
// key's bytes is emitted unchanged. Any other record is wrapped in the value of an order-preserving
// encoded key.
class Shuffle {
 public:
  explicit Shuffle(Settings& settings)
      : settings_(settings), wraps_records_(settings.comparator || settings.keys_are_offsets()) {}

  int ComputePartition(std::string_view key, int partition_count);
  void Emit(const RawRecord& record, int partition, RawEmitter& out);
  // Returns the record that was passed to Emit.
  RawRecord Restore(const RawRecord& shuffled) const;

 private:
  Settings& settings_;
  bool wraps_records_;
  Encoder key_;
  Encoder value_;
};

}  // namespace faro::streaming
