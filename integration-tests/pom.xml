<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.troupe</groupId>
    <artifactId>troupe-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>troupe-integration-tests</artifactId>
  <description>Tests of the whole system.</description>

  <properties>
    <maven.install.skip>true</maven.install.skip>
  </properties>

  <dependencies>
    <!-- Only for the order of the build: some tests run examples, with the libraries that their module fetches. -->
    <dependency>
      <groupId>dev.troupe</groupId>
      <artifactId>troupe-examples</artifactId>
      <version>${project.version}</version>
      <type>pom</type>
      <scope>test</scope>
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>dev.troupe</groupId>
      <artifactId>troupe-testkit</artifactId>
      <scope>test</scope>
    </dependency>
    <!-- Tests run bin/troupe, which needs this module to be packaged. -->
    <dependency>
      <groupId>dev.troupe</groupId>
      <artifactId>troupe-cli</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.troupe</groupId>
      <artifactId>troupe-kubernetes-provider</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.troupe</groupId>
      <artifactId>troupe-s3-storage</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.troupe</groupId>
      <artifactId>troupe-aws-provider</artifactId>
      <scope>test</scope>
    </dependency>
    <!-- The tests of that provider run in a JVM of their own, inside a network namespace. -->
    <dependency>
      <groupId>org.junit.platform</groupId>
      <artifactId>junit-platform-launcher</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.troupe</groupId>
      <artifactId>troupe-pekko</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.troupe</groupId>
      <artifactId>troupe-distribution</artifactId>
      <version>${project.version}</version>
      <type>pom</type>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
      <version>1.5.0</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <executions>
          <execution>
            <id>default-testCompile</id>
            <configuration>
              <compileSourceRoots>
                <root>${project.build.testSourceDirectory}</root>
                <!-- What the tests of cluster-node and integration-tests share. -->
                <root>${project.basedir}/../cluster-node/src/fixtures/java</root>
              </compileSourceRoots>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <skipIfEmpty>true</skipIfEmpty>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <!-- Half of the tests' time is spent waiting for timeouts and servers. -->
          <forkCount>2</forkCount>
          <!-- The longest classes come early in this order, so the two JVMs end together. Methods are still shuffled. -->
          <runOrder>alphabetical</runOrder>
          <environmentVariables>
            <TROUPE_HOME>${project.build.directory}/troupe-home-${surefire.forkNumber}</TROUPE_HOME>
            <TROUPE_NO_BUILD>1</TROUPE_NO_BUILD>
          </environmentVariables>
          <systemPropertyVariables>
            <checkout>${project.basedir}/..</checkout>
            <version>${project.version}</version>
            <tests.aot>${tests.aot}</tests.aot>
            <maven>${maven.home}</maven>
            <repository>${settings.localRepository}</repository>
          </systemPropertyVariables>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
