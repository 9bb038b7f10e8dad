find_package(nlohmann_json REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(Threads REQUIRED)

set(fleet ../fleet/arrivals.cpp ../fleet/directory.cpp ../fleet/hand_offs.cpp ../fleet/listing.cpp ../fleet/users.cpp
          ../fleet/offline_users.cpp ../fleet/zone.cpp)
set(saving backup.cpp change_tracker.cpp database.cpp files.cpp lease.cpp record.cpp save.cpp saver.cpp sqlite.cpp
           tables.cpp wal.cpp worker.cpp)
if(TANDEM_POSTGRESQL)
  list(APPEND saving postgresql.cpp postgresql_url.cpp)
  set(libpq PostgreSQL::PostgreSQL)
else()
  list(APPEND saving no_postgresql.cpp)
endif()
set(json export.cpp import.cpp json_value.cpp spawn_rows.cpp)
file(GLOB content CONFIGURE_DEPENDS ../content/*.cpp)

add_library(tandem_store STATIC ${content} ${fleet} ${saving} ${json})
add_library(tandem::store ALIAS tandem_store)
tandem_configure(tandem_store)
set_target_properties(tandem_store PROPERTIES EXPORT_NAME store UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(${fleet} ${saving} PROPERTIES UNITY_GROUP saving)
set_source_files_properties(${content} PROPERTIES UNITY_GROUP content)
set_source_files_properties(${json} PROPERTIES UNITY_GROUP json)
target_include_directories(tandem_store PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/server/include>
                                        PRIVATE .. ${PROJECT_SOURCE_DIR}/sdk/src)
target_link_libraries(tandem_store PUBLIC tandem::tandem tandem::data
                      PRIVATE nlohmann_json::nlohmann_json ${libpq} SQLite::SQLite3 Threads::Threads)

if(TANDEM_INSTALL)
  install(TARGETS tandem_store EXPORT tandem-dedicated-targets ARCHIVE COMPONENT sdk)
endif()
