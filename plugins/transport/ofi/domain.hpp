// Domain is a libfabric domain, and the registering of memory in the way that its provider asks for.
#pragma once

#include <rdma/fi_domain.h>

#include "plugins/transport/ofi/provider.hpp"

namespace weft::ofi {

struct Close {
  template <class Object>
  void operator()(Object* object) const {
    fi_close(&object->fid);
  }
};
template <class Object>
using Owned = std::unique_ptr<Object, Close>;

// Calls a function of libfabric that makes an object, and takes that over. Throws as require() does.
template <class Object, class Make>
Owned<Object> make(const std::string& attempt, Make make) {
  Object* object = nullptr;
  require(make(&object), attempt);
  return Owned<Object>(object);
}

class Domain {
 public:
  explicit Domain(fi_info& info);

  fid_fabric* fabric() const { return fabric_.get(); }
  fid_domain* get() const { return domain_.get(); }
  bool has_mode(int mode) const { return (info_.domain_attr->mr_mode & mode) != 0; }
  weft_remote_reach reach() const;

  // A key that this domain has not given out. It is only a wish if the provider chooses keys.
  std::uint64_t next_key();
  // Goes through the provider's cache, if it has one. Null on failure.
  Owned<fid_mr> enrol(const void* base, std::size_t size, std::uint64_t access, std::uint64_t key,
                      fid_ep* endpoint) const;

 private:
  const fi_info& info_;
  Owned<fid_fabric> fabric_;
  Owned<fid_domain> domain_;
  std::uint64_t keys_ = 0;
};

}  // namespace weft::ofi
