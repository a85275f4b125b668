# The lab's tools for macOS and Windows. devcontainer.json lifts Docker's limits on gdb and the sanitizers.
FROM debian:12
COPY .ci/install-packages /lab/.ci/
COPY main/find-python /lab/main/
RUN /lab/.ci/install-packages lab debug engine \
 && apt-get -qq install -y --no-install-recommends ca-certificates clangd git make sudo \
 && useradd --create-home --shell /bin/bash student \
 && echo 'student ALL=(ALL) NOPASSWD: ALL' > /etc/sudoers.d/student
