#pragma once

#include <SDL.h>

#include <bitset>
#include <chrono>
#include <memory>
#include <string>

#include <tandem/result.hpp>

namespace demo {

/// An SDL window with Dear ImGui in it. There is one at a time.
class Screen {
 public:
  static tandem::Result<std::unique_ptr<Screen>> open(const std::string& title);
  Screen() = default;
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen();

  /// False once the user has closed the window.
  bool begin_frame();
  void end_frame();

  /// Since the last frame.
  bool was_pressed(SDL_Scancode key) const { return pressed_[key]; }
  /// A tap that is shorter than a frame counts.
  bool is_down(SDL_Scancode key) const { return pressed_[key] || SDL_GetKeyboardState(nullptr)[key] != 0; }

 private:
  bool start_imgui();
  bool load_glyphs();
  void render();

  SDL_Window* window_ = nullptr;
  SDL_Renderer* renderer_ = nullptr;
  SDL_Texture* glyphs_ = nullptr;
  std::bitset<SDL_NUM_SCANCODES> pressed_;
  std::chrono::microseconds frame_length_{};
  std::chrono::steady_clock::time_point frame_start_;
};

}  // namespace demo
