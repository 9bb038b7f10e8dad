#pragma once

#include "transport/address.hpp"
#include "transport/open.hpp"

namespace tandem::transport {

Result<std::unique_ptr<Transport>> listen_in_memory(const Address& address, const ListenSettings& settings,
                                                    const ServerSecretKey& key);
Result<std::unique_ptr<Transport>> connect_in_memory(const Address& address, const ConnectSettings& settings);

}  // namespace tandem::transport
