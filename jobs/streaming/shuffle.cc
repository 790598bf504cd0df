#include "jobs/streaming/shuffle.h"

#include "common/base/bytes.h"

namespace faro::streaming {
namespace {

uint64_t ParseOffsetKey(std::string_view key) { return get<0>(Parse<uint64_t>(key)); }

}  // namespace

int Shuffle::ComputePartition(std::string_view key, int partition_count) {
  if (partition_count == 1) return 0;
  const uint32_t hash = settings_.partitioner          ? settings_.partitioner->Hash(key)
                        : settings_.keys_are_offsets() ? static_cast<uint32_t>(ParseOffsetKey(key))
                                                       : ComputeJavaHash(key, 1);
  return static_cast<int>(hash & INT32_MAX) % partition_count;
}

void Shuffle::Emit(const RawRecord& record, int partition, RawEmitter& out) {
  if (!wraps_records_) return out.Emit(partition, record.key, record.value);
  key_.Clear();
  if (settings_.keys_are_offsets()) {
    key_.AppendBigEndian(ParseOffsetKey(record.key));
  } else {
    settings_.comparator->Encode(record.key, key_);
  }
  value_.Clear();
  StoreVarint(value_.Extend(GetVarintSize(record.key.size())), record.key.size());
  value_.Append(record.key);
  value_.Append(record.value);
  out.Emit(partition, key_.bytes(), value_.bytes());
}

RawRecord Shuffle::Restore(const RawRecord& shuffled) const {
  if (!wraps_records_) return shuffled;
  uint32_t key_size = 0;
  const char* const key = LoadVarint(shuffled.value.data(), key_size);
  return {{key, key_size}, {key + key_size, shuffled.value.end()}};
}

}  // namespace faro::streaming
