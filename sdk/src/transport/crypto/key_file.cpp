#include "transport/crypto/key_file.hpp"

#include <fcntl.h>
#ifdef _WIN32
#include <io.h>
#include <sys/stat.h>
#endif

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <system_error>

#include <tandem/secret_file.hpp>

#include "base/native_path.hpp"
#include "transport/crypto/sodium.hpp"

namespace tandem::transport {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_file_size = 4096;

std::error_code last_error() { return {errno, std::generic_category()}; }

Error failure(const char* action, const std::string& path, std::error_code cause) {
  return {ErrorCode::io, std::string("cannot ") + action + ' ' + path + ": " + cause.message()};
}

#ifdef _WIN32
bool others_have_rights(const std::string& /*path*/) { return false; }

std::FILE* create(const std::string& path, Secrecy /*secrecy*/) {
  const int file = _wopen(native_path(path).c_str(), _O_WRONLY | _O_CREAT | _O_EXCL | _O_BINARY, _S_IREAD | _S_IWRITE);
  return file < 0 ? nullptr : _fdopen(file, "wb");
}
#else
/// The group may read, because that is how Kubernetes and systemd hand a secret that root owns to a service.
bool others_have_rights(const std::string& path) {
  std::error_code ignored;  // The permissions are then `unknown`, which has every bit set.
  return (fs::status(path, ignored).permissions() & (fs::perms::group_write | fs::perms::others_all)) !=
         fs::perms::none;
}

std::FILE* create(const std::string& path, Secrecy secrecy) {
  const int file =
      open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, secrecy == Secrecy::secret ? 0600 : 0644);
  return file < 0 ? nullptr : fdopen(file, "w");
}
#endif

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  constexpr std::string_view space = " \t\r\n";
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  const std::size_t first = text.find_first_not_of(space);
  return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(space) + 1 - first);
}

Result<std::string> read_key_file(const std::string& path, Secrecy secrecy) {
  if (std::error_code ignored; fs::is_directory(native_path(path), ignored))  // libc++ would read it as empty.
    return failure("read", path, std::make_error_code(std::errc::is_a_directory));
  std::ifstream file(native_path(path), std::ios::binary);
  std::string text(max_file_size + 1, '\0');
  file.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (!file.is_open() || file.bad()) return failure("read", path, last_error());
  text.resize(static_cast<std::size_t>(file.gcount()));

  if (secrecy == Secrecy::secret && others_have_rights(path)) {
    return Error{ErrorCode::invalid_argument, path +
                                                  " holds a secret, but every user can read it or others can change "
                                                  "it; restrict it with chmod 600, or 440 to share it with its group"};
  }
  if (text.size() > max_file_size)
    return Error{ErrorCode::malformed, path + " is too long to be a key, ticket or token"};
  if (text.find('\0') != std::string::npos) {
    return Error{ErrorCode::malformed, path + " is binary or UTF-16; save it as UTF-8 or ASCII text"};
  }
  return std::string(trim(text));
}

Result<void> create_key_file(const std::string& path, std::string_view text, Secrecy secrecy) {
  std::FILE* file = create(path, secrecy);
  if (!file && errno == EEXIST) {
    return Error{ErrorCode::already_exists, path + " exists and is left as it is; remove it or choose another name"};
  }
  if (!file) return failure("create", path, last_error());

  const bool written = std::fwrite(text.data(), 1, text.size(), file) == text.size() && std::fputc('\n', file) != EOF;
  if (std::fclose(file) == 0 && written) return {};
  const Error error = failure("write", path, last_error());
  std::error_code ignored;
  fs::remove(native_path(path), ignored);
  return error;
}

Result<void> replace_key_file(const std::string& path, std::string_view text, Secrecy secrecy,
                              bool (*replaceable)(std::string_view)) {
  const auto old = read_key_file(path, Secrecy::open);
  if (!old || !replaceable(*old)) return create_key_file(path, text, secrecy);

  start_sodium();
  const std::string draft = path + '.' + std::to_string(randombytes_random());
  if (auto created = create_key_file(draft, text, secrecy); !created) return created;
  std::error_code error;
  fs::rename(native_path(draft), native_path(path), error);
  if (!error) return {};
  std::error_code ignored;
  fs::remove(native_path(draft), ignored);
  return failure("replace", path, error);
}

}  // namespace tandem::transport

namespace tandem {

Result<std::string> read_secret_file(const std::string& path) {
  return transport::read_key_file(path, transport::Secrecy::secret);
}

Result<void> create_secret_file(const std::string& path, std::string_view text) {
  return transport::create_key_file(path, text, transport::Secrecy::secret);
}

}  // namespace tandem
