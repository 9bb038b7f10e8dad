#pragma once

#include <filesystem>
#include <string>

namespace tandem {

/// Tandem's paths are UTF-8. On Windows, a path made straight from a std::string would be read in another encoding.
inline std::filesystem::path native_path(const std::string& path) { return std::u8string(path.begin(), path.end()); }

}  // namespace tandem
