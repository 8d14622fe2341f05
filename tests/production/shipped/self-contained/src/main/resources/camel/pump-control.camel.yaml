- route:
    id: pump-control
    description: Protect a failing call
    from:
      uri: "timer:pump?period=2000"
      steps:
        - circuitBreaker:
            resilience4jConfiguration:
              slidingWindowSize: 2
              minimumNumberOfCalls: 2
              waitDurationInOpenState: 3
              permittedNumberOfCallsInHalfOpenState: 1
            steps:
              - log: {message: Calling the pump}
              - throwException: {exceptionType: java.lang.IllegalStateException, message: The pump is offline}
            onFallback:
              steps:
                - log: {message: Pump unavailable, loggingLevel: WARN}
