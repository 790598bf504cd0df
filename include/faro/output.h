#pragma once

#include <concepts>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>

#include "faro/internal/copy.h"
#include "faro/internal/digits.h"

namespace faro {

// The types that Output::Row can write.
template <class T>
concept Column =
    std::is_arithmetic_v<T> || std::is_enum_v<T> || std::convertible_to<const T&, std::string_view>;

// A task's part file.
class Output {
 public:
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;

  // Writes text and numbers, with the job's separator between them, and then a line feed.
  // A double has the fewest digits that read back as the same value.
  //
  // Tab-separated output has no quoting, so this throws BadRecord for text with a line break, or
  // with a tab if the row has several columns. With any other separator it acts as QuotedRow.
  template <Column... T>
  void Row(const T&... columns) {
    if (plain_separator_ == '\0') [[unlikely]] {
      return QuotedRow(CopyIfScalar(columns)...);
    }
    [[maybe_unused]] bool first = true;
    ((first ? void() : Put(plain_separator_), first = false, PutColumn(columns, sizeof...(T))),
     ...);
    Put('\n');
    ++records_;
  }

  // Like Row, but quotes each column that a CSV reader would misparse, and doubles the quotes in
  // it. That applies to a column that contains the separator or a line break, or starts with a
  // quote.
  template <Column... T>
  [[gnu::noinline]] void QuotedRow(const T&... columns) {
    [[maybe_unused]] size_t count = 0;
    [[maybe_unused]] const auto put_column = [&](const auto& column) {
      if (count++ > 0) PutSeparator();
      PutQuotedIfNeeded(column);
    };
    (put_column(columns), ...);
    Put('\n');
    ++records_;
  }

  // Writes the concatenation of `bytes` and `more`, unchanged, as one record.
  template <class... More>
  void Write(std::string_view bytes, const More&... more) {
    (Put(bytes), ..., Put(std::string_view(more)));
    ++records_;
  }

  // Like Write, but `bytes` does not count as a record.
  void WriteHeader(std::string_view bytes) { Put(bytes); }

  // Finishes the current file, and continues in the result file `name`, which must be unique in the
  // job.
  virtual void StartFile(std::string_view name) = 0;
  // Appends an extension such as ".parquet" to the current file's name. Call it before any write.
  virtual void AddExtension(std::string_view /*extension*/) {}

 protected:
  // The bytes that the buffer must have after `end_`, so that a number needs no bounds check.
  static constexpr size_t kBufferPadding = 64;

  explicit Output(std::string separator)
      : separator_(std::move(separator)), plain_separator_(GetPlainSeparator(separator_)) {}
  ~Output() = default;

  // Writes out the buffer up to `next_`, then `more`, and resets `next_`.
  virtual void Flush(std::string_view more) = 0;

  char* next_ = nullptr;
  char* end_ = nullptr;
  uint64_t records_ = 0;

 private:
  char* ReserveNumberSpace() {
    if (next_ >= end_) [[unlikely]] {
      Flush({});
    }
    return next_;
  }

  void PutSeparator() { separator_.size() == 1 ? Put(separator_.front()) : Put(separator_); }

  void Put(std::string_view text) {
    if (static_cast<std::ptrdiff_t>(text.size()) > end_ - next_) [[unlikely]] {
      return Flush(text);
    }
    next_ = internal::CopyBytes(next_, text);
  }

  template <class T>
    requires std::is_arithmetic_v<T> || std::is_enum_v<T>
  [[gnu::always_inline]] void Put(T value) {
    char* out = ReserveNumberSpace();
    if constexpr (std::is_enum_v<T>) {
      Put(+static_cast<std::underlying_type_t<T>>(value));
    } else if constexpr (std::same_as<T, char>) {
      *out = value;
      next_ = out + 1;
    } else if constexpr (std::floating_point<T>) {
      next_ = WriteFloat(out, value);
    } else {
      const uint64_t negative = std::is_signed_v<T> && static_cast<int64_t>(value) < 0;
      *out = '-';
      next_ = internal::WriteDigits(out + negative,
                                    (static_cast<uint64_t>(value) ^ -negative) + negative);
    }
  }

  // Keeps a number in its register on the paths that do not take its address.
  template <class T>
  static std::conditional_t<std::is_scalar_v<T>, T, const T&> CopyIfScalar(const T& column) {
    return column;  // NOLINT(bugprone-return-const-ref-from-parameter): used within the statement.
  }

  template <class T>
  [[gnu::always_inline]] void PutColumn(const T& column, size_t column_count) {
    if constexpr (std::same_as<T, char>) {
      PutTextColumn(std::string(1, column), column_count);
    } else if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
      Put(column);
    } else {
      PutTextColumn(column, column_count);
    }
  }
  void PutTextColumn(std::string_view text, size_t column_count);

  void PutQuotedIfNeeded(std::string_view text);

  // A number can contain the separator too, if the separator is "." or "-".
  template <class T>
    requires std::is_arithmetic_v<T> || std::is_enum_v<T>
  void PutQuotedIfNeeded(T value) {
    char* const start = ReserveNumberSpace();
    Put(value);
    if (!NeedsQuotes({start, next_})) return;
    const std::string text(start, next_);
    next_ = start;
    PutQuotedIfNeeded(text);
  }

  bool NeedsQuotes(std::string_view text) const;

  static char GetPlainSeparator(std::string_view separator) {
    constexpr std::string_view kBytesOfNumbers = "0123456789+-.aefin";  // As in 1e+20, inf and nan.
    return separator.size() == 1 && !kBytesOfNumbers.contains(separator) ? separator[0] : '\0';
  }
  static char* WriteFloat(char* out, double value);
  static char* WriteFloat(char* out, float value);

  std::string separator_;
  // The separator if it is one byte that no number contains, and otherwise NUL.
  char plain_separator_;
};

}  // namespace faro
