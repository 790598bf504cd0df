#pragma once

// Functions that read a job's status and format its numbers.

#include <string>
#include <string_view>

#include "proto/cluster.pb.h"

namespace faro {

// Returns the enumerator's name in lower case, such as "running".
std::string GetEnumName(pb::JobStatus::State state);
std::string GetEnumName(pb::AttemptStatus::Outcome outcome);

inline bool HasEnded(const pb::JobStatus& job) { return job.state() > pb::JobStatus::RUNNING; }

// Returns 0 if `job` has no counter called `name`.
int64_t GetCounterValue(const pb::JobStatus& job, std::string_view name);

// Returns the time from the stage's first slot to its last commit or, if it is unfinished, to the
// job's end or the status's timestamp. For a step in a loop, returns the sum over its rounds.
int64_t ComputeStageDurationMs(const pb::StageStatus& stage, const pb::JobStatus& job);

// For a step in a loop, returns text such as "round 3 of 10".
std::string FormatRound(const pb::StageStatus& stage);

// Formats `count` with thousands separators, such as "1,234,567".
std::string FormatCount(int64_t count);

// Formats a duration, such as "0.25 s", "12 s" or "1 h 5 min".
std::string FormatTime(int64_t milliseconds);

}  // namespace faro
