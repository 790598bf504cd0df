// Scores each blank-separated word in each file: its share of the file's words, times
// ln(files / files with the word). The output has WORD<TAB>FILE<TAB>SCORE.

#include <faro/steps.h>

#include <cmath>

using Text = std::string_view;
using Counts = faro::Records<faro::Key<Text, Text>, int64_t, faro::GroupBy<1>>;  // By file, word.
using Shares = faro::Records<faro::Key<Text, Text>, double, faro::GroupBy<1>>;   // By word, file.
using Sums = faro::Records<faro::Key<Text>, int64_t>;

int main(int argc, char** argv) {
  faro::Steps job(argc, argv, {.example = "'books/*.txt' --output scores"});
  const auto words = job.MapSplit<Counts>("words", [](faro::Lines& lines, Counts::Emitter& out) {
    for (const Text line : lines) {
      for (const Text word : faro::Fields(line)) out.Emit({lines.name(), word}, 1);
    }
  });
  words.Combine(std::plus<>());

  // A group is streamed, so a computation that needs its total first reads it twice, in two steps.
  const auto lengths = job.From(words).Reduce<Sums>("lengths", [](auto& file, auto& out) {
    int64_t length = 0;
    for (const auto& word : file) length += word.value;
    out.Emit(file.key(), length);
  });
  const auto compute_term_frequency = [](Sums::Group& length, Counts::Group& file,
                                         Shares::Emitter& out) {
    const auto word_count = static_cast<double>(length.begin()->value);
    // A word has a record from each map task that read it.
    for (bool has_more = file.Advance(); has_more;) {
      const std::string word(get<1>(file.current().key));
      int64_t count = 0;
      for (; has_more && get<1>(file.current().key) == word; has_more = file.Advance())
        count += file.current().value;
      out.Emit({word, get<0>(file.key())}, static_cast<double>(count) / word_count);
    }
  };
  const auto shares = job.From(lengths, words).Reduce<Shares>("shares", compute_term_frequency);
  const auto document_frequencies = job.From(shares).Reduce<Sums>(
      "spread", [](auto& word, auto& out) { out.Emit(word.key(), std::ranges::distance(word)); });
  const auto write_scores = [&](Sums::Group& document_frequency, Shares::Group& word,
                                faro::Output& out) {
    const double file_count = job.task().info().input_files;
    const double idf =
        std::log(file_count / static_cast<double>(document_frequency.begin()->value));
    for (const auto& [key, share] : word) out.QuotedRow(get<0>(key), get<1>(key), share * idf);
  };
  job.From(document_frequencies, shares).Write("scores", write_scores);
  return job.Run();
}
