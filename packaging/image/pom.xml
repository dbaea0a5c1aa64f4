<?xml version="1.0" encoding="UTF-8"?>
<!-- No module of the build, as it needs a registry. After `mvn package`: mvn -f packaging/image package jib:build -Dimage=NAME -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.troupe</groupId>
    <artifactId>troupe-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>troupe-image</artifactId>
  <description>The container image.</description>

  <properties>
    <maven.install.skip>true</maven.install.skip>
    <!-- It needs bash and a whole JDK, as `troupe run` compiles source files. -->
    <image.base>eclipse-temurin:25-jdk</image.base>
    <!-- A folder of more files for the image's root. Those in a folder named bin can be run. -->
    <image.files>${project.basedir}/root</image.files>
    <checkout>${project.basedir}/../..</checkout>
  </properties>

  <build>
    <plugins>
      <plugin>
        <groupId>com.google.cloud.tools</groupId>
        <artifactId>jib-maven-plugin</artifactId>
        <version>3.5.2</version>
        <configuration>
          <!-- This module's jar is empty. The command is laid out as in the archive, with the providers off its class path. -->
          <containerizingMode>packaged</containerizingMode>
          <from>
            <image>${image.base}</image>
          </from>
          <to>
            <image>troupe:0.1.0</image>
          </to>
          <container>
            <entrypoint>/opt/troupe/bin/troupe</entrypoint>
            <args>--help</args>
            <mainClass>dev.troupe.internal.cli.Main</mainClass>
            <!-- A number, so that Kubernetes can tell that it is not root. -->
            <user>10001:10001</user>
            <workingDirectory>/home/troupe</workingDirectory>
            <ports>7400-7403</ports>
            <environment>
              <HOME>/home/troupe</HOME>
              <!-- The cache would be built again in each container, and lost with it. -->
              <TROUPE_NO_AOT>1</TROUPE_NO_AOT>
            </environment>
          </container>
          <extraDirectories>
            <paths>
              <path>
                <from>${image.files}</from>
              </path>
              <path>
                <from>${checkout}/cli/target</from>
                <into>/opt/troupe/libexec</into>
                <includes>troupe.jar,lib/**,providers/**</includes>
              </path>
              <path>
                <from>${checkout}/bin</from>
                <into>/opt/troupe/bin</into>
                <includes>troupe,jdk.bash</includes>
              </path>
              <path>
                <from>${checkout}/examples</from>
                <into>/opt/troupe/examples</into>
                <includes>*.java</includes>
              </path>
              <path>
                <from>${project.basedir}/root</from>
              </path>
            </paths>
            <permissions>
              <permission>
                <file>{**/bin/*,**/ld-*.so*,**/jspawnhelper}</file>
                <mode>755</mode>
              </permission>
              <!-- Jib's files are root's, and a platform may run the image as a user of its own choice. -->
              <permission>
                <file>/home/troupe</file>
                <mode>777</mode>
              </permission>
            </permissions>
          </extraDirectories>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
