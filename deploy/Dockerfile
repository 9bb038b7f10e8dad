# From the project's root: docker build -f deploy/Dockerfile -t tandem-server .

FROM debian:12-slim AS build
WORKDIR /tandem
COPY . .
RUN ./dev build tandem-server && strip build/release/bin/tandem-server

FROM debian:12-slim
RUN apt-get update \
 && apt-get install -y --no-install-recommends \
      libbox2d2 libcpp-httplib0.11 libcsv3 libenet7 libfmt9 libpq5 libsodium23 libspdlog1.10 libsqlite3-0 libtomlplusplus3 \
      libmicrohttpd12 libwebsockets17 \
 && rm -rf /var/lib/apt/lists/* \
 && install -d -o 10001 -g 10001 /var/lib/tandem
COPY --from=build /tandem/build/release/bin/tandem-server /usr/bin/
COPY notices /usr/share/doc/tandem/notices
COPY deploy/world.toml deploy/ball.toml /etc/tandem/

USER 10001:10001
WORKDIR /var/lib/tandem
VOLUME /var/lib/tandem
# It does not start until it is also told who may join: --ticket-key FILE, or --allow-anonymous.
# The world file overrides these defaults.
ENV TANDEM_WORLD_FILE=/etc/tandem/world.toml TANDEM_DEFAULT_STORE=/var/lib/tandem/world.db \
    TANDEM_DEFAULT_LISTEN="[::]:7777" TANDEM_DEFAULT_LOG_FORMAT=json
EXPOSE 7777/udp
ENTRYPOINT ["tandem-server"]
