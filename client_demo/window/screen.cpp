#include "window/screen.hpp"

#include <backends/imgui_impl_sdl.h>

#include <thread>

#include "window/paint.hpp"

namespace demo {
namespace {

tandem::Error sdl_failure() { return {tandem::ErrorCode::io, SDL_GetError()}; }

/// With no display, SDL settles for a driver that shows nothing.
bool has_display() {
  const std::string_view driver = SDL_GetCurrentVideoDriver();
  return (driver != "offscreen" && driver != "dummy") || SDL_getenv("SDL_VIDEODRIVER") != nullptr;
}

}  // namespace

tandem::Result<std::unique_ptr<Screen>> Screen::open(const std::string& title) {
  auto screen = std::make_unique<Screen>();
  SDL_SetHint(SDL_HINT_NO_SIGNAL_HANDLERS, "1");
  if (SDL_Init(SDL_INIT_VIDEO) != 0) return sdl_failure();
  if (!has_display()) return tandem::Error{tandem::ErrorCode::io, "there is no display"};
  screen->window_ =
      SDL_CreateWindow(title.c_str(), SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED, 1280, 720, SDL_WINDOW_RESIZABLE);
  if (screen->window_ == nullptr) return sdl_failure();
  SDL_SetWindowMinimumSize(screen->window_, 900, 560);
  screen->renderer_ = SDL_CreateRenderer(screen->window_, -1, SDL_RENDERER_PRESENTVSYNC);
  if (screen->renderer_ == nullptr || !screen->start_imgui()) return sdl_failure();

  // Not every driver has vsync, so frames are paced here too, but never by enough to miss a refresh.
  SDL_DisplayMode mode{};
  SDL_GetCurrentDisplayMode(SDL_GetWindowDisplayIndex(screen->window_), &mode);
  screen->frame_length_ = std::chrono::microseconds(900'000 / std::max(mode.refresh_rate, 60));
  return screen;
}

bool Screen::start_imgui() {
  ImGui::CreateContext();
  ImGui_ImplSDL2_InitForSDLRenderer(window_);
  ImGuiIO& io = ImGui::GetIO();
  io.IniFilename = nullptr;
  io.BackendFlags |= ImGuiBackendFlags_RendererHasVtxOffset;
  load_theme();
  return load_glyphs();
}

bool Screen::load_glyphs() {
  load_fonts();
  if (glyphs_ != nullptr) SDL_DestroyTexture(glyphs_);
  unsigned char* pixels = nullptr;
  int width = 0;
  int height = 0;
  ImGui::GetIO().Fonts->GetTexDataAsRGBA32(&pixels, &width, &height);
  glyphs_ = SDL_CreateTexture(renderer_, SDL_PIXELFORMAT_RGBA32, SDL_TEXTUREACCESS_STATIC, width, height);
  return glyphs_ != nullptr && SDL_UpdateTexture(glyphs_, nullptr, pixels, 4 * width) == 0 &&
         SDL_SetTextureBlendMode(glyphs_, SDL_BLENDMODE_BLEND) == 0 &&
         SDL_SetTextureScaleMode(glyphs_, SDL_ScaleModeLinear) == 0;
}

Screen::~Screen() {
  if (renderer_ != nullptr) {
    ImGui_ImplSDL2_Shutdown();
    ImGui::DestroyContext();
    SDL_DestroyRenderer(renderer_);
  }
  if (window_ != nullptr) SDL_DestroyWindow(window_);
  SDL_Quit();
}

bool Screen::begin_frame() {
  std::this_thread::sleep_until(frame_start_ + frame_length_);
  frame_start_ = std::chrono::steady_clock::now();
  pressed_.reset();
  for (SDL_Event event; SDL_PollEvent(&event) != 0;) {
    ImGui_ImplSDL2_ProcessEvent(&event);
    if (event.type == SDL_QUIT) return false;
    if (event.type == SDL_KEYDOWN && event.key.repeat == 0) pressed_.set(event.key.keysym.scancode);
  }
  if (was_pressed(SDL_SCANCODE_ESCAPE)) return false;
  if (has_new_letters() && !load_glyphs()) return false;
  ImGui_ImplSDL2_NewFrame();
  ImGui::NewFrame();
  return true;
}

void Screen::end_frame() {
  ImGui::Render();
  const ImVec4 night = ImColor(ink::night);
  const auto level = [](float share) { return static_cast<Uint8>(std::lround(255 * share)); };
  SDL_RenderSetClipRect(renderer_, nullptr);
  SDL_SetRenderDrawColor(renderer_, level(night.x), level(night.y), level(night.z), 255);
  SDL_RenderClear(renderer_);
  render();
  SDL_RenderPresent(renderer_);
}

// Debian's Dear ImGui is built without its backend for SDL's renderer, which unlike OpenGL works on any display.
void Screen::render() {
  const ImDrawData& data = *ImGui::GetDrawData();
  constexpr int stride = sizeof(ImDrawVert);
  for (const ImDrawList* list : std::span(data.CmdLists, data.CmdListsCount)) {
    for (const ImDrawCmd& command : list->CmdBuffer) {
      const ImVec4 box = command.ClipRect;
      const SDL_Rect clip{static_cast<int>(box.x), static_cast<int>(box.y), static_cast<int>(box.z - box.x),
                          static_cast<int>(box.w - box.y)};
      if (command.ElemCount == 0 || SDL_RectEmpty(&clip) == SDL_TRUE) continue;
      const ImDrawVert& first = list->VtxBuffer.Data[command.VtxOffset];
      SDL_RenderSetClipRect(renderer_, &clip);
      SDL_RenderGeometryRaw(renderer_, glyphs_, &first.pos.x, stride, reinterpret_cast<const SDL_Color*>(&first.col),
                            stride, &first.uv.x, stride, list->VtxBuffer.Size - static_cast<int>(command.VtxOffset),
                            list->IdxBuffer.Data + command.IdxOffset, static_cast<int>(command.ElemCount),
                            sizeof(ImDrawIdx));
    }
  }
}

}  // namespace demo
