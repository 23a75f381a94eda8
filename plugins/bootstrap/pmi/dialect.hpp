// Dialect is what the two versions of PMI have in common. Calls throw if they fail.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "schemas/bootstrap.h"

namespace weft::pmi {

class Dialect {
 public:
  virtual ~Dialect() = default;

  virtual std::optional<std::string> process_mapping() = 0;
  // Others can get the value after the next fence, which all ranks must enter.
  virtual void put(const std::string& key, const std::string& value) = 0;
  virtual void fence() = 0;
  virtual std::string get(const std::string& key) = 0;
  virtual void abort(int status) = 0;
  virtual void finalize() = 0;
};

// Connects, and fills in all of `launch` but its leader. A launcher that has only the other version is answered in it.
std::unique_ptr<Dialect> greet_launcher(int version, weft_launch& launch);

}  // namespace weft::pmi
