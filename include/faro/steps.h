#pragma once

// Multi-step jobs and loops. docs/jobs.md is the guide, and jobs/page_rank.cc a complete example.

#include <concepts>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "faro/fields.h"
#include "faro/internal/step_list.h"
#include "faro/record.h"

namespace faro {

class Steps;
template <class... Sources>
class StepSources;

namespace internal {

// A tuple of the types of a key's leading fields, including any Descending wrappers.
template <class K, class Indexes>
struct KeyPrefixTypes;
template <class... F, size_t... I>
struct KeyPrefixTypes<Key<F...>, std::index_sequence<I...>> {
  using type = std::tuple<std::tuple_element_t<I, std::tuple<F...>>...>;
};

}  // namespace internal

// A handle to the records that one step emits; the template arguments give their types. The records
// are sorted on the whole key, and those with equal keys have a deterministic order.
template <class K, class V = NoValue, class Grouping = GroupBy<internal::CountKeyFields<K>()>>
class Records : internal::CheckRecordTypes<K, V, Grouping> {
 public:
  class Emitter {
   public:
    explicit Emitter(RawEmitter& raw) : raw_(raw) {}

    // Copies the record before returning.
    void Emit(const K& key, const V& value) {
      key_.Clear();
      const size_t prefix_size = key.template Encode<Grouping::kFields>(key_);
      raw_.EmitByKey(key_.bytes(), prefix_size, internal::EncodeValue(value, value_));
    }
    void Emit(const K& key)
      requires std::same_as<V, NoValue>
    {
      Emit(key, {});
    }

   private:
    RawEmitter& raw_;
    Encoder key_;
    Encoder value_;
  };

  // A single-pass stream of one group's records in key order. Only one loop over it is allowed, and
  // that loop may stop before the end.
  class Group : public internal::TypedGroup<K, V, Grouping::kFields> {
   public:
    Group() : internal::TypedGroup<K, V, Grouping::kFields>(true) {}

   private:
    template <class...>
    friend class StepSources;
  };

  // Merges the values of records whose whole keys are equal, before the shuffle. `combine` receives
  // the earlier value first, must be associative, and may run any number of times.
  Records Combine(std::invocable<V, const V&> auto combine) const {
    shuffle_->combine_values = internal::MakeRawCombiner<V>(std::move(combine));
    return *this;
  }

 private:
  friend Steps;
  template <class...>
  friend class StepSources;

  using GroupFields =
      internal::KeyPrefixTypes<K, std::make_index_sequence<Grouping::kFields>>::type;

  static RawShuffle MakeShuffle() { return internal::MakeRawShuffle<K, V, Grouping::kFields>(); }
  Records(uint32_t step, RawShuffle& shuffle) : step_(step), shuffle_(&shuffle) {}

  uint32_t step_;
  RawShuffle* shuffle_;
};

namespace internal {

template <class T>
inline constexpr bool kIsRecords = false;
template <class K, class V, class Grouping>
inline constexpr bool kIsRecords<Records<K, V, Grouping>> = true;

}  // namespace internal

// A sum that steps add to, and later steps read. It is exact until it is read, so it depends
// neither on the order of the terms nor on the number of tasks.
class Total {
 public:
  void Add(double amount) const;
  // The sum that the running step's upstream steps have added. A repeated step contributes only its
  // latest round.
  double value() const;

 private:
  friend Steps;
  explicit Total(internal::TotalState& state) : state_(&state) {}

  internal::TotalState* state_;
};

struct Loop {
  uint32_t rounds = 1;  // From 1 to 1,000.
  // If set, called after each round; returning true ends the loop. It can read that round's totals.
  // The job fails if it is still false after the last round.
  std::function<bool()> until = {};
  // The checkpoint interval in rounds. A checkpoint saves the records in the job's staging
  // directory, and removes the runs of all earlier rounds. 0 disables checkpoints.
  uint32_t checkpoint_every = 5;
  // Accepts the last round's records even if `until` is still false.
  bool accept_round_limit = false;
};

// The statistics of one round of one step, as returned by RunOn.
struct StepResult {
  std::string name;
  uint32_t round = 0;    // From 1; 0 outside a loop.
  uint64_t records = 0;  // The count emitted (after any Combine) or written.
};

struct StepsResult : TestResult {
  std::vector<StepResult> steps;
  std::map<std::string, double> totals;  // Each step contributes its last round.
};

// A job that is a graph of steps. Each Map, Reduce and Repeat returns the Records that it produces,
// which any later step may read. Only the single Write, which is the last step, has an output.
class Steps : public RawJob {
 public:
  using RawJob::RawJob;

