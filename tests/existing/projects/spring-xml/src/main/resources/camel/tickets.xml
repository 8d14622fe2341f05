<?xml version="1.0" encoding="UTF-8"?>
<routes xmlns="http://camel.apache.org/schema/spring">

  <route id="ticket-triage">
    <from uri="direct:tickets"/>
    <bean ref="ticketFormatter" method="addPrefix"/>
    <choice>
      <when>
        <simple>${header.severity} == 'high'</simple>
        <setHeader name="team">
          <constant>on-call</constant>
        </setHeader>
        <to uri="mock:urgent"/>
      </when>
      <otherwise>
        <to uri="mock:backlog"/>
      </otherwise>
    </choice>
  </route>

  <route id="ticket-reminder">
    <from uri="timer:reminder?period={{tickets.reminder-period}}"/>
    <setBody>
      <constant>Review the backlog</constant>
    </setBody>
    <to uri="log:reminders"/>
  </route>

</routes>
