#pragma once

// Godot's C interface, whose functions are looked up by name.

#include <gdextension_interface.h>

namespace tandem::godot {

/// Set as the extension loads.
inline GDExtensionInterfaceGetProcAddress get_proc_address = nullptr;

template <class Function>
Function look_up(const char* name) {
  return reinterpret_cast<Function>(get_proc_address(name));
}

/// As in `GODOT(VariantDestroy, variant_destroy)(pointer)`. Each place looks its function up once.
#define GODOT(Signature, name)                                                                      \
  ([] {                                                                                             \
    static const auto looked_up = ::tandem::godot::look_up<GDExtensionInterface##Signature>(#name); \
    return looked_up;                                                                               \
  }())

/// A String or a StringName, each of which is one pointer, and null when empty.
template <GDExtensionVariantType type>
struct Text {
  Text() = default;
  explicit Text(const char* name)
    requires(type == GDEXTENSION_VARIANT_TYPE_STRING_NAME)
  {
    GODOT(StringNameNewWithLatin1Chars, string_name_new_with_latin1_chars)(this, name, 0);
  }
  Text(const Text&) = delete;
  Text& operator=(const Text&) = delete;
  ~Text() { GODOT(VariantGetPtrDestructor, variant_get_ptr_destructor)(type)(this); }

  void* pointer = nullptr;
};

using String = Text<GDEXTENSION_VARIANT_TYPE_STRING>;
using StringName = Text<GDEXTENSION_VARIANT_TYPE_STRING_NAME>;

}  // namespace tandem::godot
