# An image from a headless archive of `./run package`. Apptainer runs it too: see docs/install.md.
#   docker build -f packaging/Dockerfile --build-arg BACKEND=cuda -t stagecraft build/packages
FROM rockylinux/rockylinux:8-minimal
ARG BACKEND=cpu
ADD stagecraft-*-${BACKEND}-headless.tar.gz /opt/
RUN ln -s /opt/stagecraft-*/bin/stagecraft /usr/local/bin/stagecraft && stagecraft --version
# The NVIDIA container runtime mounts the host's driver.
ENV NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility
ENTRYPOINT ["stagecraft"]
