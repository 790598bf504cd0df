#pragma once

#include <faro/codec.h>

#include <optional>
#include <string>
#include <vector>

namespace faro::streaming {

// The parts of a key that options such as "-k1,1 -k2,2nr" select, for Hadoop's
// KeyFieldBasedComparator and KeyFieldBasedPartitioner.
class KeyFields {
 public:
  // Throws kUsage for a malformed -k or an unknown option.
  KeyFields(const std::string& options, std::string separator);

  // Returns whether the specs select the entire key as ascending text. `field_count` is 0 if it is
  // unknown.
  bool SelectsWholeKey(size_t field_count) const;
  // Whether the result depends on the separator.
  bool UsesSeparator() const;
  // The highest field that a spec names.
  size_t fields_needed() const { return fields_needed_; }

  // Appends an encoding of `key` to `out`, whose byte order equals the comparator's order.
  void Encode(std::string_view key, Encoder& out);
  // Returns KeyFieldBasedPartitioner's hash of `key`.
  uint32_t Hash(std::string_view key);
  // Returns the substring of `key` from the first to the last byte that the specs select.
  std::string_view GetSelectedSpan(std::string_view key);

 private:
  // Field and character positions are 1-based. 0 in last_field or last_character means the last
  // one.
  struct Spec {
    size_t first_field = 1;
    size_t first_character = 1;
    size_t last_field = 0;
    size_t last_character = 0;
    bool numeric = false;
    bool reverse = false;
  };

  static Spec ParseSpec(const std::string& text);
  void FindFields(std::string_view key);
  // Returns nullopt if `key` ends before the start of `spec`.
  std::optional<std::string_view> SelectField(const Spec& spec, std::string_view key) const;

  std::string separator_;
  std::vector<Spec> specs_;
  size_t fields_needed_ = 1;
  std::vector<size_t> field_ends_;  // End offsets of the current key's fields.
  std::string repaired_key_;
};

// Continues `hash` over `bytes` as Java does, which treats bytes as signed.
inline uint32_t ComputeJavaHash(std::string_view bytes, uint32_t hash) {
  for (const char byte : bytes) hash = 31 * hash + static_cast<int8_t>(byte);
  return hash;
}

}  // namespace faro::streaming
