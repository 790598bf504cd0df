#pragma once

#include <string>
#include <vector>

#include "faro/codec.h"
#include "table/io/formats.h"
#include "table/schema.h"

namespace faro::table {

// What all the files of an input must share.
struct FileKind {
  auto operator<=>(const FileKind&) const = default;

  void Encode(Encoder& out) const;
  static FileKind Decode(Decoder& in);

  FormatKind format = FormatKind::kCsv;
  std::vector<std::string> partitions;  // The names of their NAME=VALUE directories.
};

// What the tasks after the prescan know of an input.
struct InputPlan {
  // Leaves out the notes.
  void Encode(Encoder& out) const;
  static InputPlan Decode(Decoder& in);

  FileKind files;
  TablePlan table;
  bool has_csv_extension = false;  // Of the first file.
};

}  // namespace faro::table
