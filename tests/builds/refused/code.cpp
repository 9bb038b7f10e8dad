// Each macro turns on one thing that must not compile.

#include <cereal/types/memory.hpp>
#include <cereal/types/vector.hpp>

#include <tandem/cereal.hpp>
#include <tandem/messages.hpp>

namespace tandem::test::refused {

struct Shape {
  virtual ~Shape() = default;
  void serialize(auto& /*archive*/) {}
};

struct Body {
#if defined(SHARED_POINTER)
  std::vector<std::shared_ptr<int>> parts;
#elif defined(WEAK_POINTER)
  std::vector<std::weak_ptr<int>> parts;
#elif defined(POLYMORPHIC_POINTER)
  std::vector<std::unique_ptr<Shape>> parts;
#else
  std::vector<std::unique_ptr<int>> parts;
#endif
  void serialize(auto& archive) { archive(parts); }
};

void handle(ServerMessages& messages) {
  const Command<Body, int> count{"count"};
#if defined(VOID_HANDLER)
  messages.on(count, [](const Request&, const Body&) {});
#elif defined(STATUS_HANDLER)
  messages.on(count, [](const Request&, const Body&) { return Status(); });
#else
  messages.on(count, [](const Request&, const Body& body) { return static_cast<int>(body.parts.size()); });
#endif
}

}  // namespace tandem::test::refused
