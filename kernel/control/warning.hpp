// Warnings: what the user should hear of, but that need not stop the job.
#pragma once

#include <string_view>

namespace weft {

void warn(std::string_view message);
// For what every rank finds alike, such as a misspelt setting: only the first rank speaks.
void warn_for_job(std::string_view message);

}  // namespace weft
