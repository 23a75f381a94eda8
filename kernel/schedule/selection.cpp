#include "kernel/schedule/selection.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>

#include "kernel/control/settings.hpp"
#include "kernel/control/warning.hpp"
#include "kernel/control/words.hpp"
#include "kernel/host/catalogue.hpp"
#include "kernel/host/host.hpp"
#include "kernel/host/request.hpp"
#include "kernel/schedule/planner.hpp"
#include "schemas/mover.h"

namespace weft {

struct Selection::Mover {
  Plugin plugin;
  const weft_mover_calls* calls = nullptr;
};

namespace {

using Catalogue = std::span<const Plugin>;

constexpr std::string_view kind = "collective";
constinit std::atomic<Edition> present_edition = Edition::first;

bool is_mover(const Plugin& plugin) { return has_capability(plugin, "mover"); }
std::vector<Plugin> fresh_catalogue() { return read_catalogue(plugin_folders(settings().plugin_path)); }

const Plugin* find_by_name(std::string_view request, Catalogue catalogue) {
  const PluginRequest wanted(kind, request.substr(0, request.find_first_of("@:,")));
  const auto found = std::ranges::find_if(catalogue, [&](const Plugin& plugin) { return wanted.is_met_by(plugin); });
  return wanted.has_name() && found != catalogue.end() ? &*found : nullptr;
}

// An empty part stands for the best.
struct Parts {
  std::optional<std::string_view> mover;
  std::optional<std::string_view> planner;
};

Result<Parts> take_apart(std::string_view request, Catalogue catalogue) {
  if (trimmed(request).empty()) return Parts{"", ""};
  Parts parts;
  for (const std::string_view part : split(request, ',')) {
    const Plugin* const named = find_by_name(part, catalogue);
    std::optional<std::string_view>& place = named != nullptr && is_mover(*named) ? parts.mover : parts.planner;
    if (place || part.empty()) {
      return fail(MPI_ERR_ARG, "\"{}\" must name at most one planner and one plugin that moves data", request);
    }
    place = part;
  }
  return parts;
}

std::string objection_to(const Plugin& plugin, const PlacedRequest& placed, bool as_mover) {
  if (has_capability(plugin, "device_mover")) return "it serves only devices, by the setting device_collective";
  if (is_mover(plugin) != as_mover) return as_mover ? "it only makes plans" : "it makes no plans";
  return placed.objection(plugin);
}

Result<std::vector<const Plugin*>> candidates(std::string_view request, bool movers, Catalogue catalogue) {
  const PlacedRequest placed = WEFT_TRY(read_placement("collective plugin", request));
  PluginRequest wanted(kind, placed.name);
  std::vector<const Plugin*> found;
  for (const Plugin& plugin : catalogue) {
    if (!wanted.is_met_by(plugin)) continue;
    if (const std::string reason = objection_to(plugin, placed, movers); reason.empty()) {
      found.push_back(&plugin);
    } else {
      wanted.pass_over(plugin, reason);
    }
  }
  if (found.empty()) return wanted.refusal(catalogue);
  std::ranges::stable_partition(found, [&](const Plugin* plugin) { return wanted.is_exactly(*plugin); });
  return found;
}

// What the first edition would load for one part of the setting.
const Plugin* expected(std::optional<std::string_view> part, bool mover) {
  if (!part) return nullptr;
  auto found = candidates(*part, mover, installed_plugins());
  return found ? found->front() : nullptr;
}

Parts parts_of_setting() { return take_apart(settings().collective, installed_plugins()).take(); }

bool asks_for_sidecar(std::string_view request) { return read_placement(kind, request).take().placement == "sidecar"; }

}  // namespace

struct Selections {
  static Selections& get() {
    static auto& selections = *new Selections;
    return selections;
  }

  Selections() { first.wants_mover_ = parts_of_setting().mover.has_value(); }

  Result<const Selection::Mover*> open_mover(std::string_view request, Catalogue catalogue) {
    const PlacedRequest placed = WEFT_TRY(read_placement("collective plugin", request));
    const auto objection = [&](const Plugin& plugin) { return objection_to(plugin, placed, true); };
    Selection::Mover* opened = nullptr;
    WEFT_TRY(choose_plugin(kind, placed.name, catalogue, objection, [&](const Plugin& plugin) -> Result<> {
      const std::lock_guard lock(loading);
      opened = &movers.try_emplace(plugin.library, Selection::Mover{plugin}).first->second;
      if (opened->calls == nullptr) {
        opened->calls = static_cast<const weft_mover_calls*>(WEFT_TRY(load_plugin(opened->plugin)));
      }
      return {};
    }));
    return opened;
  }

