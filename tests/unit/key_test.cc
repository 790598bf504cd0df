#include "faro/key.h"

#include <gtest/gtest.h>

#include <cmath>

#include "common/base/hash.h"
#include "faro/raw_job.h"
#include "faro/value.h"
#include "tests/support/random.h"

namespace faro {
namespace {

using namespace std::string_literals;
using namespace std::string_view_literals;
using test::Random;

enum class Side : int8_t { kLeft = -1, kRight = 1 };

template <class K>
std::string EncodeTestKey(const K& key) {
  Encoder out;
  key.Encode(out);
  return std::string(out.bytes());
}

// Favours extreme and repeated values, so that comparisons often reach the later fields.
template <class T>
T GenerateField(Random& random) {
  using Limits = std::numeric_limits<T>;
  if constexpr (std::same_as<T, std::string>) {
    return random.GenerateText("\0\1\2a\xfe\xff"sv, 3);
  } else if constexpr (std::same_as<T, Side>) {
    return random.Pick({Side::kLeft, Side::kRight});
  } else if constexpr (std::floating_point<T>) {
    const T any =
        std::ldexp(static_cast<T>(random.GenerateBelow(2000)) - 1000, random.GenerateBelow(60));
    return random.Pick<T>({0, -T{0}, Limits::infinity(), -Limits::infinity(), Limits::lowest(),
                           Limits::denorm_min(), -Limits::denorm_min(), any, 1 / (any + T{0.5})});
  } else {
    return random.Pick<T>({0, 1, static_cast<T>(-1), Limits::min(), Limits::max(),
                           static_cast<T>(random.GenerateBits())});
  }
}

template <class Field>
std::partial_ordering CompareFields(const internal::Plain<Field>& a,
                                    const internal::Plain<Field>& b) {
  return std::same_as<Field, internal::Plain<Field>> ? a <=> b : b <=> a;
}

template <class... F>
void CheckOrderAndRoundTrip() {
  using K = Key<F...>;
  Random random(sizeof...(F));
  for (int round = 0; round < 20'000; ++round) {
    const K a{GenerateField<internal::Plain<F>>(random)...};
    const K b{GenerateField<internal::Plain<F>>(random)...};
    std::partial_ordering expected = std::partial_ordering::equivalent;
    [&]<size_t... I>(std::index_sequence<I...>) {
      ((expected = expected != 0 ? expected : CompareFields<F>(get<I>(a), get<I>(b))), ...);
    }(std::index_sequence_for<F...>());

    const std::string bytes = EncodeTestKey(a);
    ASSERT_TRUE((bytes <=> EncodeTestKey(b)) == expected) << "round " << round;
    std::string scratch;
    Decoder in(bytes, scratch);
    ASSERT_TRUE(K::Decode(in).tuple() == a.tuple()) << "round " << round;
    ASSERT_EQ(in.remaining(), 0U);
    ASSERT_TRUE(K::kWidth == 0 || K::kWidth == bytes.size());
  }
}

TEST(Key, ByteOrderIsTupleOrder) {
  CheckOrderAndRoundTrip<int32_t, int32_t>();
  CheckOrderAndRoundTrip<bool, int8_t, uint16_t, Side, int64_t, uint64_t>();
  CheckOrderAndRoundTrip<double, Descending<float>, Descending<int16_t>>();
  CheckOrderAndRoundTrip<std::string, Descending<std::string>, std::string, Descending<double>>();
}

TEST(Key, TextIsEscapedWhereverItNeedsIt) {
  for (size_t size = 1; size < 40; ++size) {
    for (size_t index = 0; index < size; ++index) {
      for (const char low : {'\0', '\1'}) {
        std::string text(size, '\2');
        text[index] = low;
        const std::string bytes = EncodeTestKey(Key<std::string>(text));
        ASSERT_EQ(bytes,
                  std::string(text).replace(index, 1, {'\1', static_cast<char>(low + 1)}) + '\0');
        std::string scratch;
        ASSERT_EQ(Decoder(bytes, scratch).TakeTerminated(), text);
      }
    }
  }
}

TEST(Key, AllNansAreOneValueThatSortsLast) {
  const double nan = std::nan("7");
  EXPECT_EQ(EncodeTestKey(Key<double>{nan}), EncodeTestKey(Key<double>{-nan}));
  EXPECT_GT(EncodeTestKey(Key<double>{-nan}), EncodeTestKey(Key<double>{INFINITY}));
}

TEST(Key, EncodingAndHashAreFixed) {
  EXPECT_EQ(EncodeTestKey(Key<int16_t, std::string_view, Descending<uint8_t>>{-2, "a\0\1"sv, 1}),
            "\x7f\xfe"
            "a\1\1\1\2\0\xfe"s);
  EXPECT_EQ(HashBytes(""), 0x2d06800538d394c2U);  // XXH3's published value.
}

TEST(Key, DecodedViewsOfOneKeyStayValidTogether) {
  using K = Key<Descending<std::string_view>, Descending<std::string_view>>;
  const std::string second(5000, 'b');
  const std::string bytes = EncodeTestKey(K{"a", second});
  std::string scratch;
  Decoder in(bytes, scratch);
  EXPECT_EQ(K::Decode(in).tuple(), std::tuple("a"sv, second));
}

TEST(Value, TuplesRoundTrip) {
  const std::tuple value(-1.5, "a\0b"s, Side::kLeft, ""s, uint64_t{7});
  Encoder out;
  std::string scratch;
  EXPECT_EQ(internal::DecodeValue<std::remove_const_t<decltype(value)>>(
                internal::EncodeValue(value, out), scratch),
            value);
}

}  // namespace
}  // namespace faro
