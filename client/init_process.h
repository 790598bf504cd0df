#pragma once

namespace faro::client {

// Process 1, as in a container, inherits every orphan and must reap it. In process 1 this function
// forks, and returns only in the child. The parent reaps orphans, forwards signals, and exits with
// the child's status, or with 128 plus the signal that killed it. In any other process it does
// nothing. Call it before any thread starts.
void ForkIfInitProcess();

}  // namespace faro::client
