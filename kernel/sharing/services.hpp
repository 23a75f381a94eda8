// The table through which plugins reach this folder's facilities.
#pragma once

#include "schemas/sharing.h"

namespace weft {

extern const weft_sharing_services sharing_services;

}  // namespace weft
