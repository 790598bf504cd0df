#pragma once

#include "jobs/streaming/settings.h"

namespace faro::streaming {

// Calls `on_record` for each record of the current file range, with the key that the input format
// defines, until `on_record` returns false.
void ReadRecords(Settings& settings, FileRanges& file_ranges,
                 const std::function<bool(const RawRecord&)>& on_record);

}  // namespace faro::streaming
