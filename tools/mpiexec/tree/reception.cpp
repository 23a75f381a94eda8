#include "tools/mpiexec/tree/reception.hpp"

namespace weft::launch {

void knock(Wire& wire) {
  const Weft__Tree__Knock knock = WEFT__TREE__KNOCK__INIT;
  wire.send(Parcel(knock.base));
}

Reception::Reception(Tree& tree, std::function<void(int, Wire&)> greet) : tree_(tree), greet_(std::move(greet)) {
  tree.gate().on<Weft__Tree__Knock>(weft__tree__knock__descriptor,
                                    [this](const auto&, std::shared_ptr<Wire> wire) { hold(std::move(wire)); });
  tree.on<Weft__Tree__Introduction>(weft__tree__introduction__descriptor, [this](const auto& introduction, int) {
    if (const std::optional<Card> card = Card::parse(introduction.card)) expect(introduction.host, *card);
  });
}

void Reception::expect(int host, const Card& card) {
  if (closed_ || !cards_.emplace(host, card).second) return;
  expected_[card.key] = host;
  admit(host);
  for (const int child : tree_.shape().children_of(host)) {
    if (cards_.contains(child)) admit(child);
  }
}

void Reception::close() {
  closed_ = true;
  waiting_.clear();
}

void Reception::hold(std::shared_ptr<Wire> wire) {
  const Key key = wire->peer();
  // Anyone can knock, so no more may wait than the job has hosts.
  if (closed_ || (!expected_.contains(key) && std::ssize(waiting_) >= tree_.shape().hosts + TreeShape::usual_width))
    return;
  const auto send_away = [this, key](const auto&) { waiting_.erase(key); };
  wire->listen({.heard = send_away, .broken = send_away, .largest_parcel = 0});
  waiting_[key] = std::move(wire);
  if (expected_.contains(key)) admit(expected_[key]);
}

void Reception::admit(int host) {
  const Key key = cards_.at(host).key;
  const int parent = tree_.shape().parent_of(host);
  if (!waiting_.contains(key) || (parent != tree_.self() && !cards_.contains(parent))) return;
  if (expected_.erase(key) == 0) return;
  if (parent == tree_.self()) {
    greet_(host, *waiting_[key]);
    return tree_.attach(host, std::move(waiting_.extract(key).mapped()));
  }
  const std::string own_card = cards_.at(host).text();
  Weft__Tree__Introduction introduction = WEFT__TREE__INTRODUCTION__INIT;
  introduction.host = host;
  introduction.card = ipc::text_field(own_card);
  tree_.send(parent, introduction.base);

  // It hangs up when it has read this.
  const std::string parents_card = cards_.at(parent).text();
  Weft__Tree__Redirection redirection = WEFT__TREE__REDIRECTION__INIT;
  redirection.card = ipc::text_field(parents_card);
  waiting_[key]->send(Parcel(redirection.base));
}

}  // namespace weft::launch
