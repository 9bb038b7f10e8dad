#include "transport/memory/hub.hpp"

#include <algorithm>
#include <utility>

#include "transport/reasons.hpp"

namespace tandem::transport {
namespace {

constexpr std::uint16_t first_chosen_port = 49152;

void count(MemoryNetwork::Traffic& traffic, Bytes bytes) {
  ++traffic.datagrams;
  traffic.bytes += bytes.size();
}

}  // namespace

void Hub::advance(std::chrono::nanoseconds duration) {
  route();
  now_ += std::max(duration, std::chrono::nanoseconds{0});
  in_flight_.release(
      now(), [](const Flight& flight, Bytes bytes) { deliver(*flight.call, flight.direction, News::datagram, bytes); });
  retry_signals();
}

Hub::Link& Hub::link(std::size_t number) {
  if (const auto found = links_.find(number); found != links_.end()) return found->second;
  const Link fresh{number, {{{Lane(2 * number, conditions_)}, {Lane(2 * number + 1, conditions_)}}}};
  return links_.emplace(number, fresh).first->second;
}

void Hub::set_conditions(const LinkConditions& conditions) {
  route();
  conditions_ = conditions;
  for (auto& [number, each] : links_) {
    for (Link::Way& way : each.ways) way.lane.set(conditions);
  }
  retry_signals();
}

void Hub::set_conditions(std::size_t number, Direction direction, const LinkConditions& conditions) {
  route();
  link(number)[direction].lane.set(conditions);
}

void Hub::set_tap(MemoryNetwork::Tap tap) {
  route();
  tap_ = std::move(tap);
}

MemoryNetwork::Traffic Hub::traffic(Direction direction) {
  route();
  return traffic_[static_cast<std::size_t>(direction)];
}

Hub::Station* Hub::station_at(std::uint16_t port) const {
  const auto found = std::ranges::find(stations_, port, &Station::port);
  return found == stations_.end() ? nullptr : *found;
}

bool Hub::add(Station& station) {
  for (std::uint16_t port = first_chosen_port; station.port == 0 && port != 0; ++port) {
    if (!station_at(port)) station.port = port;
  }
  if (station.port == 0 || station_at(station.port)) return false;
  stations_.push_back(&station);
  retry_signals();
  return true;
}

void Hub::remove(Station& station) {
  route();
  for (const auto& call : station.calls) {
    if (call) call->station = nullptr;
  }
  std::erase(stations_, &station);
}

std::shared_ptr<Hub::Call> Hub::detach(Station& station, Peer peer) {
  if (!station.outbox.empty()) route(station);  // The outbox names peers by number.
  station.calls[peer]->station = nullptr;
  station.free_peers.push_back(peer);
  return std::move(station.calls[peer]);
}

std::shared_ptr<Hub::Call> Hub::new_call(std::optional<std::size_t> link_number) {
  auto call = std::make_shared<Call>();
  call->link = &link(link_number.value_or(links_in_use_));
  call->link->newest = call;
  links_in_use_ = std::max(links_in_use_, call->link->number + 1);
  return call;
}

void Hub::route() {
  for (Station* station : stations_) {
    if (station->flushed) route(*station);
  }
}

void Hub::route(Station& station) {
  station.flushed = false;
  station.outbox.drain([&](Peer peer, News, Bytes bytes) { carry(station.calls[peer], Direction::to_client, bytes); });
}

void Hub::carry(const std::shared_ptr<Call>& call, Direction direction, Bytes bytes) {
  Link::Way& way = (*call->link)[direction];
  count(way.traffic, bytes);
  count(traffic_[static_cast<std::size_t>(direction)], bytes);

  Time held_back{0};
  if (tap_) {
    tapped_ = {call->link->number, direction, std::move(tapped_.bytes)};
    tapped_.bytes.assign(bytes.begin(), bytes.end());
    tap_(tapped_);
    if (tapped_.drop) return;
    bytes = tapped_.bytes;
    held_back = tapped_.delay;
  }
  way.lane.carry([&](Time delay) {
    if (delay + held_back > Time{0}) {
      in_flight_.hold(now() + delay + held_back, {call, direction}, bytes);
    } else {
      deliver(*call, direction, News::datagram, bytes);
    }
  });
}

bool Hub::deliver(Call& call, Direction direction, News news, Bytes bytes) {
  if (direction == Direction::to_server ? call.station == nullptr : call.hung_up) return false;
  // As on UDP, no listener is ever handed an empty or an oversized datagram.
  if (news == News::datagram && (bytes.empty() || bytes.size() > payload_size)) return false;
  (direction == Direction::to_server ? call.station->inbox : call.inbox).add(call.peer, news, bytes);
  return true;
}

void Hub::signal(const std::shared_ptr<Call>& call, Direction direction, News news, Time patience, Bytes bytes) {
  const Lane& lane = (*call->link)[direction].lane;
  const Time due = now() + (news == News::closed ? lane.longest_delay() : lane.latency());
  Signal fresh{{call, direction}, news, {bytes.begin(), bytes.end()}, due, due + patience};
  if (!try_signal(fresh)) signals_.push_back(std::move(fresh));
}

// True once nothing more is to be done with it.
bool Hub::try_signal(const Signal& signal) {
  const auto& [call, direction] = signal.flight;
  if (now() < signal.due) return false;
  const bool is_dialling = signal.news == News::opened && direction == Direction::to_server;
  const bool out_of_patience = is_dialling ? call->hung_up : now() > signal.deadline;
  if ((*call->link)[direction].lane.cut()) return out_of_patience;

  if (!is_dialling) {
    deliver(*call, direction, signal.news, signal.bytes);
  } else if (!call->hung_up) {
    Station* station = station_at(call->port);
    if (!station) return out_of_patience;
    answer(*station, call);
  }
  return true;
}

void Hub::retry_signals() {
  for (Signal& waiting : std::exchange(signals_, {})) {
    if (!try_signal(waiting)) signals_.push_back(std::move(waiting));
  }
}

void Hub::answer(Station& station, const std::shared_ptr<Call>& call) {
  const auto refuse = [&](const Reason& reason) {
    signal(call, Direction::to_client, News::closed, station.timeout, encode_reason(reason));
  };
  if (call->expected_key && *call->expected_key != station.key) {
    return refuse(wrong_server_key(station.key, *call->expected_key));
  }
  if (station.max_calls != 0 && station.calls.size() - station.free_peers.size() >= station.max_calls) {
    return refuse(server_full(station.max_calls));
  }

  if (station.free_peers.empty()) {
    call->peer = static_cast<Peer>(station.calls.size());
    station.calls.push_back(call);
  } else {
    call->peer = station.free_peers.back();
    station.free_peers.pop_back();
    station.calls[call->peer] = call;
  }
  call->station = &station;
  call->client_heard = now();
  deliver(*call, Direction::to_server, News::opened, {});
}

void Hub::find_silent_calls(Station& station, Time stall) const {
  if (now() < station.next_timeout && stall == Time{0}) return;
  Time earliest = now();
  for (const auto& call : station.calls) {
    if (!call) continue;
    call->client_heard = std::min(call->client_heard + stall, now());
    if (now() - call->client_heard < station.timeout) {
      earliest = std::min(earliest, call->client_heard);
    } else {
      deliver(*call, Direction::to_server, News::silent, {});
      call->client_heard = now();  // So that it is said once.
    }
  }
  station.next_timeout = earliest + station.timeout;
}

}  // namespace tandem::transport
