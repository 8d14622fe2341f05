- beans:
    - name: joiner
      type: org.apache.camel.processor.aggregate.StringAggregationStrategy
- route:
    id: parts-split
    from:
      uri: direct:start
      steps:
        - split:
            tokenize:
              token: ","
            aggregationStrategy: joiner
            stopOnException: true
            steps:
              - filter:
                  simple: "${body} contains 'bolt'"
                  steps:
                    - to: "log:parts?showAll=true&maxChars=80"
        - aggregate:
            aggregationStrategy: "#class:org.apache.camel.processor.aggregate.GroupedBodyAggregationStrategy"
            correlationExpression:
              header: shelf
            completionSize: 1
            steps:
              - log:
                  message: "group of ${exchangeProperty.CamelAggregatedSize}"
                  loggingLevel: DEBUG
        - marshal:
            json:
              library: Jackson
