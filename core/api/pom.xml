<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.troupe</groupId>
    <artifactId>troupe-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>troupe-api</artifactId>
  <description>The public Java API. It needs only the JDK.</description>

  <properties>
    <javadoc.skip>false</javadoc.skip>
    <!-- So that libraries which are built with Java 17 or 21 can use it. -->
    <maven.compiler.release>17</maven.compiler.release>
  </properties>
</project>
