#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "table/io/records.h"
#include "table/serialized_value.h"

namespace faro::table {

// Reads several fields of each record as one key.
class KeyReader {
 public:
  KeyReader(Records& records, std::span<const Slot> slots) : records_(records) {
    for (const Slot slot : slots) readers_.push_back(&records.ReaderOf(records.fields().Of(slot)));
  }

  // Returns false if it has set the record aside.
  bool Append(Encoder& key) const {
    for (FieldReader* const reader : readers_) {
      if (!records_.AppendKey(*reader, key)) return false;
    }
    return true;
  }

  std::span<FieldReader* const> readers() const { return readers_; }

 private:
  Records& records_;
  std::vector<FieldReader*> readers_;
};

// Reads several fields of each record as cells of neighbouring columns.
class CellReader {
 public:
  CellReader(Records& records, const std::vector<Field>& fields, CellEncoder& cells,
             size_t first_column = 0)
      : records_(records), cells_(cells), first_column_(first_column) {
    for (const Field& field : fields) readers_.push_back(&records.ReaderOf(field));
  }

  // Returns false if it has set the record aside.
  bool Append(Encoder& row) const {
    size_t column = first_column_;
    for (FieldReader* const reader : readers_) {
      if (const Value& value = records_.ValueOf(*reader); value.kind == Value::Kind::kRaw) {
        SerializeRawValue(value.text, row);  // It needs no cast and no check.
      } else if (!records_.AppendCell(*reader, cells_, column, row)) {
        return false;
      }
      ++column;
    }
    return true;
  }

 private:
  Records& records_;
  CellEncoder& cells_;
  size_t first_column_;
  std::vector<FieldReader*> readers_;
};

// A key whose size varies ends in that of its group's part, so that a shuffle can find the group.
inline void AppendGroupSize(size_t size, Encoder& key) {
  key.AppendBigEndian(static_cast<uint32_t>(size));
}
inline constexpr size_t kGroupSizeBytes = sizeof(uint32_t);
size_t GroupSizeOf(std::string_view key);

// Notes the keys that have no type and hold only numbers, whose order may surprise the user.
void NoteNumericKeys(Task& task, const Input& input, std::span<const Slot> keys,
                     std::string_view option, const InputReport& report);

// How advice names the group of a key that starts with these fields. Only text is read back.
std::string NameGroup(const std::vector<Field>& fields, KeyEncoder::Values values,
                      std::string_view key);

}  // namespace faro::table
