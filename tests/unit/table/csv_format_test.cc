// CSV through the interface that commands use: prescan, plan and read.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "table/csv/format.h"
#include "tests/support/csv.h"
#include "tests/support/errors.h"
#include "tests/support/random.h"

namespace faro::table {
namespace {

using test::CatchErrorMessage;
using Texts = std::vector<std::string>;

struct SplitOptions {
  size_t file_range_size = 1 << 20;
  size_t file_ranges_per_task = 500;
};

// Files named 0.csv, 1.csv and so on, split into file ranges and prescanned.
class PrescannedFiles {
 public:
  PrescannedFiles(Texts files, const Texts& columns, SplitOptions split_options = {},
                  Projection::RemainingColumns rest = Projection::RemainingColumns::kBytes)
      : selection_{.remaining_columns = rest}, files_(std::move(files)) {
    for (const std::string& column : columns) selection_.named.push_back({column});
    for (size_t file = 0; file < files_.size(); ++file) {
      names_.push_back(fmt::format("{}.csv", file));
    }
    for (size_t file = 0; file < files_.size(); ++file)
      SplitFile(file, split_options.file_range_size);

    std::unique_ptr<Prescanner> prescanner;
    for (size_t i = 0; i < file_ranges.size(); ++i) {
      if (i % split_options.file_ranges_per_task == 0)
        prescanner = format_->NewPrescanner(selection_);
      range_metadata_list_.push_back(prescanner->Prescan(file_ranges[i]).range_metadata);
      prescan_bytes += range_metadata_list_.back().size();
    }
    plan = format_->BuildPlan(selection_, range_metadata_list_);
    for (size_t i = 0; i < file_ranges.size(); ++i)
      file_ranges[i].range_metadata = range_metadata_list_[i];
  }

  std::unique_ptr<RowReader> NewReader() const { return format_->NewReader(selection_, plan); }

  std::vector<test::TextFileRange> file_ranges;
  size_t prescan_bytes = 0;
  TablePlan plan;

 private:
  void SplitFile(size_t file, size_t file_range_size) {
    const std::string& text = files_[file];
    for (size_t begin = 0; begin == 0 || begin < text.size(); begin += file_range_size) {
      test::TextFileRange& file_range = file_ranges.emplace_back();
      file_range.text = text;
      file_range.name = names_[file];
      file_range.path = names_[file];
      file_range.begin = begin;
      file_range.end = std::min(begin + file_range_size, text.size());
      file_range.is_last = file_range.end == text.size();
      file_range.max_record = 1 << 20;
    }
  }

