#pragma once

// Values as a pickle, from which Python makes its objects without running a line of Python.

#include <span>
#include <string>
#include <string_view>

#include "faro/codec.h"
#include "jobs/apply/pickle_opcodes.h"
#include "table/value.h"

namespace faro::apply {

// Whether Python has an object for it.
bool FitsPython(const table::Value& value);

// A pickle is Start, one object, and End. Whatever is between those two may have been written
// elsewhere, by a writer that knew the same columns.
class PickleWriter {
 public:
  explicit PickleWriter(Encoder& out) : out_(out) {}

  void Start(std::span<const std::string> column_names);
  void End() { Put(Opcode::kStop); }

  void Add(const table::Value& value);
  void AddText(std::string_view text);
  void AddColumnName(size_t column);

  void StartList();
  void EndList() { Put(Opcode::kAppends); }
  void StartTuple() { Put(Opcode::kMark); }
  void EndTuple() { Put(Opcode::kTuple); }
  // Names and values take turns in it.
  void StartDict();
  void EndDict() { Put(Opcode::kSetItems); }

 private:
  // What Start keeps in the pickle's memo. The columns' names come after these.
  enum class Kept : uint8_t {
    kDecode,
    kInt,
    kDecimal,
    kJson,
    kDate,
    kDatetime,
    kUtc,
    kIntern,
    kEnd
  };

  void Put(Opcode opcode) { *out_.Extend(1) = static_cast<char>(opcode); }
  void PutSized(Opcode opcode, std::string_view bytes);
  void Keep(uint32_t place);
  void Recall(Kept kept);
  void AddInteger(int64_t integer);
  void AddDouble(double real);
  void AddCall(Kept function, std::string_view text);
  void AddTime(const table::Value& time);

  Encoder& out_;
};

}  // namespace faro::apply
