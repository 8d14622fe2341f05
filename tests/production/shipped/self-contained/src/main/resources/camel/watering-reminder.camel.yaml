- route:
    id: watering-reminder
    description: Log a reminder on a schedule
    from:
      uri: "cron:watering?schedule=0/2 * * * * ?"
      steps:
        - log: {message: "Water the plants at ${date:now:HH:mm:ss}", loggingLevel: WARN}
