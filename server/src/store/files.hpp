#pragma once

// A saved world holds server-only values, so its files are for their owner alone.

#include <string>

namespace tandem::store {

/// Creates an empty file with mode 0600. False, with errno set, if it exists or cannot be made.
bool create_private(const std::string& path);
/// Takes a file that every user can read down to its owner's rights. One that is shared with a group alone stays so.
void make_private(const std::string& path);

/// A private file that replaces nothing, and has its name only once it is whole and on disk.
class NewFile {
 public:
  explicit NewFile(const std::string& path);
  NewFile(const NewFile&) = delete;
  NewFile& operator=(const NewFile&) = delete;
  ~NewFile();

  /// Where to write until finish().
  const std::string& draft() const { return draft_; }
  /// Throws errno as the reason that the file cannot be written, unless `success`.
  void require(bool success) const;
  void finish();

 private:
  void require_vacant() const;

  std::string path_, draft_;
};

}  // namespace tandem::store
