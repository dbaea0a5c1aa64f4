<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.troupe</groupId>
    <artifactId>troupe-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>troupe-tune-actors</artifactId>
  <description>Hyper-parameter search: the trial actor, the experiment core, searchers and schedulers.</description>

  <dependencies>
    <dependency>
      <groupId>dev.troupe</groupId>
      <artifactId>troupe-cluster-node</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.troupe</groupId>
      <artifactId>troupe-programs</artifactId>
    </dependency>
    <dependency>
      <groupId>org.apache.commons</groupId>
      <artifactId>commons-rng-simple</artifactId>
      <version>1.7</version>
    </dependency>
    <dependency>
      <groupId>org.apache.commons</groupId>
      <artifactId>commons-statistics-distribution</artifactId>
      <version>1.3</version>
    </dependency>
    <dependency>
      <groupId>org.ejml</groupId>
      <artifactId>ejml-ddense</artifactId>
      <version>0.46.1</version>
    </dependency>
  </dependencies>
</project>
