#include <absl/synchronization/mutex.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "client/command_line.h"
#include "client/console.h"
#include "client/init_process.h"
#include "client/submit.h"
#include "client/wait.h"
#include "common/base/error.h"
#include "common/base/resource_limits.h"

int main(int argc, char** argv) {
  using faro::client::PrintNote;
  // A closed standard descriptor would otherwise be the number of the next file we open.
  int null_descriptor = 0;
  do {
    null_descriptor = open("/dev/null", O_RDONLY);
  } while (null_descriptor >= 0 && null_descriptor <= STDERR_FILENO);
  close(null_descriptor);
  faro::AdaptToResourceLimits();
  // Debian builds Abseil with this debugging aid on, which makes each of gRPC's locks slow.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);

  // `faro streaming` uses Hadoop's help flags and exit statuses.
  const bool is_streaming = argc > 1 && argv[1] == std::string_view("streaming");
  std::string help = "--help";
  const auto is_hadoop_help_flag = [&](std::string_view argument) {
    return is_streaming && (argument == "-help" || argument == "-info" || argument == "-h");
  };
  std::replace_if(argv, argv + argc, is_hadoop_help_flag, help.data());

  try {
    faro::client::ForkIfInitProcess();
    faro::client::RunCommandLine(argc, argv);
    return 0;
  } catch (const faro::client::JobFailure& failure) {
    PrintNote(failure.what());
    return 1;
  } catch (const std::exception& error) {
    PrintNote(std::string("faro: ") + faro::FormatError(error));
    if (is_streaming)
      return dynamic_cast<const faro::client::JobRejectedError*>(&error) != nullptr ? 5 : 1;
    return faro::GetErrorKind(error) == faro::ErrorKind::kUsage ? 2 : 1;
  }
}
