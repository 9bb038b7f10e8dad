// One zone of a world that spans several servers. It takes tandem-server's options, and needs --store.

#include <tandem/dedicated.hpp>

#include "rules.hpp"

namespace {

using namespace tandem;

class ZoneGame final : public dedicated::Game, ZoneRules {
 public:
  Schema schema() const override { return ZoneRules::schema; }

  Result<void> start(Server& server) override {
    if (store() == nullptr) return Error{ErrorCode::invalid_argument, "zones need a database; give --store"};
    server.entities().on_created([this](Entity& entity) {
      if (entity.type() == "chest") chest_ = &entity;
      if (!entity.has(bag)) return;
      entity.set(zone, store()->zone());
      entity.set(position, Vec2{0, entity.get(position).y});
    });
    store()->on_joined(
        [this, &server](ClientId client, const std::vector<EntityId>& own) { welcome(server, client, own); });
    return server.interest().set_scope(Scope::watched);  // The first watch() comes later than on_connected.
  }

  Result<void> populate(Server& server) override {
    Entity& chest = server.entities().create("chest");
    chest.set(name, store()->zone());
    chest.set(gold, gold_in_a_zone);
    for (int i = 0; i < caravans_in_a_zone; ++i)
      create_traveller(server, "caravan", store()->zone() + std::to_string(i), {});
    return {};
  }

  void update(Server& server, double seconds) override {
    for (Entity& traveller : server.entities().with(bag)) {
      trade(traveller, *server.entities().find(traveller.get(bag)));
      if (traveller.type() == "caravan") traveller.set(destination, last_road_);
      const std::string& goal = traveller.get(destination);
      if (goal.empty() || goal == store()->zone()) continue;
      Vec2 at = traveller.get(position);
      at.x += speed * static_cast<float>(seconds);
      traveller.set(position, at);
      if (at.x >= width) cross(server, traveller);
    }
  }

 private:
  Entity& create_traveller(Server& server, const char* type, const std::string& called, ClientId owner) {
    const Batch batch(server.entities());
    Entity& load = server.entities().create("bag");
    Entity& traveller = server.entities().create(type);
    for (Entity* entity : {&load, &traveller}) {
      entity->set(name, called);
      entity->set_owner(owner);
    }
    traveller.set(bag, load.id());
    traveller.set(position, Vec2{0, static_cast<float>(traveller.id().value() % 500)});
    return traveller;
  }

  void welcome(Server& server, ClientId client, const std::vector<EntityId>& own) {
    const std::string user = std::to_string(server.admission().find(client)->user.value());
    const auto is_walker = [&](EntityId id) { return server.entities().find(id)->has(bag); };
    const auto found = std::ranges::find_if(own, is_walker);
    const EntityId walker = found != own.end() ? *found : create_traveller(server, "walker", user, client).id();
    (void)server.interest().watch(client, walker, 10);
  }

  void trade(Entity& traveller, Entity& load) {
    const auto pay = [this](Entity& from, Entity& to, int amount) {
      from.set(gold, from.get(gold) - amount);
      to.set(gold, to.get(gold) + amount);
    };
    pay(*chest_, traveller, 7);
    pay(traveller, load, traveller.get(gold) / 8);
    pay(load, *chest_, load.get(gold) / 16);
  }

  // It walks on until it has left, and a second order for it meanwhile is refused.
  void cross(Server& server, Entity& traveller) {
    const EntityId id = traveller.id();
    const auto turn_back_on_failure = [this, &server, id](const Status& outcome) {
      Entity* stayed = outcome ? nullptr : server.entities().find(id);
      if (stayed != nullptr) stayed->set(position, Vec2{width / 2, stayed->get(position).y});
    };
    const std::string& goal = traveller.get(destination);
    if (store()->hand_off({id, goal, {traveller.get(bag)}, turn_back_on_failure})) last_road_ = goal;
  }

  Entity* chest_ = nullptr;
  std::string last_road_;  ///< Caravans go where the last traveller went.
};

}  // namespace

int main(int argc, char** argv) {
  return dedicated::run(argc, argv, [](const dedicated::Config&) { return std::make_unique<ZoneGame>(); });
}
