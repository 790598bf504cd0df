#include "faro/fields.h"

#include <gtest/gtest.h>

#include <charconv>
#include <vector>

#include "tests/support/errors.h"
#include "tests/support/random.h"

namespace faro {
namespace {

using test::CatchErrorMessage;

std::vector<std::string_view> SplitFields(std::string_view line,
                                          std::optional<char> delimiter = {}) {
  std::vector<std::string_view> fields;
  for (const std::string_view field : Fields(line, delimiter)) fields.push_back(field);
  return fields;
}

template <class T>
std::optional<T> ParseReferenceInteger(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  uint64_t magnitude = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), magnitude);
  const __int128_t value = negative ? -__int128_t{magnitude} : magnitude;
  if (error != std::errc() || end != text.end() || value < std::numeric_limits<T>::min() ||
      value > std::numeric_limits<T>::max()) {
    return {};
  }
  return static_cast<T>(value);
}

template <class T>
void CheckInteger(const std::string& text) {
  // Exactly sized, so that a sanitizer sees any read beyond the line.
  const std::vector<char> line(text.begin(), text.end());
  const auto parsed = TryParse<T>({line.data(), line.size()});
  ASSERT_EQ(parsed ? std::optional(get<0>(*parsed)) : std::nullopt, ParseReferenceInteger<T>(text))
      << text;
}

TEST(Fields, IntegersEqualTheStandardLibrarys) {
  test::Random random(1);
  for (int round = 0; round < 100'000; ++round) {
    const uint64_t edge = (uint64_t{1} << random.GenerateBelow(64)) * random.GenerateBelow(3) +
                          random.GenerateBelow(3) - 1;
    const std::string text =
        random.Pick<std::string>({"", "-", "+", "000", "-00"}) +
        (random.SampleOneIn(2) ? std::to_string(edge)
                               : random.GenerateText("01234567890123456789/:\xb0", 21));
    CheckInteger<int32_t>(text);
    CheckInteger<int64_t>(text);
    CheckInteger<uint64_t>(text);
    CheckInteger<uint8_t>(text);
  }
}

TEST(Digits, PrintingEqualsTheStandardLibrarys) {
  test::Random random(2);
  for (int round = 0; round < 200'000; ++round) {
    const uint64_t number =
        round < 20'000 ? round : random.GenerateBits() >> random.GenerateBelow(64);
    std::array<char, 32> text{};
    ASSERT_EQ(std::string(text.data(), internal::WriteDigits(text.data(), number)),
              std::to_string(number));
  }
}

TEST(Fields, SplitsOnBlanksOrADelimiter) {
  using List = std::vector<std::string_view>;
  EXPECT_EQ(SplitFields(" a\t\fbc  d "), (List{"a", "bc", "d"}));
  EXPECT_EQ(SplitFields(" \t"), List{});
  EXPECT_EQ(SplitFields(",a b,, c,", ','), (List{"", "a b", "", " c", ""}));
  EXPECT_EQ(SplitFields("\ta\t\t", '\t'), (List{"", "a", "", ""}));
  EXPECT_EQ((Parse<int, double, std::string>(" 1 , +2.5e1 ,x", ',')), std::tuple(1, 25.0, "x"));
}

TEST(Fields, FindsFieldsOfEverySizeAndOffset) {
  test::Random random(0);
  for (int round = 0; round < 5000; ++round) {
    std::vector<std::string> words(random.GenerateInRange(1, 6));
    std::string line;
    for (std::string& word : words) {
      word.assign(random.GenerateInRange(1, 20), "a\1\v\xa0"[random.GenerateInRange(0, 3)]);
      line.append(random.GenerateInRange(1, 2), " \t\f"[random.GenerateInRange(0, 2)]).append(word);
    }
    ASSERT_TRUE(std::ranges::equal(SplitFields(line), words)) << line;
  }
}

TEST(Fields, ErrorsNameTheCause) {
  EXPECT_EQ(CatchErrorMessage([] { Parse<int>("1.5"); }), "\"1.5\" is not an integer");
  EXPECT_EQ(CatchErrorMessage([] { Parse<double>("1x"); }), "\"1x\" is not a number");
  EXPECT_EQ(CatchErrorMessage([] { Parse<int8_t>("128"); }),
            "\"128\" is out of range: it must be from -128 to 127");
  EXPECT_EQ(CatchErrorMessage([] { Parse<int, int>("1"); }), "a field is missing");
  EXPECT_EQ(CatchErrorMessage([] { Parse<int>("1 2"); }), "unexpected extra field \"2\"");
}

}  // namespace
}  // namespace faro
