#include "tools/weft/tuned_file.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "kernel/control/setting_sources.hpp"
#include "kernel/control/small_file.hpp"

namespace weft::tools {
namespace {

constexpr std::string_view heading =
    "# Written by `weft tune`, which rewrites it. Your own settings go in settings.toml.\n";

}  // namespace

Result<TunedFile> TunedFile::read(std::string path) {
  if (path.empty()) {
    const std::string folder = user_settings_folder();
    if (folder.empty())
      return fail(MPI_ERR_ARG, "neither HOME nor XDG_CONFIG_HOME is set, so name a file with --output");
    path = fmt::format("{}/{}", folder, tuned_file_name);
  }
  TunedFile file{path, {}};
  auto contents = read_small_file(path);
  if (contents.error().code == MPI_ERR_NO_SUCH_FILE) return file;
  if (!contents) return fail(MPI_ERR_ARG, "cannot read \"{}\": {}", path, last_failure());
  const bool replaceable =
      std::filesystem::is_regular_file(path) && (contents->empty() || contents->starts_with(heading));
  if (!replaceable) {
    return fail(MPI_ERR_ARG, "\"{}\" was not written by weft tune, so it is left as it is. Name another with --output",
                path);
  }
  for (const Assignment& assignment : WEFT_TRY(parse_settings_file(*contents, path))) {
    file.values[assignment.name] = assignment.value;
  }
  return file;
}

Result<> TunedFile::write() const {
  std::error_code error;
  // A link stays one.
  const std::filesystem::path target = std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
  if (!error) std::filesystem::create_directories(target.parent_path(), error);
  const std::string draft = fmt::format("{}.{}", target.string(), getpid());
  if (!error) {
    std::ofstream stream(draft);
    stream << heading;
    for (const auto& [name, value] : values) stream << name << " = \"" << value << "\"\n";
    stream.close();
    if (!stream) error.assign(errno, std::generic_category());
  }
  if (!error) std::filesystem::rename(draft, target, error);
  if (!error) return {};
  unlink(draft.c_str());
  return fail(MPI_ERR_IO, "cannot write \"{}\": {}", path, error.message());
}

}  // namespace weft::tools
