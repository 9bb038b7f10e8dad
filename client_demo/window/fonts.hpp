#pragma once

// Dear ImGui draws text from one texture of glyphs. It starts with the common letters, and is built again when a name
// needs others, from whichever of the system's fonts has them.

#include <imgui.h>

#include <cstdint>
#include <string>

namespace demo {

enum class Font : std::uint8_t { plain, small, bold, title };

/// Replaces ImGui's fonts. Call it between frames.
void load_fonts();
/// The font to draw this text in. Any letters that it lacks are looked for.
const ImFont& font_for(Font font, const std::string& text);
/// Whether load_fonts() would add letters that have been asked for.
bool has_new_letters();

}  // namespace demo