  std::unique_ptr<Format> format_ = NewCsvFormat({.comment = "#"});
  Projection selection_;
  Texts files_;
  Texts names_;
  Texts range_metadata_list_;
};

TEST(CsvFormat, AnySplitPreservesValuesAndBytes) {
  struct Field {
    std::string written;
    std::string value;
  };
  const std::vector<Field> fields = {{"x", "x"},
                                     {" y ", "y"},
                                     {"6\" nail", "6\" nail"},
                                     {"\"a,\nb\"", "a,\nb"},
                                     {"\"\"\"q\"\"\"", "\"q\""},
                                     {"\"\"", ""}};
  for (uint64_t seed = 0; seed < 40; ++seed) {
    test::Random random(seed);
    Texts files(random.GenerateInRange(1, 3), "A title\na,b,c\n");
    std::string expected_text = "a,b,c\n";
    std::vector<Texts> expected_values;
    uint64_t blank_rows = 0;
    for (std::string& file : files) {
      for (uint64_t rows = random.GenerateBelow(6); rows > 0; --rows) {
        if (random.SampleOneIn(4)) {
          file += ",,\n";
          ++blank_rows;
        }
        const std::array row = {random.Pick(fields), random.Pick(fields), random.Pick(fields)};
        const std::string text =
            fmt::format("{},{},{}\n", row[0].written, row[1].written, row[2].written);
        file += text;
        expected_text += text;
        expected_values.push_back({row[2].value, row[0].value});
      }
      if (random.SampleOneIn(2)) file.pop_back();
    }

    const PrescannedFiles input(files, {"c", "a"},
                                {random.GenerateInRange(1, 30), random.GenerateInRange(1, 5)});
    const auto reader = input.NewReader();
    std::string text = input.plan.header;
    std::vector<Texts> values;
    for (const FileRange& file_range : input.file_ranges) {
      reader->Open(file_range, RowReader::ReadLimit::kFileRangeEnd);
      for (const Row& row : *reader) {
        values.push_back({std::string(row.values[0].text), std::string(row.values[1].text)});
        text += row.bytes;
      }
    }
    SCOPED_TRACE(fmt::format("seed {}", seed));
    EXPECT_EQ(values, expected_values);
    EXPECT_EQ(text, expected_text);
    EXPECT_EQ(reader->skipped().titles, files.size());
    EXPECT_EQ(reader->skipped().blank, blank_rows);
  }
}

TEST(CsvFormat, DescribesColumnsAndOddRows) {
  const PrescannedFiles input({"Id,,Name\n1\n1,2,3,4\nId,,Name\n"}, {"id", "2", "name"});
  const auto reader = input.NewReader();
  EXPECT_TRUE(
      reader->Open(input.file_ranges[0], RowReader::ReadLimit::kFileRangeEnd).is_at_file_start);
  Texts names;
  for (const Column& column : reader->schema().columns) names.push_back(column.name);
  EXPECT_EQ(names, (Texts{"Id", "2", "Name"}));

  const Row& row = reader->current();
  ASSERT_TRUE(reader->Advance());
  EXPECT_EQ(row.offset, 9U);
  EXPECT_EQ(row.values[1].kind, Value::Kind::kMissing);
  EXPECT_EQ(row.error, "");
  ASSERT_TRUE(reader->Advance());
  EXPECT_EQ(row.field_count, 4U);
  EXPECT_PRED2(test::Contains, std::string(row.error), "has 4 fields, but the table has 3 columns");
  EXPECT_FALSE(reader->Advance());
  EXPECT_EQ(reader->skipped().repeated_headers, 1U);
}

// Returns the rows of `file` without line terminators. An ambiguous row starts with "?".
Texts ReadRows(const std::string& file, size_t file_range_size, const Texts& columns = {"k"}) {
  const PrescannedFiles input({file}, columns, {.file_range_size = file_range_size});
  const auto reader = input.NewReader();
  Texts rows;
  for (const FileRange& file_range : input.file_ranges) {
    reader->Open(file_range, RowReader::ReadLimit::kFileRangeEnd);
    for (const Row& row : *reader) {
      rows.push_back(fmt::format("{}{}", row.ambiguity.empty() ? "" : "?",
                                 row.bytes.substr(0, row.bytes.find_last_not_of("\r\n") + 1)));
    }
  }
  return rows;
}

TEST(CsvFormat, ARowHasTheSameKindInAnySplit) {
  const std::vector<std::pair<std::string, Texts>> cases = {
      {"k,v\na,1\nTotal,1", {"a,1", "?Total,1"}},
      {"k,v\r\na,1\r\n\"TOTAL:\",1\r\n,\r\n\r\n", {"a,1", "?\"TOTAL:\",1"}},
      {"k,v,w\na,b,1\n,Total,1\n", {"a,b,1", "?,Total,1"}},
      {"k,v\nTotal,1\na,1\nTotalEnergies,2\n", {"Total,1", "a,1", "TotalEnergies,2"}},
      {"k,v\na,b\nTotal,France\n", {"a,b", "Total,France"}},
      {"k,v\nSubtotal,1\nsubtotal,1\na,1\n", {"?Subtotal,1", "subtotal,1", "a,1"}},
      {"k,v\na,1\nTotal,1\n\nSource: x\nPage 1\n", {"a,1", "?Total,1", "?Source: x", "?Page 1"}},
      {"k,v\na,1\nTotal,1\nk,v\nb,2\n", {"a,1", "?Total,1", "b,2"}},
      {"k,v,w\na,1,2\nb,1", {"a,1,2", "?b,1"}},
      {"k,v,w\nc,1\na,1,2\nb,1\n", {"c,1", "a,1,2", "b,1"}},
      {"k,v\na,1\n\"K\",\"V\"\n\xef\xbb\xbfk,v\nk,2\n", {"a,1", "?\"K\",\"V\"", "k,2"}},
      {"k,v\na,1\n\"k\", v\n", {"a,1"}},
      {"k,v\na,2\ntotal,1\n", {"a,2", "total,1"}},
      {"k,v\na,1\ntotal,1\n", {"a,1", "total,1"}},
      {"k,v\na,2\nTotal,7\n", {"a,2", "?Total,7"}},
      {"k,v\na,2\ntotal,7\n", {"a,2", "total,7"}},
      {"k,v\n1,a\n2,b\n3,Total\n", {"1,a", "2,b", "3,Total"}},
      {"k,v\na,1\na Total,1\nb,2\nb Total,2\nGrand Total,3\n",
       {"a,1", "?a Total,1", "b,2", "?b Total,2", "?Grand Total,3"}},
      {"k,v\na,1\nb,3\nTotal sales,4\nAverage,2\nMax,3\nBy,SAP\n",
       {"a,1", "b,3", "?Total sales,4", "?Average,2", "?Max,3", "?By,SAP"}},
      {"k,v\na,1\nb,3\nAverage,2\nTotal,4\n", {"a,1", "b,3", "?Average,2", "?Total,4"}},
      {"k,v\na,1\nTotal,1\nMax,2\nb,3\n", {"a,1", "?Total,1", "Max,2", "b,3"}},
      {"k;v\na;1.000,5\nb;2\nSum;1.002,5\n", {"a;1.000,5", "b;2", "?Sum;1.002,5"}},
      {"k,v,w\na,1\nb,2,x\n(2 rows)\n", {"a,1", "b,2,x", "?(2 rows)"}},
      {"k\n1\nk\n2\n", {"1", "2"}},
      {"k\na\nk\nb\n", {"a", "?k", "b"}},
  };
  for (const auto& [file, expected] : cases) {
    for (size_t file_range_size = 1; file_range_size <= file.size(); ++file_range_size) {
      EXPECT_EQ(ReadRows(file, file_range_size), expected)
          << file << " in ranges of " << file_range_size;
    }
  }
}

TEST(CsvFormat, PeekingAcrossBufferRefillsKeepsTheRow) {
  std::string file = "k,v\n";
  Texts expected;
  for (int index = 1; index <= 30'000; ++index) {
    file += expected.emplace_back(fmt::format("Total,-{}", 3 * index)) + "\n";
    file += expected.emplace_back(fmt::format("a,{}", 4 * index)) + "\n";
  }
  EXPECT_EQ(ReadRows(file, file.size()), expected);
}

TEST(CsvFormat, SubtotalsAreFoundAtAnyOffset) {
  std::string file = "k,label,v\n";
  Texts expected;
  for (int row_count = 1; row_count < 200; ++row_count) {
    for (int index = 0; index < row_count; ++index) file += expected.emplace_back("a,b,2") + "\n";
    const std::string total = fmt::format("x,{} Total,{}", row_count, 2 * row_count);
    file += total + "\n";
    expected.push_back("?" + total);
  }
  for (const size_t file_range_size : {file.size(), 10'000UZ}) {
    EXPECT_EQ(ReadRows(file, file_range_size), expected);
  }
}

TEST(CsvFormat, StrayQuotesAreAnErrorUnlessOtherValuesSpanLines) {
  const std::string file = "k,v,w\n1,\"a,2\n2,b\",3\n";
  for (const size_t file_range_size : {3, 1000}) {
    EXPECT_PRED2(test::Contains, CatchErrorMessage([&] { ReadRows(file, file_range_size); }),
                 "--no-quotes");
    EXPECT_PRED2(test::Contains,
                 CatchErrorMessage([&] { ReadRows("k,v\n1,\"tv\n2,pipe 5\"\n", file_range_size); }),
                 "--no-quotes");
    EXPECT_EQ(ReadRows(file + "3,\"c\nd\",4\n", file_range_size),
              (Texts{"1,\"a,2\n2,b\",3", "3,\"c\nd\",4"}));
  }
}

TEST(CsvFormat, TheHeaderIsFoundBelowATitleWithoutColumnNames) {
  for (const char* title :
       {"", "Sales\n", "Sales,\n", "Sales\n\n", "Sales, Q1\n\n", "Sales\n2024\n\n"}) {
    EXPECT_EQ(ReadRows(fmt::format("{}k,v\na,1\nb,2\n", title), 1000, {}), (Texts{"a,1", "b,2"}))
        << title;
  }
  EXPECT_EQ(ReadRows("name\nSmith, John\nCher\n", 1000, {}), (Texts{"Smith, John", "Cher"}));
  EXPECT_PRED2(test::Contains, CatchErrorMessage([] { ReadRows("a,1\nb,2\n", 1000, {}); }),
               "--no-header");
}

TEST(CsvFormat, ReadsBeyondTheRangeWithoutCountingSkippedRows) {
  const PrescannedFiles input({"a\n1\n2\n\n3\n"}, {"a"}, {.file_range_size = 4});
  const auto reader = input.NewReader();
  reader->Open(input.file_ranges[0], RowReader::ReadLimit::kFileEnd);
  std::string text;
  for (const Row& row : *reader) text += row.bytes;
  EXPECT_EQ(text, "1\n2\n3\n");
  EXPECT_EQ(reader->skipped().blank, 0U);
  EXPECT_FALSE(reader->Open(input.file_ranges[1], RowReader::ReadLimit::kFileEnd).is_at_file_start);
}

TEST(CsvFormat, ABadRowIsRejectedUnlessInASample) {
  PrescannedFiles input({"a\n\"x\"y\n"}, {"a"});
  const auto reader = input.NewReader();
  reader->Open(input.file_ranges[0], RowReader::ReadLimit::kFileRangeEnd);
  EXPECT_PRED2(test::Contains, CatchErrorMessage([&] { reader->Advance(); }),
               "4: text follows a closing quote");
  input.file_ranges[0].is_sample = true;
  reader->Open(input.file_ranges[0], RowReader::ReadLimit::kFileRangeEnd);
  EXPECT_FALSE(reader->Advance());
}

TEST(CsvFormat, ATaskSendsAnEqualHeaderOnce) {
  std::string header = "key";
  for (int column = 0; column < 200; ++column) header += fmt::format(",column{}", column);
  Texts files;
  for (int file = 0; file < 60; ++file) files.push_back(fmt::format("#{}\n{}\n1\n", file, header));

  const PrescannedFiles input(files, {"key"}, {.file_ranges_per_task = 30});
  EXPECT_LT(input.prescan_bytes, 3 * header.size());
  EXPECT_TRUE(input.plan.header.ends_with("#58\n#59\n" + header + "\n"));
  for (const FileRange& file_range : input.file_ranges)
    EXPECT_EQ(file_range.range_metadata.size(), kCsvRangeMetadataSize);
}

TEST(CsvFormat, APlanForValuesHasTheHeaderToo) {
  const PrescannedFiles input({"#x\na;b\n1;2\n"}, {"b"}, {}, Projection::RemainingColumns::kValues);
  EXPECT_EQ(input.plan.header, "#x\na;b\n");
  EXPECT_EQ(input.plan.delimiter, ';');
  EXPECT_EQ(input.plan.columns.size(), 2U);
}

TEST(CsvFormat, ThePlanIsTheSameForAnyTasks) {
  for (size_t file_ranges_per_task = 1; file_ranges_per_task <= 5; ++file_ranges_per_task) {
    const SplitOptions split_options{.file_ranges_per_task = file_ranges_per_task};
    const PrescannedFiles input(
        {"", "\xef\xbb\xbf#x\nA,b\n", "#y\na,B\n", "#x\na,b\n", "a,b\r1,2\r"}, {"a"},
        split_options);
    EXPECT_EQ(input.plan.header, "\xef\xbb\xbf#x\n#y\nA,b\n");
    EXPECT_EQ(input.plan.line_terminator, "\n");

    const Texts mismatched_headers = {"", "a,b\n", "A,B\n", "a,c\n", "a,d\n"};
    EXPECT_EQ(CatchErrorMessage([&] {
                const PrescannedFiles rejected(mismatched_headers, {"a"}, split_options);
              }),
              R"(3.csv: its header, "a,c", differs from that of 1.csv, "a,b")");
  }
}

}  // namespace
}  // namespace faro::table
