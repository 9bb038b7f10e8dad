#!/usr/bin/python3
"""Prints, as JSON, one session of Noise_NX_25519_ChaChaPoly_SHA256 as dissononce runs it. The argument is a seed."""

import json
import random
import sys

from dissononce.dh.private import PrivateKey  # type: ignore[import]
from dissononce.extras.dh.dangerous.dh_nogen import NoGenDH  # type: ignore[import]
from dissononce.extras.meta.protocol.factory import NoiseProtocolFactory  # type: ignore[import]


def main() -> None:
    seed = int(sys.argv[1])
    draw = random.Random(seed)
    keys = {name: draw.randbytes(32) for name in ("init_ephemeral", "resp_ephemeral", "resp_static")}
    prologue, *payloads = (draw.randbytes(draw.randrange(1200) if seed else 0) for _ in range(7))

    protocol = NoiseProtocolFactory().get_noise_protocol("Noise_NX_25519_ChaChaPoly_SHA256")
    client = protocol.create_handshakestate(dh=NoGenDH(protocol.dh, PrivateKey(keys["init_ephemeral"])))
    server = protocol.create_handshakestate(dh=NoGenDH(protocol.dh, PrivateKey(keys["resp_ephemeral"])))
    client.initialize(protocol.pattern, True, prologue)
    identity = protocol.dh.generate_keypair(PrivateKey(keys["resp_static"]))
    server.initialize(protocol.pattern, False, prologue, s=identity)

    hello, welcome = bytearray(), bytearray()
    client.write_message(payloads[0], hello)
    server.read_message(bytes(hello), bytearray())
    ciphers = server.write_message(payloads[1], welcome)
    ciphertexts = [hello, welcome] + [ciphers[i % 2].encrypt_with_ad(b"", text) for i, text in enumerate(payloads[2:])]

    messages = [{"payload": plain.hex(), "ciphertext": sealed.hex()} for plain, sealed in zip(payloads, ciphertexts)]
    session = {name: key.hex() for name, key in keys.items()}
    print(json.dumps({**session, "prologue": prologue.hex(), "messages": messages}))


if __name__ == "__main__":
    main()
