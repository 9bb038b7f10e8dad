// Registers the class Tandem, which has only static methods and constants.

#include <tandem/tandem.h>

#include "calls.hpp"
#include "interface.hpp"

namespace tandem::godot {
namespace {

constexpr const char* class_name = "Tandem";
// Of Godot's PropertyUsageFlags.
constexpr std::uint32_t usage_default = 6;
constexpr std::uint32_t usage_class_is_enum = 1 << 16;
constexpr std::uint32_t usage_nil_is_variant = 1 << 17;

void call_method(void* method, GDExtensionClassInstancePtr, const GDExtensionConstVariantPtr* arguments,
                 GDExtensionInt count, GDExtensionVariantPtr result, GDExtensionCallError* error) {
  const ScriptArguments given(reinterpret_cast<const Variant* const*>(arguments), count);
  *static_cast<Variant*>(result) = (*static_cast<const Method*>(method))(given);
  error->error = GDEXTENSION_CALL_OK;
}

void add_method(GDExtensionClassLibraryPtr library, const StringName& owner, const Method& method) {
  StringName name(method.name);
  StringName unnamed;
  StringName enumeration(method.result ? "" : "Error");
  String no_hint;
  GDExtensionPropertyInfo result{.type = static_cast<GDExtensionVariantType>(method.result.value_or(Type::integer)),
                                 .name = &unnamed,
                                 .class_name = &enumeration,
                                 .hint_string = &no_hint,
                                 .usage = usage_default | (method.result ? usage_nil_is_variant : usage_class_is_enum)};
  const GDExtensionClassMethodInfo info{.name = &name,
                                        .method_userdata = const_cast<Method*>(&method),
                                        .call_func = call_method,
                                        .method_flags = GDEXTENSION_METHOD_FLAG_STATIC | GDEXTENSION_METHOD_FLAG_VARARG,
                                        .has_return_value = 1,
                                        .return_value_info = &result};
  GODOT(ClassdbRegisterExtensionClassMethod, classdb_register_extension_class_method)(library, &owner, &info);
}

void initialize(void* library, GDExtensionInitializationLevel level) {
  if (level != GDEXTENSION_INITIALIZATION_SCENE) return;
  open_context();
  const StringName name(class_name);
  const StringName parent("Object");
  const GDExtensionClassCreationInfo5 info{.is_abstract = 1, .is_exposed = 1};
  GODOT(ClassdbRegisterExtensionClass5, classdb_register_extension_class5)(library, &name, &parent, &info);
  for (const Method& method : methods()) add_method(library, name, method);

  const auto add_constant = [&](const char* called, GDExtensionInt value) {
    const StringName no_enum;
    const StringName constant(called);
    const auto add =
        GODOT(ClassdbRegisterExtensionClassIntegerConstant, classdb_register_extension_class_integer_constant);
    add(library, &name, &no_enum, &constant, value, 0);
  };
#define GODOT_CONSTANT(constant) add_constant(#constant, TANDEM_##constant);
#include "constants.inc"
}

void deinitialize(void* library, GDExtensionInitializationLevel level) {
  if (level != GDEXTENSION_INITIALIZATION_SCENE) return;
  const StringName name(class_name);
  GODOT(ClassdbUnregisterExtensionClass, classdb_unregister_extension_class)(library, &name);
  close_context();
}

}  // namespace
}  // namespace tandem::godot

extern "C" GDExtensionBool tandem_godot_init(GDExtensionInterfaceGetProcAddress get_proc_address,
                                             GDExtensionClassLibraryPtr library,
                                             GDExtensionInitialization* initialization) {
  tandem::godot::get_proc_address = get_proc_address;
  *initialization = {GDEXTENSION_INITIALIZATION_SCENE, library, tandem::godot::initialize, tandem::godot::deinitialize};
  return 1;
}
