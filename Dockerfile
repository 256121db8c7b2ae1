# One image for the dashboard ("serve") and for workers ("worker"). See docs/deployment.md.
FROM node:24-bookworm-slim AS build
WORKDIR /source
COPY . .
RUN npm ci --ignore-scripts
# The package holds the built program, and its installation none of the tools that built it.
RUN node --input-type=module --eval 'await (await import("./server/launcher/prepare.mjs")).prepare({ dashboard: true })' \
  && npm pack --ignore-scripts \
  && npm install --global --prefix /opt/muster --ignore-scripts ./muster-*.tgz

FROM node:24-bookworm-slim
# Agents' commands run in this image, so add the tools that your projects need.
RUN apt-get update \
  && apt-get install --yes --no-install-recommends bubblewrap ca-certificates git git-lfs openssh-client procps tini \
  && rm -rf /var/lib/apt/lists/* \
  && install --directory --owner node --group node --mode 700 /data
COPY --from=build /opt/muster /opt/muster
ENV PATH=/opt/muster/bin:$PATH MUSTER_HOME=/data
USER node
WORKDIR /home/node
VOLUME /data
EXPOSE 4780 4781
# An init collects the processes that agents' commands leave behind.
ENTRYPOINT ["tini", "--", "muster"]
CMD ["serve", "--host", "0.0.0.0"]
