- route:
    id: booking-upload
    description: Post or park each booking
    from:
      uri: "file:{{bookings.directory}}"
      steps:
        - convertBodyTo: {type: java.lang.String}
        - circuitBreaker:
            resilience4jConfiguration: {timeoutEnabled: true, timeoutDuration: 5000}
            steps:
              - to: {uri: "http://{{fares.host}}/bookings"}
            onFallback:
              steps:
                - to: {uri: "file:{{parked.directory}}"}
