// ObjectKind tells apart the objects that an error handler or an attribute key can be made for.
#pragma once

#include <string_view>

namespace weft {

enum class ObjectKind { communicator, datatype, session, window, file };

constexpr std::string_view noun(ObjectKind kind) {
  constexpr std::string_view nouns[] = {"communicator", "datatype", "session", "window", "file"};
  return nouns[static_cast<int>(kind)];
}

}  // namespace weft
