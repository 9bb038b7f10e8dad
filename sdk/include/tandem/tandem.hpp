#pragma once

// Tandem's core. <tandem/cereal.hpp> is separate, because it needs exceptions and RTTI.

#include <tandem/actions.hpp>
#include <tandem/change_set.hpp>
#include <tandem/client.hpp>
#include <tandem/entity_manager.hpp>
#include <tandem/memory_network.hpp>
#include <tandem/server.hpp>
