#pragma once

// Formats the fields of a file's status as Hadoop prints them.

#include <sys/stat.h>

#include <cstdint>
#include <string>

namespace faro::hadoop_fs {

// Returns the permission bits as text, such as "rw-r--r--".
std::string FormatPermissions(const struct stat& status);
// Both return the name, or the numeric id if it has no name.
std::string GetOwnerName(const struct stat& status);
std::string GetGroupName(const struct stat& status);

// Return text such as "2024-03-04 05:06" and "2024-03-04 05:06:07", respectively.
std::string FormatLocalTime(const timespec& time);
std::string FormatUtcTime(const timespec& time);

// Returns text such as "999" or "120.6 K".
std::string FormatHumanReadableSize(uint64_t bytes);

}  // namespace faro::hadoop_fs
