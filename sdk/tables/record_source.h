#pragma once

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "faro/internal/table_stages.h"
#include "sdk/tables/held_emitter.h"
#include "table/io/records.h"

namespace faro::internal {

// A column as a map names it.
struct InputColumn {
  std::string name;
  std::string name_and_type;
  table::Slot slot;
};

// Reads a map task's records as the types that the job asks for. It keeps references to its
// arguments.
class RecordSource final : public ScalarSource {
 public:
  RecordSource(table::Records& records, std::span<const InputColumn> columns, RawEmitter& out,
               bool sets_aside);

  // What the map must emit to.
  RawEmitter& emitter() { return held_ ? *held_ : out_; }

  void ForEach(const std::function<void()>& map) override;
  Scalar Read(size_t column, const ScalarType& type) override;
  size_t GetColumnIndex(std::string_view name) const override;

 private:
  using Type = table::KeySpec::Type;
  // A column's, by type. Each is made when it is first needed.
  using Readers = std::array<table::FieldReader*, static_cast<size_t>(Type::kTime) + 1>;

  table::FieldReader& ReaderOf(size_t column, Type type);
  Scalar ReadText(size_t column, bool is_optional);
  std::optional<uint64_t> ReadPlainDigits(size_t column);
  void TakeBackEmitted(const BadRecord& cause);

  table::Records& records_;
  std::span<const InputColumn> columns_;
  RawEmitter& out_;
  std::optional<HeldEmitter> held_;
  std::vector<Readers> readers_;
};

}  // namespace faro::internal
