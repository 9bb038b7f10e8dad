#pragma once

#include <cstdlib>
#include <filesystem>
#include <random>

#include <tandem/result.hpp>

#include "base/native_path.hpp"

namespace tandem::dedicated {

/// A temporary folder, which is removed with all that it holds.
class ScratchFolder {
 public:
  ScratchFolder() = default;
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    if (!path_.empty()) std::filesystem::remove_all(native_path(path_), ignored);
  }

  /// Gives its path. Call it once.
  Result<std::string> make() {
    std::error_code error;
    std::string pattern = (std::filesystem::temp_directory_path(error) / "tandem-XXXXXX").string();
    if (error || !make_unique_folder(pattern))
      return Error{ErrorCode::io, "cannot make a temporary folder; set TMPDIR to one that can be written"};
    return path_ = pattern;
  }

 private:
  static bool make_unique_folder(std::string& pattern) {
#ifdef _WIN32
    std::error_code error;
    return std::filesystem::create_directory(native_path(pattern += std::to_string(std::random_device()())), error);
#else
    return mkdtemp(pattern.data()) != nullptr;
#endif
  }

  std::string path_;
};

}  // namespace tandem::dedicated
