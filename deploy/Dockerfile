# From the root of a checkout: docker build -f deploy/Dockerfile -t troupe:0.1.0 .

FROM maven:3-eclipse-temurin-25 AS build
WORKDIR /src
COPY . .
RUN mvn -B -ntp -Dmaven.test.skip -pl cli -am package

# A whole JDK, as `troupe run` compiles source files.
FROM eclipse-temurin:25-jdk
RUN apt-get update \
    && apt-get install -y --no-install-recommends tini \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 10001 troupe \
    && useradd --uid 10001 --gid troupe --create-home troupe \
    && ln -s /opt/troupe/bin/troupe /usr/local/bin/troupe
COPY --from=build /src/bin /opt/troupe/bin
COPY --from=build /src/cli/target/troupe.jar /opt/troupe/cli/target/troupe.jar
COPY --from=build /src/cli/target/lib /opt/troupe/cli/target/lib
COPY --from=build /src/cli/target/providers /opt/troupe/cli/target/providers

# An AOT cache would be built again in each container, and lost with it.
ENV TROUPE_NO_BUILD=1 TROUPE_NO_AOT=1 TROUPE_HOME=/home/troupe/.troupe
# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
WORKDIR /home/troupe
EXPOSE 7400-7403
# tini reaps the processes that tasks leave behind, which a JVM with process id 1 would not.
ENTRYPOINT ["tini", "--", "troupe"]
CMD ["--help"]