  // Calls `map` for each line of the named input. Each input has exactly one map step.
  template <class Out, class Function>
  Out Map(std::string name, std::string_view input, Function map) {
    if constexpr (CheckMapSignature<Out, Function, std::string_view>()) {
      MapLines<Out>(input, [map](Lines& lines, Out::Emitter& out) mutable {
        for (const std::string_view line : lines) map(line, out);
      });
    }
    return AddMap<Out>(std::move(name), input);
  }
  // Calls `map` once per task. `map` loops over the lines itself.
  template <class Out, class Function>
  Out MapSplit(std::string name, std::string_view input, Function map) {
    if constexpr (CheckMapSignature<Out, Function, Lines&>()) MapLines<Out>(input, std::move(map));
    return AddMap<Out>(std::move(name), input);
  }
  // Calls `map` for each row of the CSV files, with the columns in `format.columns`.
  template <class Out, class Function>
  Out MapCsv(std::string name, std::string_view input, const TableFormat& format, Function map) {
    if constexpr (CheckMapSignature<Out, Function, const TableRow&>()) {
      MapTable(input, format, [map](TableRows& rows, RawEmitter& raw) mutable {
        typename Out::Emitter out(raw);
        internal::SanitizerCopy sanitizer_copy;
        for (const TableRow& row : rows) map(sanitizer_copy.CopyIfSanitized(row), out);
      });
    }
    return AddMap<Out>(std::move(name), input);
  }

  // Overloads for the unnamed input.
  template <class Out>
  Out Map(std::string name, auto map) {
    return Map<Out>(std::move(name), "", std::move(map));
  }
  template <class Out>
  Out MapSplit(std::string name, auto map) {
    return MapSplit<Out>(std::move(name), "", std::move(map));
  }
  template <class Out>
  Out MapCsv(std::string name, const TableFormat& format, auto map) {
    return MapCsv<Out>(std::move(name), "", format, std::move(map));
  }

  // Starts a step that reads `sources`. Call Reduce or Write on the result to complete it.
  template <class... Sources>
  [[nodiscard]] StepSources<Sources...> From(const Sources&... sources) {
    static_assert(sizeof...(Sources) > 0 && (internal::kIsRecords<Sources> && ...),
                  "From takes one or more faro::Records, as Map, Reduce and Repeat return them");
    return {*this, {sources.step_...}};
  }

  // Calls `round` once, immediately, to declare the loop body. `round` receives the previous
  // round's records (`start` in the first round), adds steps, and returns the last step's records.
  // Repeat returns the records of the final round.
  template <class Looped, class Function>
  Looped Repeat(const Looped& start, const Loop& loop, Function round) {
    static_assert(internal::kIsRecords<Looped>, "Repeat starts from a faro::Records");
    constexpr bool kIsInvocable = std::is_invocable_r_v<Looped, Function&, const Looped&>;
    static_assert(kIsInvocable,
                  "Repeat's function must take and return Records of the type that it starts from");
    const uint32_t step_index = StartLoop(start.step_, loop);
    Looped last = MakeRecords<Looped>(step_index);
    if constexpr (kIsInvocable) last = round(std::as_const(last));
    EndLoop(step_index, last.step_);
    return {step_index, *last.shuffle_};
  }

  // Declares a total, or returns the existing one of that name. A job may have at most 100.
  faro::Total Total(std::string_view name);

  // Like JobBase::RunOn, but also returns each step's statistics and the totals.
  StepsResult RunOn(std::string_view input) { return RunOn({{"", std::string(input)}}); }
  StepsResult RunOn(std::initializer_list<NamedText> inputs);

 private:
  template <class...>
  friend class StepSources;

  // Hides the methods that apply only to a job with a single shuffle.
  using RawJob::BeforeReduce;
  using RawJob::Finish;
  using RawJob::FinishAll;
  using RawJob::Generate;
  using RawJob::MapFileRanges;
  using RawJob::MapFixed;
  using RawJob::MapTable;
  using RawJob::Prescan;
  using RawJob::ReduceAndMap;
  using RawJob::ReducePartition;
  using RawJob::shuffle;

