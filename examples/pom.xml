<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.troupe</groupId>
    <artifactId>troupe-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>troupe-examples</artifactId>
  <description>Programs of one file each, for troupe run.</description>

  <properties>
    <!-- A program of one file needs no package. -->
    <errorprone.flags>-Xplugin:ErrorProne -Xep:DefaultPackage:OFF</errorprone.flags>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.troupe</groupId>
      <artifactId>troupe-api</artifactId>
    </dependency>
  </dependencies>

  <build>
    <sourceDirectory>.</sourceDirectory>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <configuration>
          <includes>
            <include>*.java</include>
          </includes>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