  void name(Edition edition, Planner* planner, const Selection::Mover* mover) {
    const std::lock_guard lock(naming);
    Selection& selection = later[{planner, mover}];
    if (selection.planner_ == nullptr) {
      selection.wants_mover_ = mover != nullptr;
      selection.mover_ = mover;
      selection.planner_ = planner;
    }
    editions[edition] = &selection;
  }

  Selection first;
  std::mutex loading;
  std::map<std::string, Selection::Mover> movers;  // by library
  std::mutex naming;
  std::map<std::pair<Planner*, const Selection::Mover*>, Selection> later;
  std::map<Edition, Selection*> editions;
};

Selection& Selection::of(Edition edition) {
  Selections& all = Selections::get();
  if (edition == Edition::first) return all.first;
  const std::lock_guard lock(all.naming);
  const auto found = all.editions.find(edition);
  return found != all.editions.end() ? *found->second : all.first;
}

Edition Selection::present() { return present_edition; }

void Selection::make_present(Edition edition) { abandon(present_edition.exchange(edition)); }

// A series that has yet to change over starts the sidecar again if it needs a new plan.
void Selection::abandon(Edition edition) {
  Planner* const planner = of(edition).planner_;
  if (planner != nullptr && planner != of(present()).planner_) planner->rest();
}

bool Selection::is_asked_for(std::string_view request) { return find_by_name(request, fresh_catalogue()) != nullptr; }

Result<std::vector<std::string>> Selection::survey(std::string_view request) {
  const std::vector<Plugin> catalogue = fresh_catalogue();
  const Parts parts = WEFT_TRY(take_apart(request, catalogue));
  const std::string present_title = of(present()).title();
  const std::string_view planner_request = parts.planner.value_or(split(present_title, ',').back());
  std::vector<std::string> movers{""};
  if (parts.mover) {
    movers.clear();
    for (const Plugin* mover : WEFT_TRY(candidates(*parts.mover, true, catalogue))) {
      movers.push_back(weft::title(*mover) + ",");
    }
  }
  std::vector<std::string> choices;
  for (const Plugin* planner : WEFT_TRY(candidates(planner_request, false, catalogue))) {
    const bool in_sidecar = asks_for_sidecar(planner_request) || !allows(*planner, "in_process");
    for (const std::string& mover : movers) {
      choices.push_back(mover + weft::title(*planner) + (in_sidecar ? ":sidecar" : ""));
    }
  }
  return choices;
}

Result<> Selection::prepare(Edition edition, std::string_view exact_request) {
  const std::vector<Plugin> catalogue = fresh_catalogue();
  const Parts parts = WEFT_TRY(take_apart(exact_request, catalogue));
  const Mover* const mover = parts.mover ? WEFT_TRY(Selections::get().open_mover(*parts.mover, catalogue)) : nullptr;
  Selections::get().name(edition, WEFT_TRY(Planner::open(parts.planner.value_or(""))), mover);
  return {};
}

Result<Planner*> Selection::open_planner() {
  const Parts parts = WEFT_TRY(take_apart(settings().collective, installed_plugins()));
  // A mover that was asked for by name is not done without in silence.
  if (parts.mover && !parts.mover->empty()) {
    mover_ = WEFT_TRY(Selections::get().open_mover(*parts.mover, installed_plugins()));
  }
  return planner_ = WEFT_TRY(Planner::open(parts.planner.value_or(""), Planner::Look::as_at_start));
}

const weft_mover_calls* Selection::mover() {
  static const Mover none;
  if (mover_ == nullptr && wants_mover_) {
    Result<const Mover*> opened = Selections::get().open_mover(*parts_of_setting().mover, installed_plugins());
    if (!opened && mover_plugin() != nullptr) warn_for_job("collectives go through messages alone: " + last_failure());
    mover_ = opened ? *opened : &none;
  }
  return wants_mover_ ? mover_.load()->calls : nullptr;
}

const Plugin* Selection::mover_plugin() const {
  if (const Mover* const mover = mover_) return mover->calls != nullptr ? &mover->plugin : nullptr;
  return wants_mover_ ? expected(parts_of_setting().mover, true) : nullptr;
}

const Plugin* Selection::planner_plugin() const {
  const Planner* const planner = opened_planner();
  return planner != nullptr ? &planner->plugin() : expected(parts_of_setting().planner.value_or(""), false);
}

bool Selection::plans_in_sidecar() const {
  const Planner* const planner = opened_planner();
  return planner != nullptr ? planner->in_sidecar() : asks_for_sidecar(parts_of_setting().planner.value_or(""));
}

std::string Selection::title() const {
  const Plugin* const mover = mover_plugin();
  const Plugin* const planner = planner_plugin();
  return (mover != nullptr ? weft::title(*mover) + "," : "") + (planner != nullptr ? weft::title(*planner) : "") +
         (plans_in_sidecar() ? ":sidecar" : "");
}

}  // namespace weft
