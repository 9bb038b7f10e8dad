#include "window/fonts.hpp"

#include <fmt/format.h>
#include <fontconfig/fontconfig.h>
#include <imgui_internal.h>

#include <fstream>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

namespace demo {
namespace {

/// So that names full of rare letters cannot swell the texture.
constexpr std::size_t most_extra_letters = 2000;

struct FontFile {
  std::string path;
  int index = 0;  ///< A file may hold several fonts.
  friend auto operator<=>(const FontFile&, const FontFile&) = default;
};

struct ExtraLetters {
  std::set<unsigned> asked_for;
  std::map<FontFile, std::vector<ImWchar>> ranges;  ///< As ImGui takes them: pairs of first and last, and then 0.
  bool has_new = false;
} extra_letters;

/// ImGui reads TrueType and OpenType outlines, and stops the program at any other file.
bool is_readable(const FontFile& file) {
  std::string tag(4, ' ');
  std::ifstream(file.path, std::ios::binary).read(tag.data(), 4);
  return tag == std::string_view("\0\1\0\0", 4) || tag == "OTTO" || tag == "ttcf";
}

/// The system's font that has the letter and is most like DejaVu Sans.
std::optional<FontFile> find_font(unsigned letter, bool bold) {
  using Pattern = std::unique_ptr<FcPattern, decltype(&FcPatternDestroy)>;
  const std::string name = fmt::format("DejaVu Sans,sans-serif:{}:outline=true:color=false:variable=false:charset={:x}",
                                       bold ? "bold" : "regular", letter);
  const Pattern wanted(FcNameParse(reinterpret_cast<const FcChar8*>(name.c_str())), FcPatternDestroy);
  if (!wanted) return std::nullopt;
  FcDefaultSubstitute(wanted.get());
  FcResult result{};
  const Pattern match(FcFontMatch(nullptr, wanted.get(), &result), FcPatternDestroy);

  FcCharSet* letters = nullptr;
  FcChar8* path = nullptr;
  FontFile file;
  if (!match || FcPatternGetCharSet(match.get(), FC_CHARSET, 0, &letters) != FcResultMatch ||
      FcPatternGetString(match.get(), FC_FILE, 0, &path) != FcResultMatch || FcCharSetHasChar(letters, letter) == 0)
    return std::nullopt;
  FcBool is_outline = FcFalse;
  FcBool is_variable = FcFalse;
  FcPatternGetBool(match.get(), FC_OUTLINE, 0, &is_outline);
  FcPatternGetBool(match.get(), FC_VARIABLE, 0, &is_variable);
  FcPatternGetInteger(match.get(), FC_INDEX, 0, &file.index);
  file.path = reinterpret_cast<const char*>(path);
  const bool is_plain = is_outline != 0 && is_variable == 0 && file.index <= 0xffff;  // Higher bits name a variation.
  return is_plain && is_readable(file) ? std::optional(file) : std::nullopt;
}

void add_font(float size, bool bold) {
  // Latin, Greek, Cyrillic and punctuation.
  static constexpr ImWchar common[] = {0x20, 0x17f, 0x370, 0x4ff, 0x2010, 0x2027, 0};
  ImFontAtlas& fonts = *ImGui::GetIO().Fonts;
  ImFontConfig config;
  const auto add = [&](const FontFile& file, const ImWchar* ranges) {
    config.FontNo = file.index;
    fonts.AddFontFromFileTTF(file.path.c_str(), size, &config, ranges);
  };
  if (const std::optional<FontFile> usual = find_font('a', bold)) {
    add(*usual, common);
  } else {
    fonts.AddFontDefault();
  }
  config.MergeMode = true;
  for (const auto& [file, ranges] : extra_letters.ranges) add(file, ranges.data());
}

void ask_for(unsigned letter) {
  if (extra_letters.asked_for.size() == most_extra_letters || !extra_letters.asked_for.insert(letter).second) return;
  const std::optional<FontFile> file = find_font(letter, false);
  if (!file) return;
  std::vector<ImWchar>& ranges = extra_letters.ranges.try_emplace(*file, 1, 0).first->second;
  ranges.insert(ranges.begin(), 2, static_cast<ImWchar>(letter));
  extra_letters.has_new = true;
}

}  // namespace

void load_fonts() {
  ImGui::GetIO().Fonts->Clear();
  add_font(15, false);
  add_font(13, false);
  add_font(14, true);
  add_font(24, true);
  extra_letters.has_new = false;
}

const ImFont& font_for(Font font, const std::string& text) {
  const ImFont& chosen = *ImGui::GetIO().Fonts->Fonts[static_cast<int>(font)];
  for (const char* next = text.c_str(); *next != '\0';) {
    unsigned letter = 0;
    next += ImTextCharFromUtf8(&letter, next, nullptr);
    if (chosen.FindGlyphNoFallback(static_cast<ImWchar>(letter)) == nullptr) ask_for(letter);
  }
  return chosen;
}

bool has_new_letters() { return extra_letters.has_new; }

}  // namespace demo
