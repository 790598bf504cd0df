#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "table/io/command.h"

namespace faro::apply {

struct Function {
  std::string file;     // As the user wrote it.
  std::string shipped;  // Where this process finds that file.
  std::string name;
  std::string interpreter;
  bool takes_frames = false;
  std::map<std::string, std::string> params;
};

// What the user says to `faro apply`.
struct Options {
  // Reads them from the command line, and tells the command what they imply.
  explicit Options(table::Command& command);

  bool sets_groups_aside() const { return function && !input.options().rejects.empty(); }

  table::Input& input;
  std::vector<table::Slot> by;
  std::vector<table::Slot> order;
  // Those of --type that no other option names. They may be columns of the result alone.
  std::vector<table::KeySpec> loose_types;

  std::optional<Function> function;  // Or else there is a shell command.
  std::string shell_command;
  std::map<std::string, std::string> files;  // Of --file: where this process finds each, by name.
  bool debug = false;

 private:
  void ReadColumns(JobBase& job);
  void ReadCode(JobBase& job);
  void ReadFiles(JobBase& job);
};

// Whether an option that names a column as `given` may mean the one that is spelled `name`.
bool MayName(const std::string& given, const std::string& name);

}  // namespace faro::apply
