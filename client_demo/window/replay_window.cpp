// The window of a recording, with its timeline.

#include <fmt/format.h>

#include <filesystem>

#include <arena/arena.hpp>

#include "window.hpp"
#include "window/arena_view.hpp"
#include "window/ball_view.hpp"
#include "window/screen.hpp"
#include "window/widgets.hpp"
#include "window/world_view.hpp"

namespace demo {
namespace {

constexpr float timeline_height = 64;

class ReplayWindow {
 public:
  ReplayWindow(const Screen& screen, tandem::Replay& replay, const Options& options, tandem::Status& failure)
      : screen_(screen), replay_(replay), options_(options), trouble_(failure), is_playing_(!options.tick) {
    if (arena::is_arena(replay.schema())) {
      arena::follow(game_.emplace(replay.schema()), view_);
      scene_.listen(*game_, view_, [](const arena::Fighter&) { return false; });
    } else if (ball::is_ball_game(replay.schema())) {
      ball_scene_.follow(ball_game_.emplace(replay.schema()), view_);
    }
  }
  ReplayWindow(const ReplayWindow&) = delete;
  ReplayWindow& operator=(const ReplayWindow&) = delete;

  void play() {
    const std::int64_t skip = 5 * std::int64_t{replay_.tick_rate()};
    if (screen_.was_pressed(SDL_SCANCODE_SPACE)) play_or_pause();
    if (screen_.was_pressed(SDL_SCANCODE_LEFT)) move_by(-skip);
    if (screen_.was_pressed(SDL_SCANCODE_RIGHT)) move_by(skip);
    if (screen_.was_pressed(SDL_SCANCODE_COMMA)) is_playing_ = false, move_by(-1);
    if (screen_.was_pressed(SDL_SCANCODE_PERIOD)) is_playing_ = false, move_by(1);
    if (screen_.was_pressed(SDL_SCANCODE_HOME)) seek(replay_.first_tick());
    if (screen_.was_pressed(SDL_SCANCODE_END)) seek(replay_.last_tick());
    if (!is_playing_ || is_scrubbing_) return;
    // The step is capped, so that a slow frame does not give the next one even more to replay.
    const float seconds = std::min(ImGui::GetIO().DeltaTime, 0.1F) * speed_;
    scene_.age_effects(seconds);
    ball_scene_.age_flashes(seconds);
    note(replay_.advance(std::chrono::duration<double>(seconds)));
    is_playing_ &= replay_.tick() != replay_.last_tick();
  }

  void draw() {
    draw_stage();
    draw_timeline();
    draw_sidebar();
  }

 private:
  void note(const tandem::Status& outcome) {
    latest_ = outcome;
    if (outcome) return;
    is_playing_ = false;
    if (trouble_) trouble_ = outcome;
  }

  void seek(tandem::Tick tick) {
    if (tick == replay_.tick()) return;
    note(replay_.seek(tick));
    arena_.forget();
    scene_.effects.clear();
    scene_.news.clear();
    ball_.forget();
    ball_scene_.flashes.clear();
  }

  void move_by(std::int64_t ticks) {
    seek(std::max<std::int64_t>(static_cast<std::int64_t>(replay_.tick()) + ticks, 0));
  }

  void play_or_pause() {
    is_playing_ = !is_playing_;
    if (is_playing_ && replay_.tick() == replay_.last_tick()) seek(replay_.first_tick());
  }

  tandem::EntityId self() const {
    for (const tandem::Entity* entity : view_.entities()) {
      if (entity->is_a("player") && entity->owner() && entity->owner() == replay_.recorded_by()) return entity->id();
    }
    return {};
  }

  void draw_stage() {
    const Panel panel("viewport", viewport_area(timeline_height), viewport_flags);
    if (!game_ && !ball_game_) world_.follow(replay_.schema(), &view_);
    view_.update();
    if (game_) {
      scene_.read(*game_, view_);
      arena_.draw(scene_, self(), viewport_area());
    } else if (ball_game_) {
      ball_scene_.read(*ball_game_, view_);
      ball_.draw(ball_scene_, self(), viewport_area());
    } else {
      world_.draw(replay_.entities(), &view_, replay_.recorded_by(), viewport_area(timeline_height));
    }
    if (!latest_) notice(viewport_area(timeline_height), "This part cannot be played", latest_.error().message);
  }

