#include "tools/mpiexec/members/census.hpp"

#include <fmt/core.h>

#include "tools/mpiexec/tree/addresses.hpp"

namespace weft::launch {

void report_arrival(Tree& tree, int seats, int threads) {
  const std::string name = host_name();
  Weft__Tree__Arrival arrival = WEFT__TREE__ARRIVAL__INIT;
  arrival.name = ipc::text_field(name);
  arrival.seats = seats;
  arrival.threads = threads;
  tree.send(Tree::root, arrival.base);
}

void report_occupancy(Tree& tree, bool vacant, bool lodgers) {
  Weft__Tree__Occupancy occupancy = WEFT__TREE__OCCUPANCY__INIT;
  occupancy.vacant = vacant;
  occupancy.lodgers = lodgers;
  tree.send(Tree::root, occupancy.base);
}

Census::Census(Tree& tree) : tree_(tree) {
  tree.on<Weft__Tree__Arrival>(weft__tree__arrival__descriptor, [this](const auto& arrival, int host) {
    HostFacts& facts = hosts_[host];
    facts.name = arrival.name;
    facts.seats = arrival.seats;
    facts.threads = arrival.threads;
    if (++arrived_ == tree_.shape().hosts) all_arrived();
  });
  tree.on<Weft__Tree__Occupancy>(weft__tree__occupancy__descriptor, [this](const auto& occupancy, int host) {
    note_occupancy(host, occupancy.vacant, occupancy.lodgers);
  });
  tree.on<RankFacts>(weft__tree__rank_news__descriptor, [this](const RankFacts& news, int) {
    const RankFacts former = std::exchange(ranks_[news.rank], news);
    settled_ += (news.exiting || news.ended) - (former.exiting || former.ended);
    rank_changed(news);
  });
}

void Census::note_occupancy(int host, bool vacant, bool lodgers) {
  HostFacts& facts = hosts_[host];
  vacant_ += vacant - std::exchange(facts.vacant, vacant);
  facts.lodgers = lodgers;
  occupancy_changed();
}

std::string Census::host_of(int rank) const {
  const int host = shape->host_of(rank);
  return hosts_.contains(host) ? hosts_.at(host).name : fmt::format("host {}", host);
}

}  // namespace weft::launch
