#include <tandem/archive.hpp>

namespace tandem {

void InputArchive::skip_lacking(void* /*member*/) {
  // Without a bound, a `load` that loops over a count from its input would never run out of bytes.
  constexpr int most_lacking = 256;
  require(++lacking_ <= most_lacking, "the bytes end too early");
}

}  // namespace tandem
