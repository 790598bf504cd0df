#pragma once

// Typed records and groups, shared by faro/job.h and faro/steps.h.

#include <string>
#include <string_view>
#include <utility>

#include "faro/internal/columns.h"
#include "faro/internal/sanitizer_copy.h"
#include "faro/key.h"
#include "faro/raw_job.h"
#include "faro/value.h"

namespace faro {

// Records with the same first N key fields are one group.
template <size_t N>
struct GroupBy {
  static constexpr size_t kFields = N;
};

template <class K, class V>
struct Record {
  K key;
  V value;
};

namespace internal {

template <class K>
constexpr size_t CountKeyFields() {
  constexpr bool kIsKey = requires { K::kFields; };
  static_assert(kIsKey, "The key must be a faro::Key<...> of its fields");
  if constexpr (kIsKey) return K::kFields;
  return 0;
}

template <class K, class V, class Grouping>
struct CheckRecordTypes {
  static_assert(Grouping::kFields <= CountKeyFields<K>(),
                "GroupBy names more fields than the key has");
  static_assert(IsValue<V>,
                "A value must be a number, enum or string; a vector, array, pair, tuple, optional "
                "or plain struct of up to 12 values; or have a faro::ValueCodec");
};

// Returns a function that computes the byte size of the first N fields of an encoded key.
template <class K, size_t N>
auto MakePrefixSizeFunction() {
  return [scratch = std::string()](std::string_view key) mutable {
    if (N == K::kFields) return key.size();
    Decoder in(key, scratch);
    K::template DecodeHead<N>(in);
    return key.size() - in.remaining();
  };
}

template <class K, size_t N>
std::string FormatGroupName(std::string_view key) {
  std::string scratch;
  std::string name;
  Decoder in(key, scratch);
  std::apply(
      [&](const auto&... fields) {
        (name.append(name.empty() ? "" : ", ").append(FormatKeyField(fields)), ...);
      },
      K::template DecodeHead<N>(in));
  return name;
}

template <class K, class V, size_t N>
RawShuffle MakeRawShuffle() {
  RawShuffle shuffle;
  if constexpr (std::same_as<V, NoValue>) shuffle.key_width = K::kWidth;
  shuffle.group_prefix = MakePrefixSizeFunction<K, N>();
  shuffle.name_group = FormatGroupName<K, N>;
  return shuffle;
}

// Adapts a typed Combine function to RawShuffle::combine_values.
template <class V>
auto MakeRawCombiner(auto combine) {
  static_assert(!std::same_as<V, std::string_view>,
                "Combine needs a value that owns its bytes, such as std::string");
  struct State {
    V combined;
    Encoder bytes;
    std::string scratch;
  };
  return [combine, state = std::make_shared<State>()](std::string_view earlier,
                                                      std::string_view later) mutable {
    state->combined =
        combine(DecodeValue<V>(earlier, state->scratch), DecodeValue<V>(later, state->scratch));
    return EncodeValue(state->combined, state->bytes);
  };
}

[[noreturn]] void ThrowSecondLoopError();

// Streams the records of the current group, whose keys are equal in the first N fields.
template <class K, class V, size_t N>
class TypedGroup : public Stream<TypedGroup<K, V, N>, const Record<K, V>> {
  using Base = Stream<TypedGroup, const Record<K, V>>;

 public:
  using GroupKey = decltype(K::template DecodeHead<N>(std::declval<Decoder&>()));

  // The grouping fields of the key. Valid until the next group.
  const GroupKey& key() const { return key_; }

  [[gnu::always_inline]] Base::iterator begin() {
    if (allows_one_loop_ ? std::exchange(has_looped_, true) : this->is_exhausted_)
      ThrowSecondLoopError();
    return Base::begin();
  }

  bool Advance() {
    if (records_ == nullptr || !records_->Advance()) {
      this->is_exhausted_ = true;
      return false;
    }
    const RawRecord& raw = records_->current();
    const std::string_view key = key_copy_.CopyIfSanitized(raw.key);
    const std::string_view value = value_copy_.CopyIfSanitized(raw.value);
    Decoder in(key, key_copy_.scratch());
    record_.key = K::Decode(in);
    record_.value = DecodeValue<V>(value, value_copy_.scratch());
    return true;
  }
  const Record<K, V>& current() const { return record_; }

 protected:
  explicit TypedGroup(bool allows_one_loop) : allows_one_loop_(allows_one_loop) {}

  // Starts the group of `first_key`. If `records` is null, the group is empty.
  void Start(std::string_view first_key, RawGroups* records) {
    records_ = records;
    has_looped_ = false;
    this->is_exhausted_ = false;
    const std::string_view key = group_key_copy_.CopyIfSanitized(first_key);
    Decoder in(key, group_key_copy_.scratch());
    key_ = K::template DecodeHead<N>(in);
  }

 private:
  RawGroups* records_ = nullptr;
  bool allows_one_loop_;
  bool has_looped_ = false;
  GroupKey key_;
  Record<K, V> record_;
  SanitizerCopy group_key_copy_;
  SanitizerCopy key_copy_;
  SanitizerCopy value_copy_;
};

}  // namespace internal
}  // namespace faro
