#include "tools/location/location.hpp"

#include <filesystem>

namespace weft::tools {

std::string from_programs(const std::string& path) {
  return (std::filesystem::read_symlink("/proc/self/exe").parent_path() / path).lexically_normal();
}

}  // namespace weft::tools
