- route:
    id: humidity-routing
    description: Log each reading by its range
    from:
      uri: "timer:humidity?period=1000"
      steps:
        - setBody: {constant: "39,40"}
        - split:
            tokenize: {token: ","}
            steps:
              - choice:
                  when:
                    - simple: "${body} < 40"
                      steps:
                        - log: {message: "Dry: ${body}", loggingLevel: WARN}
                  otherwise:
                    steps:
                      - log: {message: "Humid: ${body}"}
