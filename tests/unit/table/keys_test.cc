#include <fmt/core.h>
#include <gtest/gtest.h>

#include <array>
#include <cctype>
#include <compare>
#include <ctime>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "table/keys/encoder.h"
#include "table/keys/member_order.h"
#include "tests/support/random.h"

namespace faro::table {
namespace {

using namespace std::string_view_literals;
using test::Random;

// Returns nullopt if `value` is rejected.
std::optional<std::string> EncodeAs(std::string_view key, std::string_view value,
                                    const ValueFormats& formats = {}) {
  Encoder out;
  KeyEncoder encoder(KeySpec::Parse(key), KeyEncoder::Values::kText, formats);
  if (!encoder.Append(Value::MakeText(value), out)) return std::nullopt;
  return std::string(out.bytes());
}

// A value's text, and a reference value whose natural order is the expected order.
template <class Reference>
struct TextValue {
  std::string text;
  Reference reference;
};

template <class Reference>
std::strong_ordering CompareReferences(const KeySpec& key, const TextValue<Reference>& a,
                                       const TextValue<Reference>& b) {
  const bool sorts_empty_separately =
      key.empty_first || key.type == KeySpec::Type::kNumber || key.type == KeySpec::Type::kTime;
  if (sorts_empty_separately && (a.text.empty() || b.text.empty())) {
    if (key.empty_first) return b.text.empty() <=> a.text.empty();
    return a.text.empty() <=> b.text.empty();
  }
  return key.descending ? b.reference <=> a.reference : a.reference <=> b.reference;
}

// Compares all pairs among the empty value and values from `generate_value`, in both directions and
// with the empty value first and last.
template <class Reference>
void ExpectReferenceOrder(const std::string& type,
                          TextValue<Reference> (*generate_value)(Random&)) {
  Random random(1);
  std::vector<TextValue<Reference>> values(1);
  while (values.size() < 200) values.push_back(generate_value(random));

  for (const char* modifiers : {"", ":desc", ":empty-first", ":desc:empty-first"}) {
    const std::string key = "column:" + type + modifiers;
    const KeySpec spec = KeySpec::Parse(key);
    std::vector<std::string> encoded;
    for (const TextValue<Reference>& value : values) {
      const std::optional<std::string> bytes = EncodeAs(key, value.text);
      ASSERT_TRUE(bytes) << key << " rejects " << value.text;
      encoded.push_back(*bytes);
    }
    for (size_t a = 0; a < values.size(); ++a) {
      for (size_t b = 0; b < values.size(); ++b) {
        const bool is_in_order =
            (encoded[a] <=> encoded[b]) == CompareReferences(spec, values[a], values[b]);
        // A next key's bytes must never be compared with this one's.
        const bool is_prefix_free = encoded[a] == encoded[b] || !encoded[a].starts_with(encoded[b]);
        ASSERT_TRUE(is_in_order && is_prefix_free)
            << key << " of " << values[a].text << " and " << values[b].text;
      }
    }
  }
}

TextValue<std::string> GenerateText(Random& random) {
  const std::string text = random.GenerateText("\0\1\2aA\xff"sv, 4);
  return {text, text};
}

TextValue<std::string> GenerateMixedCase(Random& random) {
  const std::array<TextValue<std::string>, 9> letters = {{{"a", "a"},
                                                          {"A", "a"},
                                                          {"_", "_"},
                                                          {"S", "s"},
                                                          {"ß", "ss"},
                                                          {"é", "é"},
                                                          {"É", "é"},
                                                          {"e\u0301", "é"},
                                                          {"Ａ", "a"}}};
  TextValue<std::string> word;
  for (uint64_t count = random.GenerateInRange(1, 3); count > 0; --count) {
    const TextValue<std::string> letter = random.Pick(letters);
    word.text += letter.text;
    word.reference += letter.reference;
  }
  return word;
}

// A character with 0, or '0' with the value of a run of digits.
using NaturalTokens = std::vector<std::pair<char, uint64_t>>;

TextValue<NaturalTokens> GenerateNatural(Random& random) {
  TextValue<NaturalTokens> value{random.GenerateText("00129-a", 7)};
  for (const char c : value.text) {
    if (std::isdigit(c) == 0) {
      value.reference.emplace_back(c, 0);
      continue;
    }
    if (value.reference.empty() || value.reference.back().first != '0') {
      value.reference.emplace_back('0', 0);
    }
    value.reference.back().second = 10 * value.reference.back().second + (c - '0');
  }
  return value;
}

// The reference value is in thousandths.
TextValue<int64_t> GenerateNumber(Random& random) {
  const int64_t size =
      random.GenerateBelow(random.Pick({3, 30, 100'000})) * random.Pick({1, 100, 1000});
  const std::string sign = random.Pick<const char*>({"", "+", "-"});
  const std::array<std::string, 4> representations = {
      fmt::format("{}.{:03}", size / 1000, size % 1000),
      fmt::format("00{}.{:03}00", size / 1000, size % 1000), fmt::format("{}e-3", size),
      fmt::format(".{:012}E+9", size)};
  return {sign + random.Pick(representations), sign == "-" ? -size : size};
}

// The reference value is in milliseconds since 1970.
TextValue<int64_t> GenerateTime(Random& random) {
  const int64_t seconds = random.Pick<int64_t>({-30'000'000'000, -3600, 1'709'247'600}) +
                          1800 * random.GenerateBelow(random.Pick({4, 100'000'000}));
  const int milliseconds = random.Pick({0, 5, 500});
  const auto zone = random.Pick<TextValue<int>>(
      {{"", 0}, {"Z", 0}, {"+01", 3600}, {"+05:30", 19'800}, {" -0800", -28'800}});
  const std::time_t local = seconds + zone.reference;
  std::tm time{};
  gmtime_r(&local, &time);
  return {fmt::format("{:04}-{:02}-{:02}{}{:02}:{:02}:{:02}.{:03}{}", 1900 + time.tm_year,
                      1 + time.tm_mon, time.tm_mday, random.Pick({'T', ' '}), time.tm_hour,
                      time.tm_min, time.tm_sec, milliseconds, zone.text),
          1000 * seconds + milliseconds};
}

void ExpectAscending(std::string_view key, const std::vector<std::string>& values,
                     const ValueFormats& formats = {}) {
  for (size_t i = 1; i < values.size(); ++i) {
    EXPECT_LT(EncodeAs(key, values[i - 1], formats).value(),
              EncodeAs(key, values[i], formats).value())
        << values[i - 1] << " and " << values[i];
  }
}

TEST(TableKeys, TextOrdersAsBytes) { ExpectReferenceOrder("text", GenerateText); }
TEST(TableKeys, NocaseOrdersAsFoldedText) { ExpectReferenceOrder("nocase", GenerateMixedCase); }
TEST(TableKeys, NaturalOrdersDigitsByValue) { ExpectReferenceOrder("natural", GenerateNatural); }
TEST(TableKeys, NumbersOrderByValue) { ExpectReferenceOrder("number", GenerateNumber); }
TEST(TableKeys, TimesOrderAsTimestamps) { ExpectReferenceOrder("time", GenerateTime); }

TEST(TableKeys, NumbersAreExactAtAnySize) {
  ExpectAscending("n:number", {"-inf", "-1e400", "-1e119", "-1e118", "-1e-400", "0", "1e-400",
                               "1e-121", "1e-120", "9007199254740992", "9007199254740993", "1e118",
                               "1e119", "1e400", "Infinity", "NaN", ""});
}

TEST(TableKeys, NaturalRunsMayBeOfAnyLength) {
  ExpectAscending("n:natural", {std::string(254, '9'), std::string(255, '1'), std::string(256, '1'),
                                std::string(510, '1')});
}

TEST(TableKeys, ValueFormatsControlParsing) {
  const ValueFormats formats{.number = {',', "."}, .times = {"%d/%m/%Y %S.%f"}};
  EXPECT_EQ(EncodeAs("n:number", "1.234,5", formats), EncodeAs("n:number", "1234.5").value());
  EXPECT_EQ(EncodeAs("n:number", "12.34", formats), std::nullopt);
  EXPECT_EQ(EncodeAs("t:time", "02/03/2024 07.25", formats),
            EncodeAs("t:time", "2024-03-02T00:00:07.250").value());
}

TEST(TableKeys, ParenthesesMakeANumberNegative) {
  for (const char* value : {"(15.25)", "($15.25)", "$(15.25)", "(15.25 €)"}) {
    EXPECT_EQ(EncodeAs("n:number", value), EncodeAs("n:number", "-15.25").value()) << value;
  }
  for (const char* value : {"(-1)", "-(1)", "(1", "1)", "()", "((1))"}) {
    EXPECT_EQ(EncodeAs("n:number", value), std::nullopt) << value;
  }
}

TEST(TableKeys, AThousandsSeparatorMatchesItsTypographicVariants) {
  const std::string expected = EncodeAs("n:number", "1000000").value();
  EXPECT_EQ(EncodeAs("n:number", "1\u00a0000\u202f000", {.number = {'.', " "}}), expected);
  EXPECT_EQ(EncodeAs("n:number", "1\u2019000'000", {.number = {'.', "'"}}), expected);
}

TEST(TableKeys, EpochSecondsHaveASignAndIgnoreTheOffset) {
  EXPECT_EQ(EncodeAs("t:time", "-86400", {.times = {"%s"}}),
            EncodeAs("t:time", "1969-12-31").value());
  EXPECT_EQ(EncodeAs("t:time", "-0.25", {.times = {"%s.%f"}}),
            EncodeAs("t:time", "1969-12-31T23:59:59.75").value());
  EXPECT_EQ(EncodeAs("t:time", "86400 -0800", {.times = {"%s %z"}}),
            EncodeAs("t:time", "1970-01-02").value());
}

TEST(TableKeys, TruncatedTimesAreReadAsTheyArePrinted) {
  EXPECT_EQ(EncodeAs("t:time", "2024-03"), EncodeAs("t:time", "2024-03-01").value());
  EXPECT_EQ(EncodeAs("t:year", "2024"), EncodeAs("t:time", "2024-01-01").value());
  EXPECT_EQ(EncodeAs("t:time", "2024"), std::nullopt);
}

TEST(TableKeys, AdjacentNumericDirectivesRequireTheirFullWidth) {
  const ValueFormats formats{.times = {"%Y%m%d %H%M", "%d/%m/%Y %H:%M"}};
  const std::string expected = EncodeAs("t:time", "2024-03-01T01:30").value();
  EXPECT_EQ(EncodeAs("t:time", "20240301 0130", formats), expected);
  EXPECT_EQ(EncodeAs("t:time", "1/3/2024 1:30", formats), expected);
  EXPECT_EQ(EncodeAs("t:time", "20240301 130", formats), std::nullopt);
  EXPECT_EQ(EncodeAs("t:time", "2024111 0130", formats), std::nullopt);
}

TEST(TableKeys, TruncationKeepsYearsBeyond16Bits) {
  constexpr int64_t kSecondsPerDay = 86'400;
  constexpr int64_t kEraStart = kSecondsPerDay * 146'097 * 10'000;  // 4001970-01-01.
  Timestamp month;
  ASSERT_TRUE(
      Caster(KeySpec::Type::kMonth, {})
          .ReadTimestamp(
              Value::FromTimestamp(Value::Kind::kDate, {kEraStart + 40 * kSecondsPerDay}), month));
  EXPECT_EQ(month.seconds, kEraStart + 31 * kSecondsPerDay);
}

TEST(TableKeys, JsonMembersAreSortedAtEveryDepth) {
  EXPECT_EQ(SortJsonMembers(R"([2,{"b":{"y":[],"x":"},\"{"},"a":{}},1])"),
            R"([2,{"a":{},"b":{"x":"},\"{","y":[]}},1])");
}

