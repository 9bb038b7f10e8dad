#include "player.hpp"

#include <utility>

namespace ball {

Player::Player(tandem::Client& client, const std::string& name) : client_(client) {
  prediction_.smooth(game_.position);
  prediction_.smooth(game_.angle);
  view_.add(prediction_);
  scene_.follow(game_, view_, [this] { return prediction_.entity() != nullptr; });
  game_.on_flash = [this](const Flash& flash) { scene_.flashes.push_back(flash); };

  const auto join = [this, name] {
    if (!name.empty()) client_.messages().send(game_.join, {{"name", name}});
  };
  if (client.synced()) join();
  on_synced_ = client.on_synced(join);
}

void Player::update(const Input& input) {
  const std::chrono::duration<double> passed = client_.now() - std::exchange(updated_at_, client_.now());
  scene_.age_flashes(static_cast<float>(passed.count() * client_.time_scale()));
  prediction_.update(input);
  view_.update();
  scene_.read(game_, view_);
}

const Body* Player::self() const {
  return prediction_.entity() != nullptr ? scene_.find_player(prediction_.entity()->id()) : nullptr;
}

}  // namespace ball
