- route:
    id: tag-classification
    description: Route by a Groovy condition
    from:
      uri: "timer:tags?period=1000"
      steps:
        - setBody: {constant: "123,a1"}
        - split:
            tokenize: {token: ","}
            steps:
              - choice:
                  when:
                    - groovy: org.apache.commons.lang3.StringUtils.isNumeric(body)
                      steps:
                        - log: {message: "Numeric tag: ${body}"}
                  otherwise:
                    steps:
                      - log: {message: "Other tag: ${body}"}