  // Callers skip a `Function` with the wrong signature, so that the static_assert is the only
  // diagnostic.
  template <class Out, class Function, class Input>
  static constexpr bool CheckMapSignature() {
    static_assert(internal::kIsRecords<Out>, "In Map<Out>, Out must be a faro::Records<...>");
    constexpr bool kIsInvocable = std::invocable<Function&, Input, typename Out::Emitter&>;
    static_assert(kIsInvocable,
                  "A map's function must take its input, and then the Emitter& of the Records that "
                  "are named in Map<...>. The input is a std::string_view for Map, a faro::Lines& "
                  "for MapSplit, and a const faro::TableRow& for MapCsv");
    return kIsInvocable;
  }

  template <class Out>
  void MapLines(std::string_view input, auto map) {
    MapFileRanges(input, [map](FileRanges& file_ranges, RawEmitter& raw) mutable {
      typename Out::Emitter out(raw);
      internal::SanitizedLines lines(file_ranges.lines());
      map(lines.get(), out);
    });
  }

  template <class Out>
  Out AddMap(std::string name, std::string_view input) {
    const uint32_t step_index = AddStep(internal::Step::Kind::kMap, std::move(name), {});
    GetStep(step_index).input = input;
    return MakeRecords<Out>(step_index);
  }

  template <class Out>
  Out MakeRecords(uint32_t step) {
    return {step, GetStep(step).shuffle = Out::MakeShuffle()};
  }

  uint32_t AddStep(internal::Step::Kind kind, std::string name, std::vector<uint32_t> sources);
  internal::Step& GetStep(uint32_t step_index);
  uint32_t StartLoop(uint32_t start, Loop loop);
  void EndLoop(uint32_t loop, uint32_t last_step);
};

// A step's function is called once for each group that any of its sources has, in the order of the
// groups' keys. It gets a Group from each source, which is empty if that source lacks the key.
template <class... Sources>
class StepSources {
  using First = std::tuple_element_t<0, std::tuple<Sources...>>;
  static_assert((std::same_as<typename Sources::GroupFields, typename First::GroupFields> && ...),
                "The Records given to From must be grouped by key fields of the same types");

 public:
  template <class Out, class Function>
  Out Reduce(std::string name, Function reduce) {
    static_assert(internal::kIsRecords<Out>, "In Reduce<Out>, Out must be a faro::Records<...>");
    constexpr bool kIsInvocable =
        std::invocable<Function&, typename Sources::Group&..., typename Out::Emitter&>;
    static_assert(kIsInvocable,
                  "Reduce's function must take the Group& of each of the Records given to From, in "
                  "that order, and then the Emitter& of the Records that are named in Reduce<...>");
    const uint32_t step_index =
        job_.AddStep(internal::Step::Kind::kReduce, std::move(name), steps_);
    if constexpr (kIsInvocable) {
      job_.GetStep(step_index).reduce = [reduce](internal::JoinedGroups& groups,
                                                 RawEmitter& raw) mutable {
        typename Out::Emitter out(raw);
        ForEachGroup(groups, reduce, out, std::index_sequence_for<Sources...>());
      };
    }
    return job_.MakeRecords<Out>(step_index);
  }

  template <class Function>
  void Write(std::string name, Function write) {
    constexpr bool kIsInvocable = std::invocable<Function&, typename Sources::Group&..., Output&>;
    static_assert(kIsInvocable,
                  "Write's function must take the Group& of each of the Records given to From, in "
                  "that order, and then a faro::Output&");
    const uint32_t step_index = job_.AddStep(internal::Step::Kind::kWrite, std::move(name), steps_);
    if constexpr (kIsInvocable) {
      job_.GetStep(step_index).write = [write](internal::JoinedGroups& groups,
                                               Output& out) mutable {
        ForEachGroup(groups, write, out, std::index_sequence_for<Sources...>());
      };
    }
  }

 private:
  friend Steps;
  StepSources(Steps& job, std::vector<uint32_t> steps) : job_(job), steps_(std::move(steps)) {}

  template <size_t... I>
  static void ForEachGroup(internal::JoinedGroups& joined, auto& function, auto& out,
                           std::index_sequence<I...> /*sources*/) {
    std::tuple<typename Sources::Group...> groups;
    while (joined.NextGroup()) {
      (std::get<I>(groups).Start(joined.first_key(), joined.records(I)), ...);
      function(std::get<I>(groups)..., out);
    }
  }

  Steps& job_;
  std::vector<uint32_t> steps_;
};

}  // namespace faro
