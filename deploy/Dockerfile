# From the repository's root: docker build -f deploy/Dockerfile -t drench-apply .
FROM rust:1.95-alpine AS build
RUN apk add --no-cache build-base
WORKDIR /drench
COPY . .
RUN cargo build --profile dist --locked --no-default-features --features apply --bin drench-apply

FROM alpine:3.23
# sops and gnupg open encrypted objects, and tini reaps the agents that gpg leaves.
RUN apk add --no-cache ca-certificates gnupg sops tini
COPY --from=build /drench/target/dist/drench-apply /usr/local/bin/
USER 65532:65532
ENV HOME=/tmp
ENTRYPOINT ["/sbin/tini", "--", "drench-apply"]
