# From the project's root:
#   ./dev package tarball
#   docker build -f deploy/Dockerfile -t faro:0.1.0 .
FROM debian:12-slim
# Python is for `faro apply` and Streaming scripts, and cloudpickle for the Python package's functions.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates python3 python3-cloudpickle \
    && rm -rf /var/lib/apt/lists/* && useradd --uid 10001 faro
# ADD extracts the tarball, whose only entry at the top is faro/.
ADD build/dist/faro-0.1.0-linux-*.tar.gz /opt/
ENV PATH=/opt/faro/bin:$PATH
USER 10001
ENTRYPOINT ["faro"]
