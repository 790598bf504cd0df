// Jobs of several steps, run in this process.

#include <faro/job.h>
#include <faro/steps.h>
#include <gmock/gmock.h>

namespace faro {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;
using Numbers = Records<Key<std::string_view>, double>;

Numbers ReadNumbers(Steps& job, const std::string& name = "read", std::string_view input = "") {
  return job.Map<Numbers>(name, input, [](std::string_view line, Numbers::Emitter& out) {
    const auto [key, number] = Parse<std::string_view, double>(line);
    out.Emit({key}, number);
  });
}

void CopyNumbers(Numbers::Group& group, Numbers::Emitter& out) {
  for (const auto& [key, number] : group) out.Emit(key, number);
}

void WriteNumbers(Numbers::Group& group, Output& out) {
  for (const auto& [key, number] : group) out.Row(get<0>(key), number);
}

TEST(Steps, JoinsSourcesOnEveryKeyThatAnyHas) {
  Steps job;
  const Numbers left = ReadNumbers(job, "left", "a");
  const Numbers right = job.MapCsv<Numbers>("right", "b", {{"key", "number"}},
                                            [](const TableRow& row, Numbers::Emitter& out) {
                                              out.Emit({row.Get(0)}, row.Get<double>(1));
                                            });
  // The second stops early, and the third is the first again.
  job.From(left, right, left)
      .Write("write", [](Numbers::Group& a, Numbers::Group& b, Numbers::Group& again, Output& out) {
        const double first = b.Advance() ? b.current().value : -1;
        out.Row(get<0>(b.key()), std::ranges::distance(a), first, std::ranges::distance(again));
      });
  EXPECT_EQ(
      job.RunOn({{"a", "x 1\nz 2\nx 3\nxx 4\n"}, {"b", "number,key\n5,y\n6,x\n7,x\n"}}).output,
      "x\t2\t6\t2\nxx\t1\t-1\t1\ny\t0\t5\t0\nz\t1\t-1\t1\n");
}

TEST(Steps, StopsALoopOnItsTotalAndLetsLaterStepsReadIt) {
  Steps job;
  const Total count = job.Total("count");
  const Total sum = job.Total("sum");
  const auto start =
      job.From(ReadNumbers(job)).Reduce<Numbers>("count", [=](auto& group, auto& out) {
        count.Add(1);
        CopyNumbers(group, out);
      });
  const Loop loop{.rounds = 50, .until = [=] { return sum.value() / count.value() < 2; }};
  const Numbers small = job.Repeat(start, loop, [&](const Numbers& before) {
    return job.From(before).Reduce<Numbers>("halve", [=](auto& group, auto& out) {
      for (const auto& [key, number] : group) {
        sum.Add(number / 2);
        out.Emit(key, number / 2);
      }
    });
  });
  job.From(small).Write("write", [=](Numbers::Group& group, Output& out) {
    for (const auto& [key, number] : group) out.Row(get<0>(key), number / sum.value());
  });

  const StepsResult result = job.RunOn("a 4\nb 12\n");
  EXPECT_EQ(result.output, "a\t0.25\nb\t0.75\n");
  EXPECT_EQ(result.totals, (std::map<std::string, double>{{"count", 2}, {"sum", 2}}));
  std::string steps;
  for (const auto& [name, round, records] : result.steps)
    steps += name + " " + std::to_string(round) + " " + std::to_string(records) + ", ";
  EXPECT_EQ(steps, "read 0 2, count 0 2, halve 1 2, halve 2 2, halve 3 2, write 0 2, ");
}

TEST(Steps, CombinesWhatAReduceEmitsInEachRoundOfTwoLoops) {
  Steps job;
  Numbers numbers = ReadNumbers(job);
  for (const char* name : {"first", "second"}) {
    numbers = job.Repeat(numbers, {.rounds = 3}, [&](const Numbers& before) {
      const auto add_round = [&](Numbers::Group& group, Numbers::Emitter& out) {
        CopyNumbers(group, out);
        out.Emit(group.key(), job.task().info().round);
      };
      return job.From(before).Reduce<Numbers>(name, add_round).Combine(std::plus<>());
    });
  }
  job.From(numbers).Write("write", WriteNumbers);
  EXPECT_EQ(job.RunOn("a 100\nb 200\n").output, "a\t112\nb\t212\n");
}

struct Stop {
  std::string name;
  std::optional<int> platform;
  uint32_t zone : 31 = 12345;
  bool is_open : 1 = true;
  bool operator==(const Stop&) const = default;
};

struct Trip {
  enum class Mode : uint8_t { kBus, kTram } mode;
  std::vector<Stop> stops;
  std::array<float, 2> position;
  std::pair<bool, std::string_view> note;
  std::vector<std::vector<bool>> days;
  NoValue nothing;
  std::tuple<Stop, char> last;
};

static_assert(!internal::IsValue<const char*>);
static_assert(!internal::IsValue<std::vector<std::map<int, int>>>);
static_assert(!internal::IsValue<std::pair<int, int*>>);

TEST(Steps, SerializesVectorsAndPlainStructs) {
  const Trip trip{Trip::Mode::kTram,   {{"a", 2}, {std::string(1, '\0'), {}}},
                  {1.5F, -2},          {true, "late"},
                  {{true, false}, {}}, {},
                  {{"end", 0}, 'x'}};
  using Trips = Records<Key<int>, Trip>;
  Steps job;
  const auto trips =
      job.Map<Trips>("read", [&](std::string_view, auto& out) { out.Emit({1}, trip); });
  job.From(trips).Write("write", [&](Trips::Group& group, Output& out) {
    for (const auto& [key, actual] : group) {
      out.Row(actual.mode == trip.mode, actual.stops == trip.stops,
              actual.position == trip.position, actual.note == trip.note, actual.days == trip.days,
              actual.last == trip.last);
    }
  });
  EXPECT_EQ(job.RunOn("one line\n").output, "1\t1\t1\t1\t1\t1\n");
}

void ExpectStepsError(const std::string& message,
                      const std::function<void(Steps&, Numbers)>& define) {
  Steps job;
  define(job, ReadNumbers(job));
  EXPECT_THAT([&] { job.RunOn("a 1\nb 2\n"); }, ThrowsMessage<std::exception>(HasSubstr(message)));
}

TEST(Steps, ReportsAnInvalidStepGraph) {
  const auto copy = [](Steps& job, const Numbers& from, const std::string& name) {
    return job.From(from).Reduce<Numbers>(name, CopyNumbers);
  };
  const auto write = [](Steps& job, const Numbers& from) {
    job.From(from).Write("write", WriteNumbers);
  };
  const auto repeat = [&](Steps& job, const Numbers& from, uint32_t rounds) {
    return job.Repeat(from, {rounds}, [&](const Numbers& last) { return copy(job, last, "copy"); });
  };
  ExpectStepsError("must have one Write", [](Steps&, Numbers) {});
  ExpectStepsError("nothing reads the records of the step \"spare\"", [&](Steps& job, Numbers in) {
    copy(job, in, "spare");
    write(job, in);
  });
  ExpectStepsError("\"read\" is taken",
                   [&](Steps& job, Numbers in) { write(job, copy(job, in, "read")); });
  ExpectStepsError("invalid step name \"<b>\"",
                   [&](Steps& job, Numbers in) { write(job, copy(job, in, "<b>")); });
  ExpectStepsError("maps an input that another maps",
                   [&](Steps& job, Numbers) { write(job, ReadNumbers(job, "again")); });
  for (const uint32_t rounds : {0, 1001}) {
    ExpectStepsError("from 1 to 1000 rounds",
                     [&](Steps& job, Numbers in) { write(job, repeat(job, in, rounds)); });
  }
  ExpectStepsError("cannot be inside another", [&](Steps& job, Numbers in) {
    write(job, job.Repeat(in, {2}, [&](const Numbers& last) { return repeat(job, last, 2); }));
  });
  ExpectStepsError("return the last one that it adds", [&](Steps& job, Numbers in) {
    write(job, job.Repeat(in, {2}, [](const Numbers& last) { return last; }));
  });
  ExpectStepsError("reads the records of the round before", [&](Steps& job, Numbers in) {
    write(job, job.Repeat(in, {2}, [&](const Numbers&) { return copy(job, in, "copy"); }));
  });
  ExpectStepsError("read what Repeat returns", [&](Steps& job, Numbers in) {
    job.Repeat(in, {2}, [&](const Numbers& last) { return in = copy(job, last, "copy"); });
    write(job, in);
  });
  ExpectStepsError("only the last step can write files, and not \"early\"", [&](Steps& job,
                                                                                Numbers in) {
    write(job, job.From(in).Reduce<Numbers>("early", [&job](auto&, auto&) { job.task().part(); }));
  });
}

TEST(Steps, NameTheStepRoundAndGroupOfAnException) {
  ExpectStepsError("the step \"check\" in round 2 failed: too big, in the group \"b\"",
                   [](Steps& job, Numbers in) {
                     const auto check = [&job](Numbers::Group& group, Numbers::Emitter& out) {
                       if (job.task().info().round == 2 && get<0>(group.key()) == "b")
                         throw std::range_error("too big");
                       CopyNumbers(group, out);
                     };
                     const Numbers last = job.Repeat(in, {3}, [&](const Numbers& before) {
                       return job.From(before).Reduce<Numbers>("check", check);
                     });
                     job.From(last).Write("write", WriteNumbers);
                   });
  ExpectStepsError("a second loop over a group", [](Steps& job, Numbers in) {
    job.From(in).Write("write", [](Numbers::Group& group, Output& out) {
      WriteNumbers(group, out);
      WriteNumbers(group, out);
    });
  });
}

TEST(Steps, FailsIfTheConditionIsFalseAfterTheLastRound) {
  const auto run = [](uint32_t rounds, bool accept_round_limit) {
    Steps job;
    const Loop loop{.rounds = rounds,
                    .until = [&] { return job.task().info().round == 3; },
                    .accept_round_limit = accept_round_limit};
    const Numbers last = job.Repeat(ReadNumbers(job), loop, [&](const Numbers& before) {
      return job.From(before).Reduce<Numbers>("double", [](auto& group, auto& out) {
        for (const auto& [key, number] : group) out.Emit(key, 2 * number);
      });
    });
    job.From(last).Write("write", WriteNumbers);
    return job.RunOn("a 1\n").output;
  };
  EXPECT_EQ(run(4, false), "a\t8\n");
  EXPECT_EQ(run(3, false), "a\t8\n");
  EXPECT_EQ(run(2, true), "a\t4\n");
  EXPECT_THAT([&] { run(2, false); },
              ThrowsMessage<std::exception>(HasSubstr("still false after 2 rounds")));
}

using PairJob = Job<Key<std::string_view, int>, NoValue, GroupBy<1>>;

// Writes how many records a loop gets after `read_first` has read from each group.
std::string CountAfterFirstRead(const std::function<void(PairJob::Group&)>& read_first,
                                JobOptions options = {}) {
  PairJob job({}, std::move(options));
  job.Map([](auto line, auto& out) { out.Emit(Parse<std::string_view, int>(line)); });
  job.Reduce([&](PairJob::Group& group, Output& out) {
    read_first(group);
    out.Row(std::ranges::distance(group));
  });
  return job.RunOn("al 1\nal 2\nbo 3\n").output;
}

TEST(Job, RejectsASecondLoopOverAnExhaustedGroup) {
  const auto throws = ThrowsMessage<std::exception>(
      testing::ContainsRegex("a second loop over a group .*, in the group \"al\""));
  const auto read_all = [](auto& group) { EXPECT_EQ(std::ranges::distance(group), 2); };
  const auto advance_to_end = [](auto& group) {
    while (group.Advance()) {
    }
  };
  const auto read_one = [](auto& group) { group.begin(); };
  EXPECT_THAT([&] { CountAfterFirstRead(read_all); }, throws);
  EXPECT_THAT([&] { CountAfterFirstRead(advance_to_end); }, throws);
  EXPECT_EQ(CountAfterFirstRead(read_one), "1\n0\n");
  EXPECT_THAT([&] { CountAfterFirstRead(read_one, {.one_loop_per_group = true}); }, throws);
}

TEST(Job, RejectsASecondLoopOverOtherExhaustedStreams) {
  const auto throws = ThrowsMessage<std::exception>(HasSubstr("a second loop"));
  const auto loop_twice = [](auto& stream, auto&... /*out*/) {
    EXPECT_GT(std::ranges::distance(stream), 0);
    stream.begin();
  };
  Fields fields("a b");
  EXPECT_THAT([&] { loop_twice(fields); }, throws);

  PairJob job;
  job.MapSplit(loop_twice);
  job.ReducePartition(loop_twice);
  EXPECT_THAT([&] { job.RunOn("al 1\n"); }, throws);
  job.Map([](auto line, auto& out) { out.Emit(Parse<std::string_view, int>(line)); });
  EXPECT_THAT([&] { job.RunOn("al 1\n"); }, throws);
}

}  // namespace
}  // namespace faro
