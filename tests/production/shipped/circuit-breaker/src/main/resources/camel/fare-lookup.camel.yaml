- route:
    id: fare-lookup
    description: Look up the fare
    from:
      uri: "direct:fare-lookup"
      steps:
        - circuitBreaker:
            resilience4jConfiguration:
              slidingWindowSize: 2
              minimumNumberOfCalls: 2
              failureRateThreshold: 100
              permittedNumberOfCallsInHalfOpenState: 1
              waitDurationInOpenState: 60
              timeoutEnabled: true
              timeoutDuration: 2000
            steps:
              - to: {uri: "http://{{fares.host}}/fare?httpMethod=GET"}
            onFallback:
              steps:
                - setBody: {constant: standard}
