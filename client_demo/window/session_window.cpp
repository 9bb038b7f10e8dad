// The window of a client that is connected to a server.

#include <fmt/format.h>

#include "window.hpp"
#include "window/arena_view.hpp"
#include "window/ball_view.hpp"
#include "window/network_graph.hpp"
#include "window/screen.hpp"
#include "window/widgets.hpp"
#include "window/world_view.hpp"

namespace demo {
namespace {

class SessionWindow {
 public:
  SessionWindow(const Screen& screen, Session& session, const Options& options)
      : screen_(screen), session_(session), client_(session.client()), options_(options) {
    const tandem::LinkConditions link = options.link.value_or(tandem::LinkConditions());
    latency_ms_ = Milliseconds(link.latency).count();
    jitter_ms_ = Milliseconds(link.jitter).count();
    loss_percent_ = 100 * static_cast<float>(link.loss);
    session.human_input.emplace();
  }

  /// Before the poll, so that a key moves the player in this very frame.
  void take_input() {
    if (arena::Player* player = session_.player(); player != nullptr && player->self() != nullptr) steer(*player);
    if (const ball::Player* player = session_.ball_player()) steer(*player);
    world_.walk(client_, {sideways(), forward()});
  }

  void draw() {
    graph_.follow(client_);
    draw_stage();
    draw_sidebar();
  }

 private:
  using Milliseconds = std::chrono::duration<float, std::milli>;

  float held(SDL_Scancode key, SDL_Scancode arrow) const {
    return screen_.is_down(key) || screen_.is_down(arrow) ? 1.0F : 0.0F;
  }
  float sideways() const { return held(SDL_SCANCODE_D, SDL_SCANCODE_RIGHT) - held(SDL_SCANCODE_A, SDL_SCANCODE_LEFT); }
  float forward() const { return held(SDL_SCANCODE_W, SDL_SCANCODE_UP) - held(SDL_SCANCODE_S, SDL_SCANCODE_DOWN); }
  static bool is_firing() {
    const ImGuiIO& io = ImGui::GetIO();
    return io.MouseDown[0] && io.MouseClickedPos[0].x < viewport_area().max.x;
  }

  void steer(arena::Player& player) {
    arena::Input& input = session_.human_input->in_arena;
    input.walk = {sideways(), forward()};
    input.dash = screen_.is_down(SDL_SCANCODE_SPACE);
    input.fire = is_firing();
    if (ImGui::IsMousePosValid()) {
      const arena::Vec2 pointer = ArenaView::lens_for(viewport_area()).under(ImGui::GetIO().MousePos);
      input.aim = arena::angle_of(arena::minus(pointer, player.self()->position));
    }
    if (screen_.was_pressed(SDL_SCANCODE_Q)) player.use("potion");
    if (screen_.was_pressed(SDL_SCANCODE_E)) player.use("bomb");
  }

  void steer(const ball::Player& player) {
    ball::Input& input = session_.human_input->in_ball_game;
    input.run = sideways();
    input.jump = screen_.was_pressed(SDL_SCANCODE_SPACE) || screen_.was_pressed(SDL_SCANCODE_W) ||
                 screen_.was_pressed(SDL_SCANCODE_UP);
    input.fire = is_firing() && ImGui::IsMouseClicked(ImGuiMouseButton_Left);
    if (player.self() != nullptr && ImGui::IsMousePosValid()) {
      const tandem::Vec2 pointer = BallView::lens_for(viewport_area()).under(ImGui::GetIO().MousePos);
      input.aim = ball::angle_of(b2Vec2(pointer.x, pointer.y) - player.self()->position);
    }
  }

  void draw_ball_game(const ball::Player& player, Area viewport) {
    if (!interpolation_) unpredicted_.follow(player.game(), interpolation_.emplace(client_));
    unpredicted_.age_flashes(ImGui::GetIO().DeltaTime);
    interpolation_->update();
    unpredicted_.read(player.game(), *interpolation_);
    ball_.draw(predicts_ ? player.scene() : unpredicted_, self(), viewport);
    if (shows_ghosts_) BallView::draw_ghosts(player.game(), client_.entities(), viewport);
    if (player.self() != nullptr) BallView::draw_keys(*player.self(), viewport);
  }

