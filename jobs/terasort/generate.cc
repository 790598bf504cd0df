// teragen: writes records with random keys. Each record depends only on its number, so the
// concatenated parts are the same for any part count.

#include <faro/raw_job.h>

#include <algorithm>

#include "jobs/terasort/record.h"

namespace {

// Returns output number `n` of SplitMix64.
uint64_t GenerateRandomBits(uint64_t n) {
  uint64_t bits = (n + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

// Fills `record` with the key, `number` in hexadecimal, filler, and CRLF.
void MakeRecord(uint64_t number, bool printable, std::string& record) {
  constexpr std::string_view kHex = "0123456789ABCDEF";
  record.assign(kKeySize + 2, ' ').append(32, '0').append(2, ' ');
  record.append(kRecordSize - record.size() - 2, kHex[number % 16]).append("\r\n");
  for (size_t i = 0; i < kKeySize; ++i) {
    const uint64_t bits = GenerateRandomBits(number * kKeySize + i);
    record[i] = static_cast<char>(printable ? ' ' + bits % 95 : bits);
  }
  for (size_t at = kKeySize + 2 + 32; number != 0; number /= 16) record[--at] = kHex[number % 16];
}

}  // namespace

int main(int argc, char** argv) {
  faro::RawJob job(argc, argv, {.example = "--records 1000000 --output records"});
  const auto count = job.RequiredParam<uint64_t>("records", "How many records of 100 bytes");
  const bool printable = job.Param("ascii", false, "Make the keys printable");
  const auto checksum = job.Counter("checksum");
  job.options().default_reducers = std::min<uint64_t>(count / 2'500'000 + 1, 100'000);

  job.Generate([&](faro::Output& out) {
    const auto compute_first_record = [&](uint64_t part) {
      return static_cast<uint64_t>(__uint128_t{count} * part / job.task().info().partitions);
    };
    std::string record;
    for (uint64_t n = compute_first_record(job.task().index()),
                  end = compute_first_record(job.task().index() + 1);
         n < end; ++n) {
      MakeRecord(n, printable, record);
      checksum.Add(ComputeChecksum(record));
      out.Write(record);
    }
  });
  return job.Run();
}
