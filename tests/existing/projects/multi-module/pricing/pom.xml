<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>com.acme.shop</groupId>
    <artifactId>shop</artifactId>
    <version>${revision}</version>
  </parent>
  <artifactId>pricing</artifactId>

  <dependencies>
    <dependency>
      <groupId>com.acme.shop</groupId>
      <artifactId>common</artifactId>
    </dependency>
    <dependency>
      <groupId>org.apache.camel</groupId>
      <artifactId>camel-core</artifactId>
    </dependency>
  </dependencies>
</project>
