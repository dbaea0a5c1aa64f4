<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.troupe</groupId>
    <artifactId>troupe-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>troupe-cluster-node</artifactId>
  <description>A node: its membership, journal, workers and gRPC.</description>

  <dependencies>
    <dependency>
      <groupId>dev.troupe</groupId>
      <artifactId>troupe-placement</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.troupe</groupId>
      <artifactId>troupe-autoscaler-actor</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.troupe</groupId>
      <artifactId>troupe-object-store</artifactId>
    </dependency>
    <dependency>
      <groupId>org.apache.pekko</groupId>
      <artifactId>pekko-cluster-typed_2.13</artifactId>
      <exclusions>
        <!-- Only durable distributed data needs it. -->
        <exclusion>
          <groupId>org.lmdbjava</groupId>
          <artifactId>lmdbjava</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>org.apache.pekko</groupId>
      <artifactId>pekko-cluster-sharding-typed_2.13</artifactId>
      <exclusions>
        <!-- Only durable distributed data needs it. -->
        <exclusion>
          <groupId>org.lmdbjava</groupId>
          <artifactId>lmdbjava</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>org.apache.pekko</groupId>
      <artifactId>pekko-persistence-typed_2.13</artifactId>
    </dependency>
    <dependency>
      <groupId>org.apache.pekko</groupId>
      <artifactId>pekko-persistence-jdbc_2.13</artifactId>
    </dependency>
    <dependency>
      <groupId>org.apache.pekko</groupId>
      <artifactId>pekko-grpc-runtime_2.13</artifactId>
      <exclusions>
        <!-- Netty loads native code, for which the JDK warns a driver; gRPC's OkHttp transport dials instead. -->
        <exclusion>
          <groupId>io.grpc</groupId>
          <artifactId>grpc-netty-shaded</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>io.grpc</groupId>
      <artifactId>grpc-okhttp</artifactId>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-databind</artifactId>
    </dependency>
    <dependency>
      <groupId>com.h2database</groupId>
      <artifactId>h2</artifactId>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>org.postgresql</groupId>
      <artifactId>postgresql</artifactId>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-api</artifactId>
    </dependency>
    <dependency>
      <groupId>ch.qos.logback</groupId>
      <artifactId>logback-classic</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
