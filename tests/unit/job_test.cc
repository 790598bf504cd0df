// The typed job API, run in this process.

#include <faro/job.h>
#include <gtest/gtest.h>

#include <map>
#include <set>

#include "engine/combine_table.h"
#include "tests/support/random.h"

namespace {

struct Point {
  int32_t x = 0;
  int32_t y = 0;
};

}  // namespace

template <>
struct faro::ValueCodec<Point> {
  using Parts = ValueCodec<std::tuple<int32_t, int32_t>>;
  static void Encode(Point point, Encoder& out) { Parts::Encode({point.x, point.y}, out); }
  static Point Decode(Decoder& in) {
    const auto [x, y] = Parts::Decode(in);
    return {x, y};
  }
};

namespace faro {
namespace {

TEST(Job, WithoutReduceWritesRowsInInputOrder) {
  using Swap = Job<Key<std::string_view>, std::tuple<int, double>>;
  Swap job({"--separator=,"});
  job.Map([](std::string_view line, Swap::Emitter& out) {
    const auto [number, word] = Parse<int, std::string_view>(line);
    out.Emit({word}, {number, number / 2.0});
  });
  EXPECT_EQ(job.RunOn("3 z\n2 a\n").output, "z,3,1.5\na,2,1\n");
}

TEST(Job, ReadsAnEmptyOrMissingCsvFieldAsNullopt) {
  using Copy = Job<Key<std::string, int>>;
  Copy job;
  job.MapCsv({{"name", "score"}}, [](const TableRow& row, Copy::Emitter& out) {
    const auto [name, score] = row.As<std::optional<std::string>, std::optional<int>>();
    out.Emit({name.value_or("nobody"), score.value_or(-1)});
  });
  EXPECT_EQ(job.RunOn("name,score\nal,3\n,0\ncy\nbo,\n").output,
            "al\t3\nnobody\t0\ncy\t-1\nbo\t-1\n");
  EXPECT_ANY_THROW(job.RunOn("name,score\nal,three\n"));
}

TEST(Job, CombinesValuesOfTheAuthorsOwnTypeFromNamedInputs) {
  using Sum = Job<Key<std::string>, Point>;
  Sum job({"--reducers=1"});
  const Counter seen = job.Counter("seen");
  for (const int sign : {1, -1}) {
    job.Map(sign > 0 ? "plus" : "minus", [=](std::string_view line, Sum::Emitter& out) {
      const auto [name, x, y] = Parse<std::string, int32_t, int32_t>(line);
      out.Emit({name}, {sign * x, sign * y});
      seen.Add();
    });
  }
  const auto add = [](Point a, Point b) { return Point{a.x + b.x, a.y + b.y}; };
  job.Combine(add);
  job.Reduce([&](Sum::Group& group, Output& out) {
    Point total;
    for (const auto& record : group) total = add(total, record.value);
    out.Row(get<0>(group.key()), total.x, total.y);
  });

  TestResult result = job.RunOn({{"plus", "a 1 2\nb 5 5\na 10 20\n"}, {"minus", "a 1 1\n"}});
  EXPECT_EQ(result.output, "a\t10\t21\nb\t5\t5\n");
  EXPECT_EQ(result.counters["seen"], 4);
  EXPECT_EQ(result.counters["combine_output_records"], 3);
  try {
    job.RunOn({{"minus", "a 1 1\na 1\n"}});
    ADD_FAILURE() << "the job accepted a line with a missing field";
  } catch (const std::exception& error) {
    EXPECT_TRUE(std::string_view(error.what()).starts_with("minus:2: a field is missing"));
  }
}

TEST(Job, QuotedRowQuotesOnlyWhatWouldBeMisread) {
  const auto row = [](const std::string& separator, const auto&... columns) {
    using Words = Job<Key<std::string_view>>;
    Words job({"--separator=" + separator});
    job.Map([](std::string_view line, Words::Emitter& out) { out.Emit({line}); });
    job.Reduce([&](Words::Group& /*group*/, Output& out) { out.QuotedRow(columns...); });
    return job.RunOn("x\n").output;
  };
  EXPECT_EQ(row(",", "a", "", "5\" b", -1.5), "a,,5\" b,-1.5\n");
  EXPECT_EQ(row(",", " \"a\"", ',', std::string("b\n")), "\" \"\"a\"\"\",\",\",\"b\n\"\n");
  EXPECT_EQ(row("::", "a:", "b:c", "d::e"), "\"a:\"::b:c::\"d::e\"\n");
  EXPECT_EQ(row("", "a", 1), "a1\n");
  EXPECT_THROW(row("\"", "a\"b"), std::exception);
}

TEST(Job, RowNeverShiftsColumns) {
  const auto write_row = [](const std::string& separator, const auto&... columns) {
    using Words = Job<Key<std::string_view>>;
    Words job({"--separator=" + separator});
    job.Map([](std::string_view line, Words::Emitter& out) { out.Emit({line}); });
    job.Reduce([&](Words::Group& /*group*/, Output& out) { out.Row(columns...); });
    return job.RunOn("x\n").output;
  };
  EXPECT_EQ(write_row(",", "1,000", "a\nb", "\"c", ',', 1.5),
            "\"1,000\",\"a\nb\",\"\"\"c\",\",\",1.5\n");
  EXPECT_EQ(write_row(".", 1, 1.5), "1.\"1.5\"\n");
  EXPECT_EQ(write_row("::", "a:", 1), "\"a:\"::1\n");
  EXPECT_EQ(write_row("\t", "\"a,b", 'c', -1), "\"a,b\tc\t-1\n");
  EXPECT_EQ(write_row("\t", "a\tb"), "a\tb\n");
  for (const char* text : {"a\tb", "a\nb", "a\r"}) {
    EXPECT_THROW(write_row("\t", text, 1), std::exception) << text;
  }
  EXPECT_THROW(write_row("\t", "a\nb"), std::exception);
  EXPECT_THROW(write_row("\t", 1, '\t'), std::exception);
}

TEST(Job, RangesKeepEachPartitionByPrefixInOnePart) {
  using Ranged = Job<Key<int, int>, NoValue, GroupBy<2>, PartitionBy<1>>;
  Ranged job({"--reducers=4"});
  job.PartitionByRange();
  job.Map([](std::string_view line, Ranged::Emitter& out) {
    const auto [first, second] = Parse<int, int>(line);
    out.Emit({first, second});
  });
  std::map<int, std::set<uint32_t>> parts;
  job.Reduce([&](Ranged::Group& group, Output& /*out*/) {
    parts[get<0>(group.key())].insert(job.task().index());
  });
  std::string text;
  for (int i = 0; i < 9000; ++i) text += std::to_string(i % 3) + " " + std::to_string(i) + "\n";
  job.RunOn(text);
  EXPECT_EQ(parts, (decltype(parts){{0, {0}}, {1, {1}}, {2, {2}}}));
}

// String concatenation is associative and not commutative, so any reordering changes the result.
TEST(CombineTable, KeepsEveryValueInOrder) {
  uint64_t added = 0;
  uint64_t emitted = 0;
  for (int seed = 0; seed < 200; ++seed) {
    test::Random random(seed);
    std::map<std::pair<uint32_t, std::string>, std::string> expected;
    decltype(expected) actual;
    std::string joined;
    engine::CombineTable table(
        random.GenerateInRange(2000, 200'000),
        [&](std::string_view a, std::string_view b) -> std::string_view {
          return joined.assign(a).append(b);
        },
        [&](uint32_t partition, std::string_view key, std::string_view value) {
          actual[{partition, std::string(key)}] += value;
          ++emitted;
        });
    const uint64_t keys = uint64_t{1} << random.GenerateInRange(0, 12);
    for (int i = 0; i < 3000; ++i, ++added) {
      const auto partition = static_cast<uint32_t>(random.GenerateInRange(0, 1));
      const uint64_t number = random.GenerateInRange(0, keys);
      const std::string key =
          std::string(number % 23, '\0') + (number < 23 ? "" : std::to_string(number));
      const int max_length = i % 20 == 0 ? 150 : 3;
      const std::string value(random.GenerateInRange(0, i % 500 == 0 ? 9000 : max_length),
                              static_cast<char>(i));
      table.Add(partition, key, value);
      expected[{partition, key}] += value;
    }
    table.Flush();
    ASSERT_TRUE(actual == expected) << "seed " << seed;
  }
  EXPECT_LT(emitted, added / 2);
}

}  // namespace
}  // namespace faro
