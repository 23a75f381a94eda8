// The program's functions arrive with the types that the standard ABI gives them, which are not their own.
#pragma once

namespace weft::abi {

template <class Function>
Function* as(auto* function) {
  return reinterpret_cast<Function*>(reinterpret_cast<void (*)()>(function));
}

}  // namespace weft::abi
