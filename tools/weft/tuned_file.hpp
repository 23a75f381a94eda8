// TunedFile is the settings file that `weft tune` owns. No other file is ever written over.
#pragma once

#include <map>
#include <string>

#include "kernel/error/result.hpp"

namespace weft::tools {

struct TunedFile {
  // The user's own if `path` is empty. It need not exist, but one that does must come from `weft tune`.
  static Result<TunedFile> read(std::string path);
  // Replaces the file whole, so that a job that starts meanwhile reads the old one or the new.
  Result<> write() const;

  std::string path;
  std::map<std::string, std::string> values;
};

}  // namespace weft::tools
