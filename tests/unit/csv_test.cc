#include "tests/support/csv.h"

#include <gtest/gtest.h>

#include <random>

namespace faro::test {
namespace {

TEST(Csv, ReadsQuotesSpacesAndLineBreaks) {
  const CsvRows expected = {
      {{" \"a,\"\"\n\" ,6\" nail \r\n", "a,\"\n", "6\" nail"}, {",", "", ""}}};
  EXPECT_EQ(ReadCsvInFileRanges(" \"a,\"\"\n\" ,6\" nail \r\n,", {}, 3), expected);
}

TEST(Csv, EverySplitSizeGivesTheRowsOfOnePass) {
  const std::vector<std::string> atoms = {"a",  "a", ",",   ",",      "\n", "\r\n",
                                          "\r", " ", "x\"", ",\"\",", "\"", ",\"q\n,\"\"\r\"\n"};
  int accepted = 0;
  for (int seed = 0; seed < 600; ++seed) {
    std::mt19937 random(seed);
    std::string text;
    for (int count = seed % 25; count > 0; --count) text += atoms[random() % atoms.size()];
    const CsvDialect dialect{.line_end = seed % 7 == 0 ? '\r' : '\n', .quotes = seed % 11 != 0};
    const CsvRows expected = ReadCsvSequentially(text, dialect);
    accepted += expected ? 1 : 0;
    for (size_t size = 1; size <= std::min<size_t>(text.size(), 20); ++size) {
      ASSERT_EQ(ReadCsvInFileRanges(text, dialect, size), expected)
          << "seed " << seed << ", size " << size;
    }
  }
  EXPECT_GT(accepted, 200);
  EXPECT_LT(accepted, 550);
}

TEST(Csv, ReadsBackslashesAndComments) {
  const CsvRows expected = {
      {{"#\"\\\n"}, {"a\\,b\\\n#,\"\\\"\\t\",\\N\n", "a,b\n#", "\"\t", "\\N"}}};
  EXPECT_EQ(ReadCsvInFileRanges("#\"\\\na\\,b\\\n#,\"\\\"\\t\",\\N\n",
                                {.backslashes = true, .comment = '#'}, 3),
            expected);
}

TEST(Csv, SplitsDoNotMatterWithBackslashesOrComments) {
  const std::vector<std::string> atoms = {"a",  "n",  ",",         "\n",       "\n#",
                                          "\r", " ",  "#",         "\\\\",     "\\,",
                                          "\\", "\"", ",\"\\\"\"", ",\"\n#\","};
  int accepted = 0;
  for (int seed = 0; seed < 900; ++seed) {
    std::mt19937 random(seed);
    std::string text;
    for (int count = seed % 20; count > 0; --count) text += atoms[random() % atoms.size()];
    const CsvDialect dialect{.line_end = seed % 7 == 0 ? '\r' : '\n',
                             .quotes = seed % 11 != 0,
                             .backslashes = seed % 3 != 0,
                             .comment = seed % 3 != 1 ? '#' : '\0'};
    const CsvRows expected = ReadCsvSequentially(text, dialect);
    accepted += expected ? 1 : 0;
    for (const size_t size : {1, 2, 3, 5, 8, 100}) {
      ASSERT_EQ(ReadCsvInFileRanges(text, dialect, size), expected)
          << "seed " << seed << ", size " << size;
    }
  }
  EXPECT_GT(accepted, 400);
}

std::string RepeatText(std::string_view text, size_t size) {
  std::string repeated;
  while (repeated.size() < size) repeated += text;
  return repeated;
}

// Uses long segments that have no quote, or none that determines whether they are inside a field.
TEST(Csv, LargeRangesAreSplitExactlyForAnyTailContent) {
  constexpr size_t kMaxRecord = 100'000;
  const std::string plain = RepeatText("a,b\n", 90'000);
  const std::string empty_fields = RepeatText("a,\"\"\n", 90'000);
  const std::vector<std::string> segments = {plain,
                                             plain + plain,
                                             empty_fields,
                                             "\"" + plain + "\"\n",
                                             "\"" + empty_fields + "\"\n",
                                             "\"x\",\"y\"\n",
                                             "#" + RepeatText("\"c", 90'001) + "\n"};
  for (int seed = 0; seed < 24; ++seed) {
    std::mt19937 random(seed);
    std::string text;
    while (text.size() < 1'200'000) text += segments[random() % segments.size()];
    const CsvDialect dialect{.quotes = seed % 6 != 0,
                             .backslashes = seed % 4 == 1,
                             .comment = seed % 2 == 1 ? '#' : '\0'};
    const CsvRows expected = ReadCsvSequentially(text, dialect);
    ASSERT_TRUE(expected) << "seed " << seed;
    ASSERT_TRUE(ReadCsvInFileRanges(text, dialect, 340'000 + seed, kMaxRecord) == expected)
        << "seed " << seed;
  }
}

TEST(Csv, RejectsAnUnclosedQuoteThatThePrescanSkips) {
  const std::string text = "a,\"b\n" + RepeatText("a,b\n", 1'000'000);
  EXPECT_FALSE(ReadCsvInFileRanges(text, {}, 400'000, 1000));
}

TEST(Csv, PrescanReadsOnlyTheRequiredBytes) {
  const auto count_bytes_read = [](std::string_view row, CsvDialect dialect) {
    const std::string text = RepeatText(row, 1'000'000);
    TextFileRange file_range;
    file_range.text = text;
    file_range.end = 900'000;
    file_range.is_last = false;
    file_range.max_record = 200'000;
    ScanCsv(file_range, dialect, 0);
    return file_range.end - file_range.min_opened_offset;
  };
  EXPECT_EQ(count_bytes_read("\"a\",\"b\"\n", {}), 65'536U);
  EXPECT_EQ(count_bytes_read("a,b\n", {.quotes = false}), 65'536U);
  EXPECT_EQ(count_bytes_read("a,b\n", {}), 265'536U);
  EXPECT_EQ(count_bytes_read("a,\"\"\n", {}), 900'000U);
}

}  // namespace
}  // namespace faro::test
