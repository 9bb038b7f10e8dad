#include "store/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#ifdef _WIN32
#include <io.h>
#include <process.h>
#include <sys/locking.h>
#else
#include <sys/file.h>
#include <unistd.h>
#endif

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <utility>

#include "base/native_path.hpp"
#include "store/database.hpp"
#include "store/failure.hpp"

namespace tandem::store {
namespace {

#ifdef _WIN32
constexpr int access_to_sync = O_WRONLY;

int open_private(const std::string& path, int flags) {
  return _open(path.c_str(), flags | _O_NOINHERIT, _S_IREAD | _S_IWRITE);
}

bool sync_file(int file) { return _commit(file) == 0; }

bool lock_file(int file) {
  if (_locking(file, _LK_NBLCK, 1) == 0) return true;
  errno = EWOULDBLOCK;  // Windows says EACCES, and Wine nothing.
  return false;
}
#else
constexpr int access_to_sync = O_RDONLY;

int open_private(const std::string& path, int flags) { return open(path.c_str(), flags | O_CLOEXEC, 0600); }
bool sync_file(int file) { return fsync(file) == 0; }
bool lock_file(int file) { return flock(file, LOCK_EX | LOCK_NB) == 0; }
#endif

bool sync_to_disk(const std::string& path) {
  const int file = open_private(path, access_to_sync);
  if (file < 0) return false;
  const bool synced = sync_file(file);
  return close(file) == 0 && synced;
}

}  // namespace

bool create_private(const std::string& path) {
  const int file = open_private(path, O_WRONLY | O_CREAT | O_EXCL);
  return file >= 0 && close(file) == 0;
}

void make_private([[maybe_unused]] const std::string& path) {
#ifndef _WIN32
  struct stat file {};
  if (stat(path.c_str(), &file) == 0 && (file.st_mode & S_IRWXO) != 0) chmod(path.c_str(), file.st_mode & S_IRWXU);
#endif
}

// The lock is on a separate file, because closing any descriptor of the database would drop SQLite's POSIX locks on it.
FileLock::FileLock(const std::string& location) {
  if (is_shared(location)) return;
  const std::string path = file_path(location) + ".lock";
  file_ = open_private(path, O_RDWR | O_CREAT);
  if (file_ >= 0 && lock_file(file_)) return;
  const int cause = errno;
  release();
  if (cause == EWOULDBLOCK)
    throw Failure(ErrorCode::already_exists, "another server is using it; stop that one, or choose another file");
  throw Failure(ErrorCode::io, "cannot lock " + path + ": " + std::generic_category().message(cause));
}

void FileLock::release() {
  if (file_ >= 0) close(std::exchange(file_, -1));
}

void require_written(bool success, const std::string& path) {
  if (!success) throw Failure(ErrorCode::io, "cannot write " + path + ": " + std::generic_category().message(errno));
}

std::error_code fault_in_making(const std::string& path) {
  std::error_code ignored;
  const std::string folder = (native_path(path).parent_path() / ".").string();
  const bool works = std::filesystem::exists(native_path(path), ignored) || access(folder.c_str(), W_OK) == 0;
  return {works ? 0 : errno, std::generic_category()};
}

NewFile::NewFile(const std::string& path) : path_(path), temp_path_(path + ".part" + std::to_string(getpid())) {
  require_absent();
  require_written(create_private(temp_path_), path_);
}

NewFile::~NewFile() { std::remove(temp_path_.c_str()); }

void NewFile::finish() {
  require_written(sync_to_disk(temp_path_), path_);
  require_absent();
  require_written(std::rename(temp_path_.c_str(), path_.c_str()) == 0, path_);
  // Not every system can sync a folder.
  sync_to_disk((native_path(path_).parent_path() / ".").string());
}

void NewFile::require_absent() const {
  std::error_code ignored;
  if (std::filesystem::exists(native_path(path_), ignored))
    throw Failure(ErrorCode::already_exists, path_ + " exists; remove it, or choose another name");
}

}  // namespace tandem::store