  tandem::EntityId self() const {
    if (const ball::Player* player = session_.ball_player())
      return player->self() != nullptr ? player->self()->id : tandem::EntityId();
    const arena::Fighter* fighter = session_.player()->self();
    return fighter != nullptr ? fighter->id : tandem::EntityId();
  }

  void draw_stage() {
    const Area viewport = viewport_area();
    const Panel panel("viewport", viewport, viewport_flags);
    if (const arena::Player* player = session_.player()) {
      arena_.draw(player->scene(), self(), viewport);
      if (shows_ghosts_) {
        mirrored_.read(session_.game(), client_.entities());
        ArenaView::draw_ghosts(mirrored_, viewport);
      }
      if (player->self() != nullptr) draw_belt(*player->self(), viewport);
    } else if (session_.ball_player() != nullptr) {
      draw_ball_game(*session_.ball_player(), viewport);
    } else if (session_.has_synced()) {
      if (!interpolation_) interpolation_.emplace(client_);
      world_.follow(client_.schema(), &*interpolation_);
      interpolation_->update();
      world_.draw(client_.entities(), interpolates_ ? &*interpolation_ : nullptr, client_.id(), viewport);
    }
    if (!session_.has_synced()) {
      notice(viewport, "Connecting", "Waiting for the world of " + options_.address);
    } else if (client_.state() != tandem::ClientState::connected) {
      notice(viewport, "The link dropped", "The world stands still until the server answers again.");
    }
  }

  void draw_sidebar() {
    const Panel panel("sidebar", sidebar_area());
    const bool is_live = client_.state() == tandem::ClientState::connected && client_.synced();
    masthead(fmt::format("{}  ·  tick {}", options_.address, client_.server_tick()),
             is_live ? (options_.record_file.empty() ? "live" : "recording") : "waiting",
             is_live ? ink::green : ink::amber);
    heading("Network");
    graph_.draw();
    heading("Make the link worse");
    bool changed = slider("Latency", latency_ms_, 500, " ms", ink::violet);
    changed |= slider("Jitter", jitter_ms_, 100, " ms", ink::violet);
    changed |= slider("Loss", loss_percent_, 50, "%", ink::red);
    const auto exactly = [](float ms) { return std::chrono::round<std::chrono::microseconds>(Milliseconds(ms)); };
    if (changed) client_.simulate({exactly(latency_ms_), exactly(jitter_ms_), loss_percent_ / 100});

    heading("Hide the delay");
    if (const ball::Player* player = session_.ball_player()) {
      toggle("Prediction", predicts_);
      toggle("Outline the server's state", shows_ghosts_);
      entry("Ticks predicted", std::to_string(player->prediction_stats().pending));
      return BallView::list_players(player->scene(), self());
    }
    arena::Player* player = session_.player();
    if (player == nullptr) {
      toggle("Interpolation", interpolates_);
      return world_.list_types();
    }
    toggle("Prediction", player->predicts);
    toggle("Interpolation", player->interpolates);
    toggle("Outline the server's state", shows_ghosts_);
    ArenaView::list_scores(player->scene(), self());
  }

  const Screen& screen_;
  Session& session_;
  tandem::Client& client_;
  const Options& options_;
  NetworkGraph graph_;
  ArenaView arena_;
  arena::Scene mirrored_;
  BallView ball_;
  ball::Scene unpredicted_;
  WorldView world_;
  std::optional<tandem::Interpolation> interpolation_;  // For any other world than the arena.
  float latency_ms_ = 0;
  float jitter_ms_ = 0;
  float loss_percent_ = 0;
  bool interpolates_ = true;
  bool predicts_ = true;
  bool shows_ghosts_ = false;
};

}  // namespace

tandem::Status show_session(Session& session, const Options& options, const std::function<bool()>& step) {
  const auto opened = Screen::open("Tandem");
  if (!opened) return opened.error();
  Screen& screen = **opened;
  SessionWindow window(screen, session, options);
  for (bool goes_on = true; goes_on && screen.begin_frame(); screen.end_frame()) {
    window.take_input();
    goes_on = step();
    window.draw();
  }
  return {};
}

}  // namespace demo
