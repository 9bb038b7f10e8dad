#include "variant.hpp"

#include <utility>
#include <vector>

#include "interface.hpp"

namespace tandem::godot {
namespace {

constexpr GDExtensionVariantType native(Type type) { return static_cast<GDExtensionVariantType>(type); }

static_assert(native(Type::vector3) == GDEXTENSION_VARIANT_TYPE_VECTOR3 &&
              native(Type::quaternion) == GDEXTENSION_VARIANT_TYPE_QUATERNION &&
              native(Type::string_name) == GDEXTENSION_VARIANT_TYPE_STRING_NAME &&
              native(Type::object) == GDEXTENSION_VARIANT_TYPE_OBJECT &&
              native(Type::packed_vector3) == GDEXTENSION_VARIANT_TYPE_PACKED_VECTOR3_ARRAY);

}  // namespace

Variant::Variant(Type type) {
  GDExtensionCallError error{};
  GODOT(VariantConstruct, variant_construct)(native(type), this, nullptr, 0, &error);
}

Variant::Variant(Type type, const void* bytes) {
  const auto construct = GODOT(GetVariantFromTypeConstructor, get_variant_from_type_constructor)(native(type));
  construct(this, const_cast<void*>(bytes));
}

Variant::Variant(std::string_view utf8) {
  String string;
  GODOT(StringNewWithUtf8CharsAndLen2, string_new_with_utf8_chars_and_len2)(&string, utf8.data(), std::ssize(utf8));
  *this = Variant(Type::string, &string);
}

Variant::Variant(const Variant& other) { GODOT(VariantNewCopy, variant_new_copy)(this, &other); }

Variant::Variant(Variant&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}

Variant& Variant::operator=(Variant other) noexcept {
  std::swap(bytes_, other.bytes_);
  return *this;
}

Variant::~Variant() { GODOT(VariantDestroy, variant_destroy)(this); }

Variant Variant::sized(Type type, std::size_t size) {
  Variant array(type);
  if (array.call("resize", {integer(static_cast<std::int64_t>(size))}).is_true()) throw std::bad_alloc();
  return array;
}

Variant Variant::object(std::uint64_t instance_id) {
  GDExtensionObjectPtr found = GODOT(ObjectGetInstanceFromId, object_get_instance_from_id)(instance_id);
  return found != nullptr ? Variant(Type::object, &found) : Variant();
}

Type Variant::type() const { return static_cast<Type>(GODOT(VariantGetType, variant_get_type)(this)); }

std::string Variant::type_name() const {
  String name;
  GODOT(VariantGetTypeName, variant_get_type_name)(native(type()), &name);
  return Variant(Type::string, &name).text();
}

bool Variant::is_true() const { return GODOT(VariantBooleanize, variant_booleanize)(this) != 0; }

std::string Variant::text() const {
  String string;
  GODOT(VariantStringify, variant_stringify)(this, &string);
  const auto encode = GODOT(StringToUtf8Chars, string_to_utf8_chars);
  std::string utf8(encode(&string, nullptr, 0), '\0');
  encode(&string, utf8.data(), std::ssize(utf8));
  return utf8;
}

std::uint64_t Variant::instance_id() const {
  return GODOT(VariantGetObjectInstanceId, variant_get_object_instance_id)(this);
}

Variant Variant::call(const char* method, std::initializer_list<Variant> arguments) const {
  std::vector<GDExtensionConstVariantPtr> pointers;
  for (const Variant& argument : arguments) pointers.push_back(&argument);
  const StringName name(method);
  Variant result;
  GDExtensionCallError error{};
  const auto invoke = GODOT(VariantCall, variant_call);
  invoke(const_cast<Variant*>(this), &name, pointers.data(), std::ssize(pointers), &result, &error);
  if (error.error != GDEXTENSION_CALL_OK)
    throw Misuse(text() + " has no method " + method + " of " + std::to_string(arguments.size()) + " such arguments");
  return result;
}

Variant Variant::get(const Variant& key) const {
  Variant result;
  GDExtensionBool is_valid = 0;
  GODOT(VariantGet, variant_get)(this, &key, &result, &is_valid);
  return is_valid != 0 ? result : Variant();
}

void Variant::set(const Variant& key, const Variant& value) {
  GDExtensionBool is_valid = 0;
  GODOT(VariantSet, variant_set)(this, &key, &value, &is_valid);
}

void* Variant::contents() const {
  return GODOT(GetVariantGetInternalPtrFunc,
               variant_get_ptr_internal_getter)(native(type()))(const_cast<Variant*>(this));
}

void* Variant::first_element(bool to_write) const {
  static constexpr std::array names{"array",
                                    "packed_byte_array",
                                    "packed_int32_array",
                                    "packed_int64_array",
                                    "packed_float32_array",
                                    "packed_float64_array",
                                    "packed_string_array",
                                    "packed_vector2_array",
                                    "packed_vector3_array"};
  // The functions differ only in the type that their result points to. One that writes first unshares the array.
  const std::string name = names.at(native(type()) - native(Type::array));
  const std::string function = name + (to_write ? "_operator_index" : "_operator_index_const");
  return look_up<GDExtensionInterfaceArrayOperatorIndex>(function.c_str())(contents(), 0);
}

void report_error(const char* text, const char* function) { GODOT(PrintError, print_error)(text, function, "", 0, 0); }

void report_warning(const char* text) { GODOT(PrintWarning, print_warning)(text, "Tandem", "", 0, 0); }

}  // namespace tandem::godot
