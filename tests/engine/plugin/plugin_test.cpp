// Loads the C library and unloads it again, as an editor does with a plug-in. This program links none of Tandem.

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#endif
#include <doctest/doctest.h>

#include <chrono>
#include <string>
#include <thread>

#include <tandem/tandem.h>

namespace {

#ifdef _WIN32
void* load() { return LoadLibraryA(TANDEM_C_LIBRARY); }
void* find(void* library, const char* name) {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(library), name));
}
void unload(void* library) { FreeLibrary(static_cast<HMODULE>(library)); }
bool is_loaded() { return GetModuleHandleA(TANDEM_C_LIBRARY) != nullptr; }
#else
void* load() { return dlopen(TANDEM_C_LIBRARY, RTLD_NOW); }
void* find(void* library, const char* name) { return dlsym(library, name); }
void unload(void* library) { dlclose(library); }
bool is_loaded() {
  void* library = dlopen(TANDEM_C_LIBRARY, RTLD_NOW | RTLD_NOLOAD);
  return library != nullptr && dlclose(library) == 0;
}
#endif

/// The library and one context, for as long as this lives.
class Plugin {
 public:
  Plugin() {
    REQUIRE(library_ != nullptr);
    context_ = function<decltype(tandem_open)>("tandem_open")(TANDEM_ABI_VERSION);
  }
  Plugin(const Plugin&) = delete;
  Plugin& operator=(const Plugin&) = delete;
  ~Plugin() {
    function<decltype(tandem_close)>("tandem_close")(context_);
    unload(library_);
  }

  template <class Function, class... Arguments>
  tandem_status call(const char* name, Arguments... arguments) const {
    return function<Function>(name)(context_, arguments...);
  }

 private:
  template <class Function>
  Function* function(const char* name) const {
    return reinterpret_cast<Function*>(find(library_, name));
  }

  void* library_ = load();
  tandem_context* context_ = nullptr;
};

#define CALL(name, ...) plugin.call<decltype(name)>(#name, __VA_ARGS__)

tandem_handle connect_to(const Plugin& plugin, const std::string& address) {
  tandem_handle client = 0;
  REQUIRE(CALL(tandem_client_create, tandem_handle{0}, nullptr, &client) == TANDEM_OK);
  REQUIRE(CALL(tandem_client_connect, client, address.c_str(), nullptr) == TANDEM_OK);
  return client;
}

bool syncs(const Plugin& plugin, tandem_handle server, tandem_handle client) {
  for (int frame = 0; frame < 10'000; ++frame) {
    const tandem_notice* notices = nullptr;
    std::size_t count = 0;
    CALL(tandem_poll, server, &notices, &count);
    CALL(tandem_server_tick, server);
    CALL(tandem_poll, client, &notices, &count);
    for (std::size_t i = 0; i < count; ++i) {
      if (notices[i].type == TANDEM_ON_SYNCED) return true;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return false;
}

TEST_CASE("the library unloads in the middle of a game, and the next one has the same port") {
  std::uint16_t port = 0;
  for (int round = 0; round < 3; ++round) {
    {
      const Plugin plugin;
      CHECK(is_loaded());
      tandem_handle schema = 0;
      tandem_handle server = 0;
      REQUIRE(CALL(tandem_schema_create, &schema) == TANDEM_OK);
      REQUIRE(CALL(tandem_server_create, schema, nullptr, &server) == TANDEM_OK);
      REQUIRE(CALL(tandem_server_listen, server, ("127.0.0.1:" + std::to_string(port)).c_str(), &port) == TANDEM_OK);
      CHECK(syncs(plugin, server, connect_to(plugin, "localhost:" + std::to_string(port))));
      CHECK(CALL(tandem_server_tick, schema) != TANDEM_OK);  // An error, too, must leave nothing behind.
    }
    CHECK_FALSE(is_loaded());
  }
}

}  // namespace
