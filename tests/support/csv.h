#pragma once

// Reads text as CSV in two ways: split into file ranges as a job does, and in one sequential pass.

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "faro/csv.h"

namespace faro::test {

// Each row is its text followed by its fields. nullopt means that the text is rejected.
using CsvRows = std::optional<std::vector<std::vector<std::string>>>;

struct TextFileRange final : FileRange {
  struct Bytes final : ByteStream {
    explicit Bytes(std::string_view text) : remaining(text) {}
    size_t Read(std::span<char> buffer) override {
      const size_t count = remaining.copy(buffer.data(), std::min<size_t>(buffer.size(), 97));
      remaining.remove_prefix(count);
      return count;
    }
    std::string_view remaining;
  };

  std::unique_ptr<ByteStream> Open(uint64_t offset) const override {
    min_opened_offset = std::min(min_opened_offset, offset);
    return std::make_unique<Bytes>(text.substr(offset));
  }
  std::string FormatLocation(uint64_t offset) const override { return std::to_string(offset); }

  std::string_view text;
  mutable uint64_t min_opened_offset = UINT64_MAX;
};

inline CsvRows ReadCsvInFileRanges(std::string_view text, CsvDialect dialect, size_t size,
                                   size_t max_record = SIZE_MAX) {
  std::vector<TextFileRange> file_ranges;
  std::vector<std::string> range_metadata_list;
  for (size_t begin = 0; begin < text.size(); begin += size) {
    TextFileRange& file_range = file_ranges.emplace_back();
    file_range.text = text;
    file_range.begin = begin;
    file_range.end = std::min(begin + size, text.size());
    file_range.is_last = file_range.end == text.size();
    file_range.max_record = std::min(max_record, text.size());
    range_metadata_list.push_back(ScanCsv(file_range, dialect, 0));
  }
  ResolveCsv(range_metadata_list);

  std::vector<std::vector<std::string>> rows;
  try {
    for (size_t i = 0; i < file_ranges.size(); ++i) {
      file_ranges[i].range_metadata = range_metadata_list[i];
      for (CsvReader reader(file_ranges[i].Open(file_ranges[i].begin), dialect,
                            GetCsvRange(file_ranges[i], 0));
           const CsvRow& row : reader) {
        rows.push_back({std::string(row.text())});
        for (size_t field = 0; field < row.size(); ++field) rows.back().emplace_back(row[field]);
      }
    }
  } catch (const BadCsv&) {
    return {};
  }
  return rows;
}

// A byte of a row, or a backslash and the byte after it.
struct CsvAtom {
  bool IsUnescaped(char expected) const { return !is_escaped && byte == expected; }

  std::string Decode(CsvDialect dialect) const {
    if (!is_escaped) return {byte};
    const size_t letter = std::string_view("nrt0").find(byte);
    if (letter != std::string_view::npos) return {"\n\r\t"[letter]};
    const std::string special = std::string("\\\"' \t\r\n,;|") + dialect.delimiter;
    return special.find(byte) != std::string::npos ? std::string{byte} : std::string{'\\', byte};
  }

  char byte = 0;
  bool is_escaped = false;
};

// Returns nullopt if the text ends before the atom is complete.
inline std::optional<CsvAtom> ConsumeCsvAtom(std::string_view& remaining, CsvDialect dialect) {
  const bool is_escaped = dialect.backslashes && remaining.starts_with('\\');
  const size_t size = is_escaped ? 2 : 1;
  if (remaining.size() < size) return {};
  const CsvAtom atom{remaining[size - 1], is_escaped};
  remaining.remove_prefix(size);
  // A file's last line end must end a row.
  if (is_escaped && atom.byte == dialect.line_end && remaining.empty()) return {};
  return atom;
}

inline std::optional<std::string> ConsumeUnquotedCsvText(std::string_view& remaining,
                                                         CsvDialect dialect) {
  std::vector<CsvAtom> atoms;
  while (!remaining.empty() && remaining.front() != dialect.delimiter &&
         remaining.front() != dialect.line_end) {
    const std::optional<CsvAtom> atom = ConsumeCsvAtom(remaining, dialect);
    if (!atom) return {};
    atoms.push_back(*atom);
  }
  const bool ends_row = !remaining.starts_with(dialect.delimiter);
  while (ends_row && !atoms.empty() && atoms.back().IsUnescaped('\r')) atoms.pop_back();
  while (!atoms.empty() && atoms.back().IsUnescaped(' ')) atoms.pop_back();

  std::string text;
  for (const CsvAtom& atom : atoms) text += atom.Decode(dialect);
  return text;
}

// Consumes a field from `remaining`, up to the delimiter or line terminator that follows it.
inline std::optional<std::string> ConsumeCsvField(std::string_view& remaining, CsvDialect dialect) {
  while (remaining.starts_with(' ')) remaining.remove_prefix(1);
  if (!dialect.quotes || !remaining.starts_with('"'))
    return ConsumeUnquotedCsvText(remaining, dialect);

  std::string field;
  for (remaining.remove_prefix(1);;) {
    const std::optional<CsvAtom> atom = ConsumeCsvAtom(remaining, dialect);
    if (!atom) return {};
    if (atom->IsUnescaped('"')) {
      if (!remaining.starts_with('"')) break;
      remaining.remove_prefix(1);
    }
    field += atom->Decode(dialect);
  }
  return ConsumeUnquotedCsvText(remaining, dialect) == "" ? std::optional(field) : std::nullopt;
}

inline CsvRows ReadCsvSequentially(std::string_view remaining, CsvDialect dialect) {
  std::vector<std::vector<std::string>> rows;
  while (!remaining.empty()) {
    const char* const start = remaining.data();
    std::vector<std::string> row(1);
    const bool is_comment = dialect.comment != '\0' && remaining.front() == dialect.comment;
    if (is_comment)
      remaining.remove_prefix(std::min(remaining.find(dialect.line_end), remaining.size() - 1) + 1);
    for (bool has_more_fields = !is_comment; has_more_fields;
         remaining.remove_prefix(remaining.empty() ? 0 : 1)) {
      const std::optional<std::string> field = ConsumeCsvField(remaining, dialect);
      if (!field) return {};
      row.push_back(*field);
      has_more_fields = remaining.starts_with(dialect.delimiter);
    }
    row.front().assign(start, remaining.data());
    rows.push_back(std::move(row));
  }
  return rows;
}

}  // namespace faro::test