  std::string time_of(tandem::Tick tick) const {
    const auto tenths = std::chrono::round<std::chrono::milliseconds>(replay_.time_of(tick)).count() / 100;
    return fmt::format("{}:{:02}.{}", tenths / 600, tenths / 10 % 60, tenths % 10);
  }

  void draw_timeline() {
    const Area bar{{0, viewport_area(timeline_height).max.y}, viewport_area().max};
    const Panel panel("timeline", bar, ImGuiWindowFlags_NoScrollbar);
    const ImVec2 button(bar.min.x + 40, bar.centre().y);
    if (hotspot("play", {button - ImVec2(18, 18), button + ImVec2(18, 18)})) play_or_pause();
    pen().AddCircleFilled(button, 17, ImGui::IsItemHovered() ? ink::text : ink::cyan, 48);
    if (is_playing_) {
      for (const float x : {-6.0F, 2.0F})
        pen().AddRectFilled(button + ImVec2(x, -7), button + ImVec2(x + 4, 7), ink::night);
    } else {
      pen().AddTriangleFilled(button + ImVec2(-4, -7), button + ImVec2(8, 0), button + ImVec2(-4, 7), ink::night);
    }
    letter(button + ImVec2(92, 0), time_of(replay_.tick()), {Font::bold, ink::text, 1});
    letter({bar.max.x - 78, button.y}, time_of(replay_.last_tick()), {Font::small, ink::dim});

    const tandem::Tick first = replay_.first_tick();
    const auto length = static_cast<double>(replay_.last_tick() - first);
    auto share =
        static_cast<float>(static_cast<double>(std::max(replay_.tick(), first) - first) / std::max(length, 1.0));
    const Area line{button + ImVec2(104, -16), {bar.max.x - 90, button.y + 16}};
    if (track("time", line, share, ink::cyan)) seek(first + std::llround(share * length));
    is_scrubbing_ = ImGui::IsItemActive();
  }

  void draw_sidebar() {
    const Panel panel("sidebar", sidebar_area());
    masthead(std::filesystem::path(options_.replay_file).filename().string(), "replay", ink::violet);
    heading("Recording");
    entry("Tick", fmt::format("{} of {}", replay_.tick(), replay_.last_tick()));
    entry("Ticks a second", std::to_string(replay_.tick_rate()));
    entry("Made by", replay_.recorded_by() ? fmt::format("client {}", replay_.recorded_by().value()) : "the server");
    entry("End", replay_.is_cut_off() ? "cut off" : "finished");
    heading("Speed");
    const Area speeds = row(28);
    const ImVec2 each(speeds.size().x / 5, speeds.size().y);
    ImVec2 corner = speeds.min;
    for (const float speed : {0.25F, 0.5F, 1.0F, 4.0F, 16.0F}) {
      const std::string name = fmt::format("{:g}×", speed);
      const Area area{corner, corner + each - ImVec2(4, 0)};
      if (hotspot(name.c_str(), area)) speed_ = speed;
      pen().AddRectFilled(area.min, area.max, speed == speed_ ? ink::cyan : ink::card, 6);
      letter(area.centre(), name, {Font::small, speed == speed_ ? ink::night : ink::text, 0.5F});
      corner.x += each.x;
    }
    heading("Keys");
    entry("Play or pause", "Space");
    entry("Five seconds", "Left, Right");
    entry("One tick", "Comma, Full stop");
    if (ball_game_) return BallView::list_players(ball_scene_, self());
    game_ ? ArenaView::list_scores(scene_, self()) : world_.list_types();
  }

  const Screen& screen_;
  tandem::Replay& replay_;
  const Options& options_;
  tandem::Status& trouble_;
  tandem::Status latest_;
  std::optional<arena::Game> game_;
  arena::Scene scene_;
  std::optional<ball::Game> ball_game_;
  ball::Scene ball_scene_;
  tandem::Interpolation view_{replay_};
  ArenaView arena_;
  BallView ball_;
  WorldView world_;
  bool is_playing_;
  bool is_scrubbing_ = false;
  float speed_ = 1;
};

}  // namespace

tandem::Status show_replay(tandem::Replay& replay, const Options& options, const std::function<bool()>& step,
                           tandem::Status& failure) {
  const auto opened = Screen::open("Tandem replay");
  if (!opened) return opened.error();
  Screen& screen = **opened;
  ReplayWindow window(screen, replay, options, failure);
  for (; step() && screen.begin_frame(); screen.end_frame()) {
    window.play();
    window.draw();
  }
  return {};
}

}  // namespace demo
