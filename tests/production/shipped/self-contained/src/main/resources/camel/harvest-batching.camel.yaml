- route:
    id: harvest-batching
    description: Log batches of three
    from:
      uri: "timer:harvest?period=1000&includeMetadata=true"
      steps:
        - setBody: {simple: "${exchangeProperty.CamelTimerCounter}"}
        - aggregate:
            aggregationStrategy: "#class:org.apache.camel.processor.aggregate.GroupedBodyAggregationStrategy"
            correlationExpression: {constant: crate}
            completionSize: 3
            steps:
              - log: {message: "Crate: ${join()}"}
