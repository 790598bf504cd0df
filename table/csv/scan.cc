// The CSV prescan of faro/csv.h. A range is scanned before its start state is known, so the scan
// computes the end state for each possible start state. ResolveCsv then chains these mappings.
// Usually the range's last bytes determine the end state regardless of earlier ones, and only they
// are read.

#include <algorithm>
#include <array>
#include <optional>
#include <stdexcept>

#include "common/base/buffer.h"
#include "common/base/byte_scan.h"
#include "common/base/bytes.h"
#include "faro/csv.h"
#include "table/csv/states.h"

namespace faro {
namespace {

constexpr size_t kStateCount = 8;
// The first kPlainStateCount states suffice for a dialect without backslashes or comments.
constexpr size_t kPlainStateCount = 5;
constexpr size_t kScanSize = 16 * kKiB;
using States = std::array<CsvState, kStateCount>;

// The range metadata that ScanCsv produces.
class ScannedFileRange {
 public:
  bool is_at_file_start = false;  // No row of the file precedes the range.

  CsvState GetEndState(CsvState start) const {
    const auto index = static_cast<size_t>(start);
    return static_cast<CsvState>(end_states_[index / 2] >> (index % 2 * 4) & 15);
  }
  void SetEndStates(const States& by_start) {
    for (size_t index = 0; index < kStateCount; ++index) {
      end_states_[index / 2] |= static_cast<uint8_t>(by_start[index]) << (index % 2 * 4);
    }
  }

 private:
  std::array<uint8_t, kCsvRangeMetadataSize - 1> end_states_{};  // Four bits per state.
};
static_assert(sizeof(ScannedFileRange) == kCsvRangeMetadataSize);

// The data with which ResolveCsv overwrites the start of the range metadata.
struct ResolvedFileRange {
  CsvState start_state;
};

template <class RangeMetadata>
RangeMetadata LoadRangeMetadata(std::string_view bytes) {
  if (bytes.size() < sizeof(RangeMetadata)) {
    throw std::out_of_range("the CSV range metadata has " + std::to_string(bytes.size()) +
                            " bytes; expected at least " + std::to_string(sizeof(RangeMetadata)));
  }
  return LoadUnaligned<RangeMetadata>(bytes.data());
}

class StateTracker {
 public:
  explicit StateTracker(CsvDialect dialect) : dialect_(dialect), marks_(kScanSize + 64) {
    for (size_t state = 0; state < kStateCount; ++state) {
      states_[state] = static_cast<CsvState>(state);
      for (int byte = 0; byte < 256; ++byte) {
        next_[byte][state] =
            table::ComputeNextState(states_[state], static_cast<char>(byte), dialect);
        quote_after_[byte][state] = table::ComputeNextState(next_[byte][state], '"', dialect);
      }
    }
  }

  void Feed(std::string_view text) {
    has_seen_quote_ = has_seen_quote_ || (dialect_.quotes && text.find('"') != text.npos);
    if (is_plain()) {
      FeedPlainDialect(text);
    } else {
      FeedAnyDialect(text);
    }
  }

  const States& states() const { return states_; }
  bool has_seen_quote() const { return has_seen_quote_; }

  // Returns the state that every start state leads to, if there is one.
  std::optional<CsvState> FindCommonState(bool may_start_in_quotes) const {
    for (size_t index = 0; index < (is_plain() ? kPlainStateCount : kStateCount); ++index) {
      const auto start = static_cast<CsvState>(index);
      const bool is_in_quotes =
          start == CsvState::kQuoted || start == CsvState::kQuotedAfterBackslash;
      if (states_[index] != states_[0] && (may_start_in_quotes || !is_in_quotes)) return {};
    }
    return states_[0];
  }

 private:
  bool is_plain() const { return !dialect_.backslashes && dialect_.comment == '\0'; }

  // Only quotes, and the last bytes before each quote, affect the state.
  void FeedPlainDialect(std::string_view text) {
    const size_t count = dialect_.quotes ? FindBytes(text, {'"', '"', '"', '"'}, marks_.data()) : 0;
    States states = states_;
    size_t from = 0;
    for (const uint32_t quote : std::span(marks_).first(count)) {
      if (quote > from && text[quote - 1] != ' ') [[likely]] {
        ApplyTransition<kPlainStateCount>(quote_after_[static_cast<uint8_t>(text[quote - 1])],
                                          states);
      } else {
        FeedUnmarked<kPlainStateCount>(text.substr(from, quote - from), states);
        ApplyTransition<kPlainStateCount>(next_['"'], states);
      }
      from = quote + 1;
    }
    FeedUnmarked<kPlainStateCount>(text.substr(from), states);
    states_ = states;
  }

