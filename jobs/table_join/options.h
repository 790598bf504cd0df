#pragma once

#include <optional>
#include <string>
#include <vector>

#include "table/io/command.h"
#include "table/io/gap.h"

namespace faro::table_join {

struct Side {
  table::Input& input;
  std::vector<table::Slot> keys;
  std::optional<table::Slot> asof;
};

struct Options {
  enum class Kind { kInner, kLeft, kFull, kSemi, kAnti };

  // Reads the command line, and tells the command what it reads.
  explicit Options(table::Command& command);

  bool shows_right() const { return kind != Kind::kSemi && kind != Kind::kAnti; }
  bool keeps_lone_left() const { return kind != Kind::kInner && kind != Kind::kSemi; }
  bool keeps_lone_right() const { return kind == Kind::kFull; }

  Side left;
  Side right;
  Kind kind = Kind::kInner;
  std::optional<table::Gap> tolerance;
  std::vector<table::KeySpec> listed;  // By --columns.

 private:
  void ReadKind(JobBase& job);
  // Adds COLUMN[=RIGHT_COLUMN][:TYPE] to both sides, with one type, and returns its two slots.
  std::pair<table::Slot, table::Slot> AddPair(JobBase& job, std::string_view option,
                                              const std::string& text);
};

}  // namespace faro::table_join