TEST(TableKeys, AQuotedNameMayContainAnyCharacter) {
  const KeySpec key = KeySpec::Parse(R"("a, ""b"":int":number)");
  EXPECT_EQ(key.column, R"(a, "b":int)");
  EXPECT_EQ(key.type, KeySpec::Type::kNumber);
}

TEST(TableKeys, RejectsValuesOfAnotherType) {
  for (const char* value : {"-", ".", "1e", "1,000", "0x10", "1 2", "infinite"}) {
    EXPECT_EQ(EncodeAs("n:number", value), std::nullopt) << value;
  }
  for (const char* value : {"2023-02-29", "2024-0301", "2024-03-01T24:01", "2024-03-01T10:00+24"}) {
    EXPECT_EQ(EncodeAs("t:time", value), std::nullopt) << value;
  }
  EXPECT_EQ(EncodeAs("s:nocase", "caf\xe9"), std::nullopt);
}

TEST(TableKeys, UnknownModifiersBelongToTheColumnName) {
  const KeySpec key = KeySpec::Parse("dc:time:Number:desc");
  EXPECT_EQ(key.column, "dc:time");
  EXPECT_EQ(key.type, KeySpec::Type::kNumber);
  EXPECT_TRUE(key.descending);
  EXPECT_EQ(KeySpec::Parse("12:natural").position, 12U);
  EXPECT_EQ(KeySpec::Parse("12b").position, 0U);
}

}  // namespace
}  // namespace faro::table