  // Backslashes and line terminators also affect the state, as does the byte after each, which may
  // be escaped or start a comment.
  void FeedAnyDialect(std::string_view text) {
    const size_t count = FindBytes(text, {'"', '\\', dialect_.line_end, '"'}, marks_.data());
    marks_[count] = text.size();
    States states = states_;
    size_t from = 0;
    for (const uint32_t mark : std::span(marks_).first(count + 1)) {
      if (from < mark) {
        ApplyTransition<kStateCount>(next_[static_cast<uint8_t>(text[from])], states);
        FeedUnmarked<kStateCount>(text.substr(from + 1, mark - from - 1), states);
      }
      if (mark < text.size())
        ApplyTransition<kStateCount>(next_[static_cast<uint8_t>(text[mark])], states);
      from = mark + 1;
    }
    states_ = states;
  }

  template <size_t kCount>
  static void ApplyTransition(const States& transition, States& states) {
#pragma GCC unroll 8
    for (size_t i = 0; i < kCount; ++i) states[i] = transition[static_cast<size_t>(states[i])];
  }

  template <size_t kCount>
  void FeedUnmarked(std::string_view text, States& states) const {
    const size_t last = text.find_last_not_of(' ');
    if (last != std::string_view::npos) {
      ApplyTransition<kCount>(next_[static_cast<uint8_t>(text[last])], states);
    }
    if (text.ends_with(' ')) ApplyTransition<kCount>(next_[' '], states);
  }

  CsvDialect dialect_;
  std::vector<uint32_t> marks_;
  States states_{};
  bool has_seen_quote_ = false;
  // State transitions indexed by byte: for the byte alone, and for the byte followed by a quote.
  std::array<States, 256> next_{};
  std::array<States, 256> quote_after_{};
};

StateTracker ScanToFileRangeEnd(const FileRange& file_range, CsvDialect dialect, uint64_t offset) {
  StateTracker tracker(dialect);
  const Buffer buffer(128 * kKiB);
  for (const auto bytes = file_range.Open(offset); offset < file_range.end;) {
    const std::string_view text(
        buffer.data(),
        bytes->Read({buffer.data(), std::min(buffer.size(), file_range.end - offset)}));
    if (text.empty()) break;
    for (size_t at = 0; at < text.size(); at += kScanSize) tracker.Feed(text.substr(at, kScanSize));
    offset += text.size();
  }
  return tracker;
}

States ComputeEndStates(const FileRange& file_range, CsvDialect dialect, uint64_t offset) {
  constexpr uint64_t kShortTail = 64 * kKiB;
  for (const uint64_t tail : {kShortTail, kShortTail + file_range.max_record}) {
    if (tail > (file_range.end - offset) / 2) break;
    const StateTracker tracker = ScanToFileRangeEnd(file_range, dialect, file_range.end - tail);
    // If a quoted field exceeds max_record, the map task that reads its row fails the job.
    const bool may_start_in_quotes =
        dialect.quotes && (tracker.has_seen_quote() || tail <= file_range.max_record);
    if (const std::optional<CsvState> state = tracker.FindCommonState(may_start_in_quotes)) {
      States states;
      states.fill(*state);
      return states;
    }
  }
  return ScanToFileRangeEnd(file_range, dialect, offset).states();
}

}  // namespace

std::string ScanCsv(const FileRange& file_range, CsvDialect dialect, uint64_t first_row) {
  ScannedFileRange scanned;
  scanned.is_at_file_start = file_range.begin <= first_row;
  const uint64_t offset = std::max(file_range.begin, first_row);
  // Otherwise no row of its file precedes the next range, which then needs no end states.
  if (!file_range.is_last && offset < file_range.end) {
    scanned.SetEndStates(ComputeEndStates(file_range, dialect, offset));
  }
  return std::string(ViewAsBytes(scanned));
}

void ResolveCsv(std::span<std::string> range_metadata_list) {
  CsvState state = CsvState::kRowStart;
  for (std::string& range_metadata : range_metadata_list) {
    const auto scanned = LoadRangeMetadata<ScannedFileRange>(range_metadata);
    if (scanned.is_at_file_start) state = CsvState::kRowStart;
    StoreUnaligned(range_metadata.data(), ResolvedFileRange{state});
    state = scanned.GetEndState(state);
  }
}

CsvReader::Range GetCsvRange(const FileRange& file_range, uint64_t first_row) {
  CsvReader::Range range{.begin = std::max(file_range.begin, first_row),
                         .end = file_range.end,
                         .max_record = file_range.max_record};
  if (file_range.begin <= first_row) {
    range.state = CsvState::kRowStart;
  } else if (file_range.is_sample) {
    range.state = CsvState::kUnquoted;
  } else {
    range.state = LoadRangeMetadata<ResolvedFileRange>(file_range.range_metadata).start_state;
  }
  return range;
}

}  // namespace faro
