#pragma once

// A saved world holds server-only values, so its files are for their owner alone. On Windows, which has no modes,
// a file keeps the rights of its folder.

#include <string>
#include <system_error>

namespace tandem::store {

/// Creates an empty file with mode 0600. False, with errno set, if it exists or cannot be made.
bool create_private(const std::string& path);
/// Removes the group's and others' permissions from a file that is open to all users. A file shared only with a group
/// stays so.
void make_private(const std::string& path);
/// Throws errno as the reason that the file cannot be written, unless `success`.
void require_written(bool success, const std::string& path);
/// Why a file that is absent cannot be made. It makes none to find out, since another server may be about to.
std::error_code fault_in_making(const std::string& path);

/// Creates a private file atomically: it is written under a temporary name, synced and renamed. It never overwrites.
class NewFile {
 public:
  explicit NewFile(const std::string& path);
  NewFile(const NewFile&) = delete;
  NewFile& operator=(const NewFile&) = delete;
  ~NewFile();

  /// Where to write until finish().
  const std::string& temp_path() const { return temp_path_; }
  void finish();

 private:
  void require_absent() const;

  std::string path_, temp_path_;
};

}  // namespace tandem::store
