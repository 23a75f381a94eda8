// Tree carries parcels between the agents of one job, in order between any two. In a job of one host it only calls
// the handlers: on<M>(descriptor, [](const M& content, int from) {}).
#pragma once

#include <map>

#include "tools/mpiexec/tree/gate.hpp"

namespace weft::launch {

// Hosts are numbered as in a heap: the root is 0, and its children are 1 to `width`.
struct TreeShape {
  static constexpr int usual_width = 32;

  int parent_of(int host) const { return (host - 1) / width; }
  std::vector<int> children_of(int host) const;
  bool is_child(int host, int parent) const { return host > 0 && host < hosts && parent_of(host) == parent; }
  // The neighbour of `from` on the way to another host.
  int next_hop(int from, int to) const;

  int hosts = 1;
  int width = usual_width;
};

class Tree : public Dispatcher<int> {
 public:
  static constexpr int root = 0;

  // A tree of one host, until place() says otherwise.
  explicit Tree(EventLoop& loop, GateSettings settings = {}) : loop_(loop), settings_(std::move(settings)) {}
  Tree(const Tree&) = delete;

  void place(int self, TreeShape shape);
  int self() const { return self_; }
  bool is_root() const { return self_ == root; }
  const TreeShape& shape() const { return shape_; }

  const GateSettings& settings() const { return settings_; }
  // Opens it at the first call.
  Gate& gate();
  void close_gate() { gate_.reset(); }

  // Takes a wire to the parent or to a child. Parcels for a neighbour wait until then.
  void attach(int neighbour, std::shared_ptr<Wire> wire);
  // Closes the wire, and drops later parcels for it.
  void detach(int neighbour);
  bool is_attached(int neighbour) const;
  bool has_attached_children() const;
  // Called when the wire to a neighbour breaks.
  std::function<void(int neighbour, const std::string& cause)> lost;

  // A parcel for this host is handled before the call returns.
  void send(int host, const ProtobufCMessage& content) { route(Parcel(content, self_, host)); }
  // From the root to every host, itself last.
  void broadcast(const ProtobufCMessage& content) { route(Parcel(content, self_, everyone)); }

 private:
  static constexpr int everyone = -1;
  struct Neighbour {
    std::shared_ptr<Wire> wire;
    std::vector<Parcel> waiting;
    bool gone = false;
  };

  void route(const Parcel& parcel);
  void pass(int neighbour, const Parcel& parcel);

  EventLoop& loop_;
  GateSettings settings_;
  int self_ = root;
  TreeShape shape_;
  std::optional<Gate> gate_;
  std::map<int, Neighbour> neighbours_;
};

}  // namespace weft::launch
