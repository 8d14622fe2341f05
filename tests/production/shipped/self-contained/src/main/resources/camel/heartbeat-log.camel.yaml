- route:
    id: heartbeat-log
    description: Log a heartbeat
    from:
      uri: "timer:heartbeat?period=1000"
      steps:
        - log: {message: Greenhouse is online}
