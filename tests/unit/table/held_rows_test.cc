#include "table/io/held_rows.h"

#include <gtest/gtest.h>

#include "common/base/scratch_directory.h"
#include "tests/support/errors.h"

namespace faro::table {
namespace {

std::vector<std::string> AddNumberedRows(HeldRows& rows, const std::string& prefix) {
  std::vector<std::string> added = {""};
  for (int i = 0; i < 1000; ++i) added.push_back(prefix + std::to_string(i));
  for (const std::string& row : added) rows.Add(row);
  return added;
}

std::vector<std::string> ReadBufferedRows(HeldRows& rows) {
  std::vector<std::string> found;
  rows.ForEach([&](std::string_view row) { found.emplace_back(row); });
  return found;
}

TEST(HeldRows, ReturnsSpilledRowsInOrderAndIsReusable) {
  const ScratchDirectory directory(testing::TempDir(), "faro-test-");
  HeldRows rows(kKiB, directory.path() / "rows");
  for (const std::string prefix : {"first", "second"}) {
    const std::vector<std::string> expected = AddNumberedRows(rows, prefix);
    EXPECT_EQ(ReadBufferedRows(rows), expected);
    EXPECT_EQ(ReadBufferedRows(rows), expected);
    rows.Clear();
  }
}

TEST(HeldRows, DetectsACorruptSpill) {
  const ScratchDirectory directory(testing::TempDir(), "faro-test-");
  HeldRows rows(kKiB, directory.path() / "rows");
  AddNumberedRows(rows, "row");
  File::OpenToWrite(directory.path() / "rows", 100).Write("X");
  EXPECT_TRUE(test::Contains(test::CatchErrorMessage([&] { ReadBufferedRows(rows); }), "checksum"));
}

}  // namespace
}  // namespace faro::table
