// Swapper decides which transport a job uses. Its first transport, a user's swap and the flight from a broken transport
// are one procedure: survey what the ranks can use, prepare one choice on all of them, and only then commit it.
#pragma once

#include <deque>
#include <optional>

#include "tools/mpiexec/event_loop.hpp"
#include "tools/mpiexec/members/roster.hpp"

namespace weft::launch {

class Swapper {
 public:
  struct Events {
    std::function<void(const std::string&)> notice;
    std::function<void(const std::string&)> stranded;  // no transport works, so the job cannot go on
    std::function<void(Epoch, bool open)> keep_addresses;
    // The request names a collective plugin.
    std::function<void(const std::weak_ptr<Recipient>& asker, const std::string& request, Seconds patience)> pass_on;
  };

  // `setting` is the transport that the job was asked to start with.
  Swapper(EventLoop& loop, Roster& roster, std::string setting, Events events);
  Swapper(const Swapper&) = delete;

  // Empty until the job has one.
  const std::string& transport() const { return transport_; }
  bool is_busy() const { return !queue_.empty(); }

  // Gives the job's transport to a rank that has just enrolled.
  void equip(int rank);
  // Answers the asker within `patience`. Once begun, the swap runs to its end even if the asker has gone.
  void swap(const std::weak_ptr<Recipient>& asker, std::string request, Seconds patience);
  void break_down(int rank, Epoch epoch, const std::string& cause);

 private:
  struct Change {
    std::string request;
    std::optional<std::weak_ptr<Recipient>> asker;  // none if the job itself needs the change
    Epoch escaped = 0;                              // the epoch that the job must leave
    std::string cause;                              // why it must, and why each choice so far has failed
    bool is_accusation = false;                     // of the transport in use, by a rank whose link stays broken
    std::size_t accusers = 0;                       // how many ranks were enrolled then
    std::string choice;                             // empty until the survey has ended
    std::string former;
    Seconds patience{};
  };
  enum class Stage : std::uint8_t { idle, surveying, preparing, committing };

  Change& change() { return *queue_.front(); }
  void enqueue(Change change);
  // True for the first complaint about the epoch in use.
  bool begin_escape(Epoch epoch);
  void escape(Change change);
  void begin_next();
  std::string obstacle() const;
  void ask_all(Stage stage, Order order, void (Swapper::*next)(const std::vector<Answer>&));

  void survey();
  void prepare(const std::vector<Answer>& offers);
  std::string choose(const std::vector<Answer>& offers);
  void commit(const std::vector<Answer>& preparations);
  void confirm(const std::vector<Answer>& commitments);
  void abandon();
  void give_up(const std::string& cause);
  void time_out(const std::shared_ptr<Change>& late, Seconds patience);
  void finish();

  EventLoop& loop_;
  Roster& roster_;
  std::string setting_;
  Events events_;

  std::string transport_;
  Epoch epoch_ = 0;
  Epoch latest_epoch_ = 0;           // an abandoned one is not used again
  std::set<std::string> ruled_out_;  // choices that have failed since the user's last swap

  std::deque<std::shared_ptr<Change>> queue_;  // the first is under way, unless the stage is idle
  Stage stage_ = Stage::idle;
  Roster::Round round_ = 0;
  Epoch escaping_ = 0;
};

}  // namespace weft::launch
