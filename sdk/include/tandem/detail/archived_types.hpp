#pragma once

// How the archives tell a game's own structs, which may gain members, from everything else.

#include <array>
#include <chrono>
#include <memory>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>

#include <cereal/cereal.hpp>

// Of <cereal/types/memory.hpp>, which is slow to compile.
namespace cereal::memory_detail {
template <class T>
struct PtrWrapper;
template <class Archive, class T>
struct LoadAndConstructLoadWrapper;
}  // namespace cereal::memory_detail

namespace tandem::detail {

template <class T, template <class...> class Template>
inline constexpr bool is_instance_of = false;
template <class... Args, template <class...> class Template>
inline constexpr bool is_instance_of<Template<Args...>, Template> = true;

template <class T, template <class...> class... Templates>
concept InstanceOf = (is_instance_of<T, Templates> || ...);

/// What cereal puts around a value. It is no level of nesting.
template <class T>
concept Wrapper = InstanceOf<T, cereal::NameValuePair, cereal::SizeTag, cereal::BinaryData, cereal::MapItem,
                             cereal::memory_detail::PtrWrapper>;

/// The standard types and Tandem's own, which never gain a member. This list is part of the saved format.
template <class T>
inline constexpr bool has_fixed_members = InstanceOf<T, std::pair, std::tuple, std::optional, std::variant,
                                                     std::unique_ptr, std::chrono::duration, std::chrono::time_point> ||
                                          std::is_same_v<T, std::monostate>;
template <class T, std::size_t size>
inline constexpr bool has_fixed_members<std::array<T, size>> = true;

template <class T>
inline constexpr bool is_container = false;
template <template <class...> class Container, class... Args>
inline constexpr bool is_container<Container<Args...>> = requires { typename Container<Args...>::allocator_type; };

template <class T, class Output>
concept SerializesItself =
    cereal::traits::has_member_serialize<T, Output>::value ||
    cereal::traits::has_member_versioned_serialize<T, Output>::value ||
    cereal::traits::has_member_save<T, Output>::value || cereal::traits::has_member_versioned_save<T, Output>::value;

template <class T, class Output>
concept SavedAsOneValue = cereal::traits::has_member_save_minimal<T, Output>::value ||
                          cereal::traits::has_non_member_save_minimal<T, Output>::value;

/// A class that a later build may give more members.
template <class T, class Output>
concept GameStruct = std::is_class_v<T> && !Wrapper<T> && !has_fixed_members<T> &&
                     (!is_container<T> || SerializesItself<T, Output>)&&!SavedAsOneValue<T, Output>;

template <class T>
constexpr void require_safe_to_read() {
  static_assert(!InstanceOf<T, std::shared_ptr, std::weak_ptr, cereal::DeferredData>,
                "cereal does not check the type of a shared pointer that it reads, so a sender could forge one: "
                "use a unique_ptr, an optional or an index in place of shared_ptr, weak_ptr and cereal::defer");
  if constexpr (InstanceOf<T, std::unique_ptr>) {
    static_assert(!std::is_polymorphic_v<typename T::element_type>,
                  "a polymorphic pointer lets a sender choose the class that is built: use a std::variant");
  }
}

}  // namespace tandem::detail
