#include "store/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "store/failure.hpp"

namespace tandem::store {
namespace {

bool sync_to_disk(const std::string& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  const bool synced = fsync(file) == 0;
  return close(file) == 0 && synced;
}

}  // namespace

bool create_private(const std::string& path) {
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  return file >= 0 && close(file) == 0;
}

void make_private(const std::string& path) {
  struct stat file {};
  if (stat(path.c_str(), &file) == 0 && (file.st_mode & S_IRWXO) != 0) chmod(path.c_str(), file.st_mode & S_IRWXU);
}

NewFile::NewFile(const std::string& path) : path_(path), temp_path_(path + ".part" + std::to_string(getpid())) {
  require_absent();
  require(create_private(temp_path_));
}

NewFile::~NewFile() { std::remove(temp_path_.c_str()); }

void NewFile::require(bool success) const {
  if (!success) throw Failure(ErrorCode::io, "cannot write " + path_ + ": " + std::generic_category().message(errno));
}

void NewFile::finish() {
  require(sync_to_disk(temp_path_));
  require_absent();
  require(std::rename(temp_path_.c_str(), path_.c_str()) == 0);
  sync_to_disk(std::filesystem::path(path_).parent_path() / ".");  // Not every file system can sync a folder.
}

void NewFile::require_absent() const {
  std::error_code ignored;
  if (std::filesystem::exists(path_, ignored))
    throw Failure(ErrorCode::already_exists, path_ + " exists; remove it, or choose another name");
}

}  // namespace tandem::store
