#pragma once

// A view that is passed to a job points into a buffer that Faro reuses, so a dangling view silently
// reads other bytes. Under AddressSanitizer the view points at a heap copy instead, which is freed
// when the view expires, so that the sanitizer reports any later use.

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "faro/lines.h"
#include "faro/table.h"

namespace faro::internal {

#if defined(__SANITIZE_ADDRESS__)
inline constexpr bool kHasAddressSanitizer = true;
#elif defined(__has_feature)
inline constexpr bool kHasAddressSanitizer = __has_feature(address_sanitizer);
#else
inline constexpr bool kHasAddressSanitizer = false;
#endif

// The result of each CopyIfSanitized call is valid until the next call.
class SanitizerCopy {
 public:
  std::string_view CopyIfSanitized(std::string_view bytes) {
    if constexpr (!kHasAddressSanitizer) return bytes;
    copy_ = std::vector<char>(bytes.begin(), bytes.end());
    // Forces a heap allocation: a short string is stored inline, and so would never be freed.
    std::string new_scratch;
    new_scratch.reserve(new_scratch.capacity() + 1);
    scratch_.swap(new_scratch);
    return {copy_.data(), copy_.size()};
  }

  TableRow CopyIfSanitized(const TableRow& row) {
    if constexpr (!kHasAddressSanitizer) return row;
    row_ = std::make_unique<CsvRow>(row.row_);
    row_->text_ = CopyIfSanitized(row.text());
    return {*row_, row.layout_};
  }

  // The scratch buffer for a Decoder of the copied bytes.
  std::string& scratch() { return scratch_; }

 private:
  std::vector<char> copy_;
  std::unique_ptr<CsvRow> row_;
  std::string scratch_;
};

class SanitizedLines final : public Lines {
 public:
  explicit SanitizedLines(Lines& lines) : lines_(lines) {}

  // The lines to pass to the job: this wrapper under AddressSanitizer, or else the original.
  Lines& get() { return kHasAddressSanitizer ? *this : lines_; }

  std::string_view path() const override { return lines_.path(); }
  std::string_view name() const override { return lines_.name(); }
  uint64_t offset() const override { return lines_.offset(); }
  size_t terminator_size() const override { return lines_.terminator_size(); }

 private:
  bool Refill() override {
    if (!lines_.Advance()) return false;
    line_ = line_copy_.CopyIfSanitized(lines_.current());
    next_ = &line_;
    end_ = next_ + 1;
    return true;
  }

  Lines& lines_;
  SanitizerCopy line_copy_;
  std::string_view line_;
};

}  // namespace faro::internal
