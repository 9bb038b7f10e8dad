#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "motion/input_format.hpp"

namespace tandem::motion {

/// Turns a client's inputs into those of a server whose build has more fields, or fewer.
class InputTranslator {
 public:
  /// Each is the bytes of an InputLayout. Fails unless they differ only by fields at the ends of structs.
  static Result<InputTranslator> between(std::string_view own, std::string_view servers);

  std::string translate(std::string_view input) const;
  /// The server's.
  const InputFormat& format() const { return format_; }

 private:
  struct SharedField {
    std::size_t from, to, size;
  };

  InputFormat format_;
  std::vector<SharedField> shared_;
};

}  // namespace tandem::motion
