#pragma once

#include <exception>
#include <string>

namespace faro::test {

// Returns the message of the exception that `function` throws, or "no error".
template <class Function>
std::string CatchErrorMessage(const Function& function) {
  try {
    function();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "no error";
}

inline bool Contains(const std::string& text, const std::string& part) {
  return text.contains(part);
}

}  // namespace faro::test
