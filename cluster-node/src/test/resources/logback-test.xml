<configuration>
  <appender name="console" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder>
      <pattern>%d{HH:mm:ss.SSS} %level %logger{20} %msg%n</pattern>
    </encoder>
  </appender>
  <root level="${log.level:-WARN}">
    <appender-ref ref="console"/>
  </root>
</configuration>
